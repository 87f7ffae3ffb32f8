// Finds the point of a surface under the pointer, and its normal. Boxes, cylinders and spheres count as they are, not as drawn.

// The line through a pixel of the picture, as {start, way}.
function pointerRay(camera, { clientX, clientY }) {
  const { left, top, width, height } = byId("scene").getBoundingClientRect(), [right, up, back] = camera.axes;
  const across = ((2 * (clientX - left)) / width - 1) * LENS * camera.aspect, above = (1 - (2 * (clientY - top)) / height) * LENS;
  return { start: camera.eye, way: unit(plus(plus(times(back, -1), right, across), up, above)) };
}

function pixelOf(camera, point) {
  const place = camera.onScreen(point), { clientWidth, clientHeight } = byId("scene");
  return place && [place[0] * clientWidth, place[1] * clientHeight, 0];
}

// The nearest {range, point, normal, name}, or undefined. A flat face also gives its `centre`.
function surfaceAlong({ start, way }, bodies) {
  const hits = bodies.flatMap(({ name, model, pose }) => model.pieces.flatMap((piece) => {
    const frame = piece.mesh ? pose : compose(pose, piece.pose), back = inverse(frame), ray = [transform(back, start), rotate(back, way)];
    const { box, cylinder, sphere, mesh } = piece;
    const hit = mesh ? meshHit(model, piece, ...ray) : box ? boxHit(box, ...ray) : cylinder ? cylinderHit(cylinder, ...ray) : sphereHit(sphere, ...ray);
    if (!(hit?.range > 0)) return [];
    return { name, range: hit.range, point: plus(start, way, hit.range), normal: rotate(frame, hit.normal), centre: hit.centre && transform(frame, hit.centre) };
  }));
  return hits.sort((a, b) => a.range - b.range)[0];
}

// Where a line enters and leaves the space between two planes across one axis.
function slab(start, way, axis, low, high) {
  const [enters, leaves] = [(low - start[axis]) / way[axis], (high - start[axis]) / way[axis]].sort((a, b) => a - b);
  const normal = [0, 1, 2].map((i) => (i === axis ? -Math.sign(way[axis]) : 0));
  return { range: enters, leaves, normal, centre: times(normal, (high - low) / 2) };
}

// The same for a distance from the origin.
function roundSpan(start, way, radius) {
  const square = dot(way, way), middle = -dot(start, way) / square, half = Math.sqrt(middle ** 2 - (dot(start, start) - radius ** 2) / square);
  return { range: middle - half, leaves: middle + half, normal: unit(plus(start, way, middle - half)) };
}

// A convex solid is entered when the last of its spans is, if none has been left by then.
function entry(spans) {
  const last = spans.reduce((a, b) => (b.range > a.range ? b : a));
  return spans.every(({ leaves }) => leaves >= last.range) ? last : undefined;
}

const boxHit = (size, start, way) => entry([0, 1, 2].map((axis) => slab(start, way, axis, -size[axis] / 2, size[axis] / 2)));
const sphereHit = (radius, start, way) => roundSpan(start, way, radius);
const cylinderHit = ([radius, height], start, way) =>
  entry([slab(start, way, 2, -height / 2, height / 2), roundSpan([start[0], start[1], 0], [way[0], way[1], 0], radius)]);

function meshHit(model, { first, count }, start, way) {
  const { low, high } = model.bounds;
  if (!entry([0, 1, 2].map((axis) => slab(start, way, axis, low[axis] - 1e-6, high[axis] + 1e-6)))) return undefined;
  let nearest;
  for (let vertex = first; vertex < first + count; vertex += 3) {
    // The line passes each edge on the same side.
    const a = minus(model.point(vertex), start), b = minus(model.point(vertex + 1), start), c = minus(model.point(vertex + 2), start);
    const sides = [dot(way, cross(a, b)), dot(way, cross(b, c)), dot(way, cross(c, a))];
    if (Math.min(...sides) < 0 && Math.max(...sides) > 0) continue;
    const normal = unit(cross(minus(b, a), minus(c, a))), slope = dot(normal, way), range = dot(normal, a) / slope;
    if (range > 0 && range < (nearest?.range ?? Infinity)) nearest = { range, normal: times(normal, -Math.sign(slope)) };
  }
  return nearest;
}
