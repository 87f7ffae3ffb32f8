// What the report says of collisions and of the clearance.

const DANGER = "#d92d20";

// Lists the collisions, and the moment of the least clearance. Each is a link to that moment in the replay.
function showCollisions(run, inspect) {
  const { count, shown, least } = run.collisions;
  const entry = (moment, words) => {
    const source = moment.line ? sourceOf(run, moment.line) : null;
    return link(() => inspect(moment), element("span", { className: "where" }, `${fixed(moment.time, 3)} s`),
      element("span", {}, element("b", {}, words), ...(source ? [element("code", {}, `${source.where}  ${source.text}`)] : [])));
  };
  for (const collision of shown) collision.text = `Collision at ${fixed(collision.time, 3)} s`;
  const entries = shown.map((collision) => entry(collision, collision.bodies.join(" hits ")));
  if (count > shown.length) entries.push(element("p", { className: "hint" }, `${counted(count - shown.length, "more collision")} left out`));
  if (least && !count) {
    least.text = `Least clearance, ${fixed(least.mm, 0)} mm`;
    entries.push(entry(least, `The least clearance is ${fixed(least.mm, 0)} mm, between ${least.bodies.join(" and ")}`));
  }
  byId("collisions").append(...entries);
  byId("collisions-title").textContent = count ? counted(count, "collision") : "No collision";
  byId("collisions-card").classList.toggle("error", count > 0);
  byId("collisions-card").hidden = false;
}

// The samples are 20 ms apart, so the moments that the check found exactly are put in among them.
function plotClearance(strips, { collisions: { clearances, shown, least }, end }) {
  if (!clearances) return;
  const exact = [...shown.map(({ time }) => [time, 0]), ...(least ? [[least.time, least.mm]] : [])];
  const samples = [...Array.from(clearances.times, (time, i) => [time, clearances.mm[i]]), ...exact].sort(([a], [b]) => a - b);
  samples.push([Math.max(end, samples.at(-1)[0]), samples.at(-1)[1]]);
  const [moments, mm] = [0, 1].map((i) => samples.map((sample) => sample[i])), most = extremes(mm, mm)[1];
  const marks = { mode: "markers", x: exact.map(([time]) => time), y: exact.map(([, value]) => value), cliponaxis: false, marker: { size: 8, color: shown.length ? DANGER : INK } };
  const row = {
    name: "Clearance", note: least && `least ${fixed(least.mm, 0)} mm`, range: [0, 1.08 * most || 1],
    unit: "mm", extent: (range) => extremesWithin(moments, mm, mm, range),
    traces: (range) => [{ ...lowest(moments, mm, range), fill: "tozeroy", fillcolor: `${INK}18` }, marks],
    value: (time) => `${fixed(mm[indexAt(moments, time + 1e-9)], 0)} mm`,
  };
  strips.show(byId("clearance"), [row], 84);
}

// A line through the least value in each narrow column of a range of time.
function lowest(moments, values, [from, to]) {
  const x = [], y = [], width = (to - from) / MOST_STRIP_POINTS, last = Math.min(indexAt(moments, to) + 1, values.length - 1);
  for (let i = indexAt(moments, from); i <= last; i++) {
    if (x.length && moments[i] - x.at(-1) < width) y.push(Math.min(y.pop(), values[i]));
    else x.push(moments[i]), y.push(values[i]);
  }
  return { x, y };
}
