// Vectors are [x, y, z]. A pose is [x, y, z, w, i, j, k]: a position in metres, and a unit quaternion.

const ORIGIN = [0, 0, 0, 1, 0, 0, 0];
const UP = [0, 0, 1];

const plus = (a, b, factor = 1) => [a[0] + b[0] * factor, a[1] + b[1] * factor, a[2] + b[2] * factor];
const minus = (a, b) => plus(a, b, -1);
const times = (a, factor) => [a[0] * factor, a[1] * factor, a[2] * factor];
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
const unit = (a) => times(a, 1 / (Math.hypot(a[0], a[1], a[2]) || 1));

// The direction with a heading about Z and an elevation, in radians.
const towards = (heading, elevation) => [Math.cos(heading) * Math.cos(elevation), Math.sin(heading) * Math.cos(elevation), Math.sin(elevation)];

function rotate(pose, vector) {
  const axis = [pose[4], pose[5], pose[6]], twice = times(cross(axis, vector), 2);
  return plus(plus(vector, twice, pose[3]), cross(axis, twice));
}

const transform = (pose, point) => plus(pose, rotate(pose, point));

function compose(...poses) {
  return poses.reduce((outer, inner) => {
    const [a, b] = [outer, inner].map((pose) => [pose[4], pose[5], pose[6]]);
    return [...transform(outer, inner), outer[3] * inner[3] - dot(a, b), ...plus(plus(cross(a, b), b, outer[3]), a, inner[3])];
  });
}

function inverse(pose) {
  const back = [0, 0, 0, pose[3], -pose[4], -pose[5], -pose[6]];
  return [...times(rotate(back, pose), -1), ...back.slice(3)];
}

const shift = (vector) => [vector[0], vector[1], vector[2], 1, 0, 0, 0];
const turn = (axis, angle) => [0, 0, 0, Math.cos(angle / 2), ...times(axis, Math.sin(angle / 2))];

// A box along the axes of its frame, which grows to hold the points that it is given.
class Bounds {
  low = [Infinity, Infinity, Infinity];
  high = [-Infinity, -Infinity, -Infinity];

  constructor(points = []) {
    for (const point of points) this.include(point);
  }

  include(point) {
    for (let i = 0; i < 3; i++) {
      this.low[i] = Math.min(this.low[i], point[i]);
      this.high[i] = Math.max(this.high[i], point[i]);
    }
  }

  get centre() { return times(plus(this.low, this.high), 0.5); }
  get radius() { return distance(this.low, this.high) / 2; }

  // Bit i of a corner's number says whether it is at the high end of axis i.
  get corners() {
    if (this.low[0] > this.high[0]) return [];
    return Array.from({ length: 8 }, (_, corner) => [0, 1, 2].map((i) => ((corner >> i) & 1 ? this.high : this.low)[i]));
  }
}
