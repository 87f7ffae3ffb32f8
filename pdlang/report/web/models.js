// From the shapes of models.py to triangles with normals and colours.

const SIDES = 40; // of a circle
const BEVEL_SHARE = 0.14; // of the shortest side, at most
const CREASE = Math.cos((35 * Math.PI) / 180); // faces that meet at a sharper angle keep their edge
const VERTEX_FLOATS = 10; // position, normal, colour, and 1 if the colour is the piece's own

const bevelSteps = (bevel) => (bevel > 0.004 ? 3 : 1);
const rgb = (text) => [1, 3, 5].map((at) => parseInt(text.slice(at, at + 2), 16) / 255);

// A shape is {pieces, bevel}. Edges are rounded by up to `bevel` metres, so that they catch the light.
class Model {
  bounds = new Bounds();
  pieces = []; // as given, each with the `first` and the `count` of its vertices
  edges = []; // pairs of points: the outlines of boxes, and beams

  constructor({ pieces, bevel = 0 }) {
    const surfaces = pieces.map((piece) => this.#surface(piece, bevel));
    this.count = surfaces.reduce((sum, surface) => sum + surface.length / 6, 0);
    this.vertices = new Float32Array(this.count * VERTEX_FLOATS);
    let next = 0;
    pieces.forEach(({ pose, colour }, number) => {
      const surface = surfaces[number], paint = colour ? [...rgb(colour), 1] : [0, 0, 0, 0];
      this.pieces.push({ ...pieces[number], first: next / VERTEX_FLOATS, count: surface.length / 6 });
      for (let i = 0; i < surface.length; i += 6, next += VERTEX_FLOATS) {
        const point = transform(pose, [surface[i], surface[i + 1], surface[i + 2]]);
        this.vertices.set(point, next);
        this.vertices.set(rotate(pose, [surface[i + 3], surface[i + 4], surface[i + 5]]), next + 3);
        this.vertices.set(paint, next + 6);
        this.bounds.include(point);
      }
    });
  }

  point(vertex) {
    return this.vertices.subarray(vertex * VERTEX_FLOATS, vertex * VERTEX_FLOATS + 3);
  }

  // A position and a normal for each corner of each triangle.
  #surface({ box, cylinder, sphere, mesh, pose }, bevel) {
    if (mesh) return meshSurface(mesh);
    if (sphere) return cylinderSurface(sphere, 2 * sphere, sphere, SIDES / 4);
    const edge = (...ends) => this.edges.push(ends.map((end) => transform(pose, end)));
    if (box) {
      const { corners } = new Bounds([times(box, -0.5), times(box, 0.5)]);
      corners.forEach((corner, number) => [1, 2, 4].forEach((bit) => number & bit || edge(corner, corners[number | bit])));
      return boxSurface(box, Math.min(bevel, BEVEL_SHARE * Math.min(...box)));
    }
    const [radius, height] = cylinder;
    if (radius) return cylinderSurface(radius, height, Math.min(bevel, BEVEL_SHARE * Math.min(2 * radius, height)));
    edge(times(UP, -height / 2), times(UP, height / 2));
    return [];
  }
}

// Rows of vertices, which go counter-clockwise about Z and follow each other upwards, joined by triangles.
function skin(rows) {
  const surface = [];
  for (let row = 1; row < rows.length; row++) {
    const [below, above] = [rows[row - 1], rows[row]];
    below.forEach((vertex, i) => {
      const next = (i + 1) % below.length;
      surface.push(...vertex, ...below[next], ...above[next], ...vertex, ...above[next], ...above[i]);
    });
  }
  return surface;
}

// The points at a distance `radius` from a prism. `outline` has its corners, each with the heading of a normal.
function roundedPrism(outline, height, radius, steps) {
  const ring = (side, elevation) => outline.map(([x, y, heading]) => {
    const normal = towards(heading, elevation);
    return [...plus([x, y, side * (height / 2 - radius)], normal, radius), ...normal];
  });
  const quarter = Array.from({ length: steps + 1 }, (_, step) => (step * Math.PI) / 2 / steps);
  const centre = (side) => outline.map(() => [0, 0, (side * height) / 2, 0, 0, side]);
  return skin([centre(-1), ...quarter.map((angle) => ring(-1, angle - Math.PI / 2)), ...quarter.map((angle) => ring(1, angle)), centre(1)]);
}

function boxSurface([length, width, height], bevel) {
  const steps = bevelSteps(bevel), [x, y] = [length / 2 - bevel, width / 2 - bevel];
  const outline = [[x, y], [-x, y], [-x, -y], [x, -y]].flatMap((corner, quarter) =>
    Array.from({ length: steps + 1 }, (_, step) => [...corner, ((quarter + step / steps) * Math.PI) / 2]));
  return roundedPrism(outline, height, bevel, steps);
}

function cylinderSurface(radius, height, bevel, steps = bevelSteps(bevel)) {
  const headings = Array.from({ length: SIDES }, (_, side) => (2 * Math.PI * side) / SIDES), core = radius - bevel;
  return roundedPrism(headings.map((heading) => [core * Math.cos(heading), core * Math.sin(heading), heading]), height, bevel, steps);
}

function runningSums(differences, Type) {
  const sums = Type.from(differences);
  for (let i = 1; i < sums.length; i++) sums[i] += sums[i - 1];
  return sums;
}

// The normal at a corner is the mean over those faces round its vertex with which its own makes no crease.
function meshSurface({ low, step, coordinates, corners: packedCorners }) {
  const MOST_NEIGHBOURS = 64; // the hub of a fan is flat anyway
  const [xs, ys, zs] = coordinates.map((row) => runningSums(row, Uint16Array)), corners = runningSums(packedCorners, Int32Array);
  const point = (corner) => plus(low, [xs[corners[corner]], ys[corners[corner]], zs[corners[corner]]], step);
  const normals = new Float32Array(corners.length), angles = new Float32Array(corners.length);
  const firstAt = new Int32Array(xs.length).fill(-1), nextAt = new Int32Array(corners.length); // lists of the corners at each vertex
  for (let face = 0; face < corners.length; face += 3) {
    const points = [point(face), point(face + 1), point(face + 2)], sides = points.map((from, i) => unit(minus(points[(i + 1) % 3], from)));
    normals.set(unit(cross(sides[0], sides[1])), face);
    for (let i = 0; i < 3; i++) {
      angles[face + i] = Math.acos(clamp(-dot(sides[i], sides[(i + 2) % 3]), -1, 1));
      nextAt[face + i] = firstAt[corners[face + i]];
      firstAt[corners[face + i]] = face + i;
    }
  }
  const normalAt = (corner, face = corner - (corner % 3)) => [normals[face], normals[face + 1], normals[face + 2]];
  const surface = new Float32Array(6 * corners.length);
  for (let corner = 0; corner < corners.length; corner++) {
    const own = normalAt(corner);
    let sum = times(own, 1e-3);
    for (let other = firstAt[corners[corner]], seen = 0; other >= 0 && seen < MOST_NEIGHBOURS; other = nextAt[other], seen++) {
      const normal = normalAt(other);
      if (dot(own, normal) > CREASE) sum = plus(sum, normal, angles[other]);
    }
    surface.set(point(corner), 6 * corner);
    surface.set(unit(sum), 6 * corner + 3);
  }
  return surface;
}
