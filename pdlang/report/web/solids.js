// Triangles for an arm of any structure, from a stance as figure.py lays it out. Lengths are in metres.

const plus = (a, b, factor = 1) => [a[0] + b[0] * factor, a[1] + b[1] * factor, a[2] + b[2] * factor];
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
const unit = (a) => plus([0, 0, 0], a, 1 / (Math.hypot(...a) || 1));

// The origin and the three axes of seven numbers: a position and a quaternion.
function frameOf([x, y, z, ...quaternion]) {
  const size = Math.hypot(...quaternion), [w, ...vector] = quaternion.map((part) => part / size);
  const turned = (axis) => plus(axis, cross(vector, plus(cross(vector, axis), axis, w)), 2);
  return { at: [x, y, z], x: turned([1, 0, 0]), y: turned([0, 1, 0]), z: turned([0, 0, 1]) };
}

function readStance(arm, stance) {
  const [base, flange, tool] = [0, 7, 14].map((first) => frameOf(stance.slice(first, first + 7)));
  let next = 21;
  const take = (count) => Array.from({ length: count }, () => [stance[next++], stance[next++], stance[next++]]);
  const chains = arm.chains.map(take), vertices = chains.flat();
  const hinges = take(arm.hinges.length).map((axis, i) => ({ at: vertices[arm.hinges[i]], axis: unit(axis) }));
  return { base, flange, tool, chains, hinges };
}

class Mesh {
  x = []; y = []; z = []; i = []; j = []; k = [];

  // Turns a profile of [distance along the axis, radius] about an axis.
  lathe(origin, axis, profile, sides = 14) {
    const u = unit(cross(axis, Math.abs(axis[2]) < 0.9 ? [0, 0, 1] : [1, 0, 0])), v = cross(axis, u);
    profile.forEach(([along, radius], ring) => {
      const first = this.x.length, centre = plus(origin, axis, along);
      for (let side = 0; side < sides; side++) {
        const angle = (2 * Math.PI * side) / sides, here = first + side, next = first + ((side + 1) % sides);
        const [x, y, z] = plus(plus(centre, u, radius * Math.cos(angle)), v, radius * Math.sin(angle));
        this.x.push(x), this.y.push(y), this.z.push(z);
        if (ring) this.i.push(here - sides, here - sides), this.j.push(next - sides, next), this.k.push(next, here);
      }
    });
  }

  capsule(from, to, radius, endRadius = radius, sides = 14) {
    const length = distance(from, to), arc = [0, 0.5, 1, Math.PI / 2];
    const start = arc.map((angle) => [-radius * Math.cos(angle), radius * Math.sin(angle)]);
    const end = arc.map((angle) => [length + endRadius * Math.cos(angle), endRadius * Math.sin(angle)]);
    this.lathe(from, unit(plus(to, from, -1)), [...start, ...end.reverse()], sides);
  }

  drum(centre, axis, radius, halfLength) {
    const bevel = 0.15 * Math.min(radius, halfLength);
    const half = [[halfLength, 0], [halfLength, radius - 2 * bevel], [halfLength, radius - bevel],
      [halfLength - bevel, radius], [halfLength - 2 * bevel, radius]];
    this.lathe(centre, axis, [...half.map(([along, r]) => [-along, r]), ...half.reverse()], 18);
  }

  arrow(from, axis, length) {
    const profile = [[0, 0.03], [0.75, 0.03], [0.75, 0.085], [1, 0]];
    this.lathe(from, axis, profile.map((pair) => pair.map((share) => share * length)), 8);
  }
}

function drawAxes(meshes, frame, length) {
  for (const axis of "xyz") meshes[axis].arrow(frame.at, frame[axis], length);
}

// The chain that ends at the flange tapers like an arm. The others are struts, rails or plates.
function drawArm(meshes, arm, stance, isClosed) {
  const { base, flange, tool, chains, hinges } = readStance(arm, stance);
  const isSerial = arm.isSerial, thickest = arm.length * (isSerial ? 0.047 : 0.016), radii = new Map();
  for (const chain of chains) {
    const steps = chain.map((vertex, i) => (i ? distance(chain[i - 1], vertex) : 0));
    const total = steps.reduce((sum, step) => sum + step), isArm = isSerial && distance(chain.at(-1), flange.at) < 1e-4;
    let covered = 0;
    chain.forEach((vertex, i) => {
      covered += steps[i];
      radii.set(vertex, thickest * (isArm ? 1 - (0.6 * covered) / total : isSerial ? 0.5 : 1));
      if (steps[i] < 1e-4) return;
      // A rounded end must not swallow the flange, nor sink through the foot.
      const from = chain[i - 1], axis = unit(plus(vertex, from, -1));
      const inset = (end, is) => (isArm && is ? Math.min(radii.get(end), steps[i] * 0.45) : 0);
      const start = plus(from, axis, inset(from, covered === steps[i])), end = plus(vertex, axis, -inset(vertex, covered === total));
      meshes[isArm || !isSerial ? "body" : "steel"].capsule(start, end, radii.get(from), radii.get(vertex));
    });
    if (isArm) meshes.dark.drum(plus(chain[0], base.z, 0.2 * thickest), base.z, 2 * thickest, 0.2 * thickest);
    if (!isSerial) for (const vertex of chain) meshes.dark.capsule(vertex, plus(vertex, base.z, 1e-4), 1.4 * thickest);
  }
  for (const { at, axis } of hinges) {
    const radius = radii.get(at);
    if (distance(at, flange.at) < 1e-4) continue;
    const isFoot = distance(at, chains.find((chain) => chain.includes(at))[0]) < 1e-4;
    if (isFoot) meshes.dark.drum(plus(at, base.z, radius), axis, 1.35 * radius, radius);
    else meshes.dark.drum(at, axis, 1.12 * radius, 1.25 * radius);
  }
  drawTool(meshes, flange, tool, arm.length * 0.019, isClosed);
  drawAxes(meshes, tool, arm.length * 0.065);
}

// A gripper that reaches from the flange to the tool centre point stands in for any tool.
function drawTool(meshes, flange, tool, radius, isClosed) {
  meshes.steel.drum(plus(flange.at, flange.z, -0.3 * radius), flange.z, 1.05 * radius, 0.3 * radius);
  const length = distance(flange.at, tool.at);
  if (length < radius) return;
  const axis = unit(plus(tool.at, flange.at, -1)), finger = Math.min(0.45 * length, 2.2 * radius);
  const side = Math.abs(dot(tool.y, axis)) < 0.9 ? tool.y : tool.x, across = unit(plus(side, axis, -dot(side, axis)));
  const palm = plus(tool.at, axis, -finger);
  meshes.steel.drum(plus(flange.at, axis, (length - finger) / 2), axis, 0.7 * radius, (length - finger) / 2);
  meshes.dark.drum(palm, across, 0.45 * radius, 1.25 * radius);
  for (const sign of [-1, 1]) {
    const gap = sign * radius * (isClosed ? 0.3 : 1);
    meshes.steel.capsule(plus(palm, across, gap), plus(tool.at, across, gap), 0.24 * radius, 0.14 * radius, 8);
  }
}
