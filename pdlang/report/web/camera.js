// A camera that orbits a target with Z up, and the mouse and touch gestures that move it.

const LENS = Math.tan((15 * Math.PI) / 180); // half the height of the view, at a distance of 1
const STEEPEST = Math.PI / 2 - 1e-3;

class Camera {
  target = [0, 0, 0];
  heading = 0;
  elevation = 0.4;
  range = 1; // from the target
  aspect = 1; // width over height
  depth = 1; // how far beyond the target there is something to see

  // Its right, its up, and the way from the target to it.
  get axes() {
    const back = towards(this.heading, this.elevation), right = towards(this.heading + Math.PI / 2, 0);
    return [right, cross(back, right), back];
  }

  get eye() { return plus(this.target, this.axes[2], this.range); }

  // From the world to clip space, by rows.
  get projection() {
    const [right, up, back] = this.axes, { eye } = this, [near, far] = [this.range / 25, this.range + this.depth];
    const row = (axis, factor, offset = 0) => [...times(axis, factor), offset - factor * dot(axis, eye)];
    return [...row(right, 1 / LENS / this.aspect), ...row(up, 1 / LENS), ...row(back, (far + near) / (near - far), (2 * far * near) / (near - far)), ...row(back, -1)];
  }

  // Where a point is in the view, as shares of its width and height from the top left. Null if it is behind.
  onScreen(point) {
    const [x, y, z] = this.axes.map((axis) => dot(axis, minus(point, this.eye)));
    return z < 0 ? [0.5 - x / z / LENS / this.aspect / 2, 0.5 + y / z / LENS / 2] : null;
  }

  // Comes as near as it can, from its present direction, with all the points in view. The margins leave room for the buttons.
  frame(points, margins = [1.08, 1.25]) {
    const axes = this.axes, slopes = [(LENS * this.aspect) / margins[0], LENS / margins[1]];
    // On each side, the edge of the view is a plane that touches the points. Opposite planes meet where the eye must be.
    const [[x, fromX], [y, fromY]] = slopes.map((slope, i) => {
      const [ahead, behind] = [1, -1].map((side) => points.reduce((most, point) => Math.max(most, side * dot(axes[i], point) + slope * dot(axes[2], point)), -Infinity));
      return [(ahead - behind) / 2, (ahead + behind) / 2 / slope];
    });
    const middle = dot(axes[2], new Bounds(points).centre);
    this.target = plus(plus(times(axes[0], x), axes[1], y), axes[2], middle);
    this.range = Math.max(Math.max(fromX, fromY) - middle, 0.01);
  }

  // Steps are in heights of the view.
  orbit(across, down) {
    this.heading -= 4 * across;
    this.elevation = clamp(this.elevation + 3 * down, -STEEPEST, STEEPEST);
  }

  pan(across, down) {
    const [right, up] = this.axes, height = 2 * LENS * this.range;
    this.target = plus(plus(this.target, right, -across * height), up, down * height);
  }

  // What is at `across` and `down` from the middle stays there.
  zoom(factor, across = 0, down = 0) {
    const range = clamp(this.range * factor, 0.02, 2000), kept = 1 - range / this.range;
    this.pan(-across * kept, -down * kept);
    this.range = range;
  }
}

// Calls `moved` after each change of the camera. A listener that takes a pointerdown for itself prevents its default.
function steerCamera(camera, canvas, moved) {
  const pointers = new Map();
  const place = ({ offsetX, offsetY }) => [(offsetX - canvas.clientWidth / 2) / canvas.clientHeight, offsetY / canvas.clientHeight - 0.5, 0];
  canvas.addEventListener("pointerdown", (event) => {
    if (event.defaultPrevented) return;
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, place(event));
  });
  canvas.addEventListener("lostpointercapture", (event) => pointers.delete(event.pointerId));
  canvas.addEventListener("pointermove", (event) => {
    if (!pointers.has(event.pointerId)) return;
    const [before, now] = [pointers.get(event.pointerId), place(event)], [across, down] = minus(now, before);
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    pointers.set(event.pointerId, now);
    if (other) camera.pan(across / 2, down / 2), camera.zoom(distance(before, other) / (distance(now, other) || 1));
    else if (event.buttons > 1 || event.shiftKey) camera.pan(across, down);
    else camera.orbit(across, down);
    moved();
  });
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    camera.zoom(Math.exp(clamp(event.deltaY * (event.deltaMode ? 30 : 1), -200, 200) / 700), ...place(event));
    moved();
  }, { passive: false });
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
}
