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
  const parts = arm.parts.map(({ role, vertices }) => ({ role, line: take(vertices) }));
  const hinges = take(arm.hinges.length).map((axis, i) => ({ vertex: arm.hinges[i], axis: unit(axis) }));
  return { base, flange, tool, parts, hinges };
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

  rod(from, to, radius) {
    const length = distance(from, to), axis = unit(plus(to, from, -1));
    if (length > 1e-4) this.drum(plus(from, axis, length / 2), axis, radius, length / 2);
  }

  arrow(from, axis, length) {
    const profile = [[0, 0.03], [0.75, 0.03], [0.75, 0.085], [1, 0]];
    this.lathe(from, axis, profile.map((pair) => pair.map((share) => share * length)), 8);
  }
}

function drawAxes(meshes, frame, length) {
  for (const axis of "xyz") meshes[axis].arrow(frame.at, frame[axis], length);
}

function drawRobot(meshes, arm, stance, isClosed) {
  const posed = readStance(arm, stance), { base, flange, tool, parts } = posed, thickest = 0.047 * arm.length;
  for (const { role, line } of parts) {
    const [from, to] = line, margin = plus([0, 0, 0], unit(plus(to ?? from, from, -1)), 1.5 * thickest);
    if (role === "arm") drawArm(meshes, posed, line, thickest);
    if (role === "ram") meshes.steel.rod(from, to, 0.36 * thickest);
    if (role === "post") meshes.dark.rod(from, to, 0.6 * thickest);
    if (role === "guide" || role === "rail") meshes[role === "rail" ? "dark" : "body"].rod(plus(from, margin, -1), plus(to, margin), 0.65 * thickest);
    if (role !== "strut") continue;
    line.forEach((vertex, i) => {
      if (i) meshes.body.capsule(line[i - 1], vertex, 0.3 * thickest);
      meshes.dark.capsule(vertex, plus(vertex, base.z, 1e-4), 0.45 * thickest);
    });
  }
  drawTool(meshes, flange, tool, 0.4 * thickest, isClosed);
  drawAxes(meshes, tool, 1.4 * thickest);
}

// A serial arm tapers from its foot to its flange, with a housing at each axis that turns.
function drawArm(meshes, { base, flange, parts, hinges }, line, thickest) {
  const covered = [0];
  for (let i = 1; i < line.length; i++) covered.push(covered[i - 1] + distance(line[i - 1], line[i]));
  const total = covered.at(-1), radii = covered.map((length) => thickest * (1 - (0.6 * length) / (total || 1)));
  const rams = parts.filter(({ role }) => role === "ram").map(({ line: [from, to] }) => ({ from, axis: unit(plus(to, from, -1)) }));
  const ramAt = (vertex) => rams.find(({ from, axis }) => Math.hypot(...cross(plus(vertex, from, -1), axis)) < 1e-3);
  for (let i = 1; i < line.length; i++) {
    const [from, to] = [line[i - 1], line[i]], step = covered[i] - covered[i - 1], axis = unit(plus(to, from, -1));
    if (step < 1e-4) continue;
    if (ramAt(from) && ramAt(from) === ramAt(to)) {
      meshes.dark.drum(from, axis, 1.1 * radii[i - 1], 1.2 * radii[i - 1]);
      continue;
    }
    // A rounded end must not swallow the flange, nor sink through the foot.
    const inset = (k, end) => (Math.abs(covered[k] - end) < 1e-4 ? Math.min(radii[k], 0.45 * step) : 0);
    meshes.body.capsule(plus(from, axis, inset(i - 1, 0)), plus(to, axis, -inset(i, total)), radii[i - 1], radii[i]);
  }
  const isOnGuide = parts.some(({ role }) => role === "guide" || role === "rail");
  if (hinges.length) meshes.dark.drum(plus(line[0], base.z, 0.2 * thickest), base.z, 2 * thickest, (isOnGuide ? 0.6 : 0.2) * thickest);
  for (const { vertex, axis } of hinges) {
    const at = line[vertex], radius = radii[vertex];
    if (covered[vertex] < 1e-4) meshes.dark.drum(plus(at, base.z, radius), axis, 1.35 * radius, radius);
    else if (distance(at, flange.at) > 1e-4) meshes.dark.drum(at, axis, 1.12 * radius, 1.25 * radius);
  }
}

// A gripper that reaches from the flange to the tool centre point stands in for any tool.
function drawTool(meshes, flange, tool, radius, isClosed) {
  meshes.steel.drum(plus(flange.at, flange.z, -0.3 * radius), flange.z, 1.05 * radius, 0.3 * radius);
  const length = distance(flange.at, tool.at);
  if (length < radius) return;
  const axis = unit(plus(tool.at, flange.at, -1)), finger = Math.min(0.45 * length, 2.2 * radius);
  const side = Math.abs(dot(tool.y, axis)) < 0.9 ? tool.y : tool.x, across = unit(plus(side, axis, -dot(side, axis)));
  const palm = plus(tool.at, axis, -finger);
  meshes.steel.rod(flange.at, palm, 0.7 * radius);
  meshes.dark.drum(palm, across, 0.45 * radius, 1.25 * radius);
  for (const sign of [-1, 1]) {
    const gap = sign * radius * (isClosed ? 0.3 : 1);
    meshes.steel.capsule(plus(palm, across, gap), plus(tool.at, across, gap), 0.24 * radius, 0.14 * radius, 8);
  }
}
