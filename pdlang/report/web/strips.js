// Plots against time. They share one range and one cursor.

const STRIP_MARGIN = { l: 46, r: 6, t: 2, b: 22 };
const MOST_STRIP_POINTS = 1200;
const INK = "#2563c9";
const PLOT_FONT = { family: "system-ui, sans-serif", size: 11, color: "#667085" };

const ENLARGED_ROW_PX = 40; // at least

const padded = (low, high, share = 0.1) => [low - (high - low) * share, high + (high - low) * share];

// The least and the greatest value of the buckets that reach into a range of time.
function extremesWithin(times, low, high, [from, to]) {
  const [first, last] = [from, to].map((time) => Math.min(indexAt(times, time), low.length - 1));
  return extremes(low.slice(first, last + 1), high.slice(first, last + 1));
}

// A row as it is shown in a zoom: scaled to its values there, which its note and its ticks give.
function rescaled(row, range) {
  const [least, most] = row.extent(range), span = most - least;
  if (!Number.isFinite(span)) return row;
  const isFlat = span <= 1e-6 * Math.max(Math.abs(least), Math.abs(most), 1e-3), digits = isFlat ? 3 : clamp(2 - Math.floor(Math.log10(span)), 0, 6);
  const ticks = isFlat ? [least] : [least, most], words = ticks.map((value) => String(+fixed(value, digits)));
  const note = row.unit === undefined ? row.note : withUnit(words.join(" to "), row.unit);
  return { ...row, note, ticks, tickWords: words, range: isFlat ? [least - 1, least + 1] : padded(least, most) };
}

// The outline of the extremes within a range of time. Joining buckets keeps their peaks.
function envelope(times, low, high, [from, to]) {
  const first = indexAt(times, from), end = Math.min(indexAt(times, to) + 2, low.length);
  const step = Math.max(1, Math.ceil((end - first) / MOST_STRIP_POINTS)), x = [], lows = [], highs = [];
  const width = (to - from) / MOST_STRIP_POINTS;
  for (let i = first, next; i < end; i = next) {
    let [least, most] = [low[i], high[i]];
    for (next = i + 1; step > 1 && next < end && times[next] < times[i] + width; next++) {
      [least, most] = [Math.min(least, low[next]), Math.max(most, high[next])];
    }
    x.push((times[i] + times[next]) / 2), lows.push(least), highs.push(most);
  }
  return { x: [...x, ...x.toReversed()], y: [...highs, ...lows.reverse()], fill: "toself", fillcolor: `${INK}66` };
}

// The steps of a signal. A stretch with too many changes to keep is a block from its least to its greatest value.
function steps({ from, to, last: [last], low: [low], high: [high] }, end, colour) {
  const line = { x: [], y: [], line: { color: colour, width: 1.5, shape: "hv" } }, blocks = { x: [], y: [] };
  from.forEach((time, i) => {
    line.x.push(time), line.y.push(last[i]);
    if (low[i] === high[i]) return;
    blocks.x.push(time, to[i], to[i], time, time, null), blocks.y.push(low[i], low[i], high[i], high[i], low[i], null);
  });
  line.x.push(end), line.y.push(last.at(-1));
  return [{ ...line, fill: "tozeroy", fillcolor: `${colour}22` }, { ...blocks, fill: "toself", fillcolor: colour, line: { color: colour, width: 1 } }];
}

class Strips {
  #groups = new Map();
  #time;
  #alone; // the name of the one row that an enlarged card shows
  onLabel = () => {};

  constructor(whole, seek) {
    this.whole = this.range = whole;
    this.seek = seek;
    this.#time = whole[0];
    new ResizeObserver(() => this.#drawAll()).observe(byId("details"));
  }

  // A row has a name, `traces(range)` and `value(time)`; and may have a note or a port, limits, a range and ticks.
  // One with `extent(range)`, which gives its least and greatest value, is rescaled in a zoom.
  show(node, rows, rowHeight, bands = []) {
    if (!this.#groups.has(node)) {
      const [labels, plot, cursor] = ["labels", "plot", "cursor"].map((className) => element("div", { className }));
      const area = element("div", { className: "area" }, plot, cursor);
      node.append(labels, area);
      this.#groups.set(node, { node, labels, area, plot, cursor });
    }
    this.#draw(Object.assign(this.#groups.get(node), { given: { rows, rowHeight }, bands }));
    this.point(this.#time);
  }

  // After a card was enlarged or closed. Without a name, it shows all its rows.
  showAlone(name) {
    this.#alone = name;
    this.#drawAll();
  }

  zoom(range) {
    this.range = range;
    byId("unzoom").hidden = range === this.whole;
    this.#drawAll();
  }

  // Turn the page when the replay leaves a zoomed range.
  follow(time) {
    const [from, to] = this.range, width = to - from;
    if (time >= from && time <= to) return;
    const start = clamp(time - width / 10, this.whole[0], this.whole[1] - width);
    this.zoom([start, start + width]);
  }

  point(time) {
    this.#time = time;
    const share = (time - this.range[0]) / (this.range[1] - this.range[0]), { l, r } = STRIP_MARGIN;
    for (const { cursor, rows, values } of this.#groups.values()) {
      cursor.hidden = share < 0 || share > 1;
      cursor.style.left = `calc(${l}px + (100% - ${l + r}px) * ${share})`;
      rows.forEach((row, i) => (values[i].textContent = row.value(time)));
    }
  }

  #drawAll() {
    for (const group of this.#groups.values()) this.#draw(group);
    this.point(this.#time);
  }

  // Chooses the rows and their height, and labels them.
  #arrange(group) {
    const { node, given } = group, isEnlarged = node.closest(".enlarged"), alone = given.rows.filter((row) => isEnlarged && (row.port ?? row.name) === this.#alone);
    const rows = (alone.length ? alone : given.rows).map((row) => (row.extent && this.range !== this.whole ? rescaled(row, this.range) : row));
    const room = node.clientHeight - STRIP_MARGIN.t - STRIP_MARGIN.b;
    const rowHeight = isEnlarged ? Math.max(Math.floor(room / rows.length), ENLARGED_ROW_PX) : given.rowHeight;
    const values = rows.map(() => element("output"));
    const label = ({ name, port, note = port }, i) => element("div", { style: `height: ${rowHeight}px`, title: name, onclick: () => this.onLabel(node, port ?? name) },
      element("b", {}, name), values[i], ...(note ? [element("small", {}, note)] : []));
    group.labels.replaceChildren(...rows.map(label));
    return Object.assign(group, { rows, rowHeight, values });
  }

  #draw(group) {
    const { plot, area, rows, rowHeight, bands } = this.#arrange(group), gap = Math.min(6, rowHeight / 6) / rowHeight;
    const layout = {
      width: area.clientWidth, height: rows.length * rowHeight + STRIP_MARGIN.t + STRIP_MARGIN.b, margin: STRIP_MARGIN,
      font: PLOT_FONT, showlegend: false, hovermode: false, plot_bgcolor: "#f7f8fb", paper_bgcolor: "rgba(0,0,0,0)",
      xaxis: { range: [...this.range], anchor: "free", position: 0, ticksuffix: " s", separatethousands: true, exponentformat: "none", gridcolor: "#e7eaf0", zeroline: false },
      shapes: bands.map(([x0, x1]) => ({ type: "rect", x0, x1, yref: "paper", y0: 0, y1: 1, fillcolor: "#f59e0b33", line: { width: 0 } })),
    };
    const traces = rows.flatMap((row, i) => {
      const number = i ? i + 1 : "", top = rows.length - i;
      layout[`yaxis${number}`] = {
        domain: [(top - 1 + gap) / rows.length, (top - gap) / rows.length], fixedrange: true, nticks: 4, ticklabelstandoff: 4, gridcolor: "#e7eaf0",
        zerolinecolor: "#d5dae3", range: row.range, tickvals: row.ticks, ticktext: row.tickWords ?? row.ticks?.map(rounded), exponentformat: "e",
      };
      const limits = (row.limits ?? []).map((y) => ({ x: this.whole, y: [y, y], line: { color: "#f0938a", width: 1 } }));
      return [...row.traces(this.range), ...limits].map((trace) => ({ mode: "lines", line: { color: INK, width: 1.3 }, ...trace, yaxis: `y${number}` }));
    });
    Plotly.react(plot, traces, layout, { displayModeBar: false, doubleClick: false, showTips: false, showAxisDragHandles: false });
    if (group.isWired) return;
    group.isWired = true;
    plot.on("plotly_relayout", (change) => {
      if ("xaxis.range[0]" in change) this.zoom([change["xaxis.range[0]"], change["xaxis.range[1]"]]);
    });
    area.ondblclick = () => this.zoom(this.whole);
    area.onclick = ({ clientX }) => {
      const { left, width } = area.getBoundingClientRect(), { l, r } = STRIP_MARGIN;
      this.seek(this.range[0] + clamp((clientX - left - l) / (width - l - r), 0, 1) * (this.range[1] - this.range[0]));
    };
  }
}
