// Chooses a direction from which the work is not hidden behind the machines.

const MOST_SIGHT_VERTICES = 200_000; // a larger model would take too long to look through
const SIGHT_HEADINGS = 16;

// Of the directions round `preferred`, the [heading, elevation] from which most of the points are seen.
function clearestView(points, bodies, preferred) {
  // Looking through glass, or through a zone, is half as bad as not seeing at all.
  const screens = bodies.filter(({ model, opacity }) => opacity > 0 && model.count <= MOST_SIGHT_VERTICES)
    .map(({ model, pose, opacity }) => ({ model, frame: inverse(pose), cost: opacity < CASTS_SHADOW ? 0.5 : 1 })).sort((a, b) => b.cost - a.cost);
  let best = { cost: Infinity };
  for (const [elevation, steepness] of [[0.45, 0], [0.8, 0.2]]) {
    for (let step = 0; step < SIGHT_HEADINGS; step++) {
      const aside = (Math.ceil(step / 2) * (step % 2 ? 1 : -1) * 2 * Math.PI) / SIGHT_HEADINGS, way = towards(preferred + aside, elevation);
      let cost = steepness + 0.04 * Math.abs(aside) + 0.2 * Math.cos(2 * (preferred + aside)) ** 4; // square on, a cell looks flat
      for (const point of points) {
        if (cost >= best.cost) break;
        cost += (screens.find(({ model, frame }) => meetsModel(model, transform(frame, point), rotate(frame, way)))?.cost ?? 0) / points.length;
      }
      if (cost < best.cost) best = { cost, view: [preferred + aside, elevation] };
    }
  }
  return best.view;
}

function meetsModel(model, start, way) {
  const { low, high } = model.bounds, spans = [0, 1, 2].map((i) => [(low[i] - start[i]) / way[i], (high[i] - start[i]) / way[i]].sort((a, b) => a - b));
  if (Math.max(0, ...spans.map(([enters]) => enters)) > Math.min(...spans.map(([, leaves]) => leaves))) return false;
  for (let vertex = 0; vertex < model.count; vertex += 3) {
    // The ray passes each edge on the same side, and the triangle is ahead.
    const [a, b, c] = [minus(model.point(vertex), start), minus(model.point(vertex + 1), start), minus(model.point(vertex + 2), start)];
    const across = cross(a, b), side = dot(way, across);
    if (side * dot(way, cross(b, c)) > 0 && side * dot(way, cross(c, a)) > 0 && side * dot(c, across) > 0) return true;
  }
  return false;
}
