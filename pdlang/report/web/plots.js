// What the plots of the report show.

function seriesRow(track, name, column, label, unit, limits) {
  const low = track.arm.series[name].low[column], high = track.arm.series[name].high[column];
  const [least, most] = extremes(low, high), peak = Math.max(-least, most);
  const row = {
    name: label, limits, note: `peak ${withUnit(rounded(peak), unit)}`,
    unit, extent: (range) => extremesWithin(track.times, low, high, range),
    traces: (range) => [envelope(track.times, low, high, range)],
    value: (time) => withUnit(fixed(track.value(name, column, time), name === "position" || peak >= 10 ? 1 : peak < 1 ? 4 : 3), unit),
  };
  if (limits && !byId("fit").checked) Object.assign(row, { ticks: limits, range: padded(Math.min(limits[0], least), Math.max(limits[1], most)) });
  else if (most > least) row.range = padded(least, most);
  if (name === "position") row.note = `${fixed(least, 1)} to ${withUnit(fixed(most, 1), unit)}`;
  else if (limits) row.note = `peak ${fixed((100 * peak) / limits[1], 0)} % of limit`;
  return row;
}

function axisRows(track, quantity) {
  return track.arm.axes.slice(0, track.arm.series[quantity].low.length).map((axis, i) => {
    const [unit, limits] = {
      position: [axis.unit, [axis.low, axis.high]],
      speed: [`${axis.unit}/s`, [-axis.speed, axis.speed]],
      torque: [axis.unit === "mm" ? "N" : "N m", axis.torque ? [-axis.torque, axis.torque] : undefined],
      error: [axis.unit],
    }[quantity];
    return seriesRow(track, quantity, i, `Axis ${i + 1}`, unit, limits);
  });
}

function plotArm(strips, track, slowdowns) {
  const { series } = track.arm, tool = seriesRow(track, "tool", 0, "Speed", "m/s");
  const rows = [{ ...tool, range: [0, 1.08 * track.topSpeed || 1] }];
  if (series.tracking) rows.push(seriesRow(track, "tracking", 0, "Error", "mm"));
  for (const name of Object.keys(series).filter((each) => each.startsWith("channel "))) {
    rows.push(seriesRow(track, name, 0, name.slice("channel ".length), ""));
  }
  strips.show(byId("tool"), rows, rows.length > 1 ? 76 : 104, slowdowns.map(({ time, end }) => [time, end]));

  const names = { position: "Position", speed: "Speed", torque: "Torque", error: "Following error" };
  let chosen = "position";
  const draw = () => strips.show(byId("axes"), axisRows(track, chosen), 54);
  tabs(byId("quantities"), Object.entries(names).filter(([name]) => series[name]), (name) => ((chosen = name), draw()));
  byId("fit").onchange = draw;
}

// What the program calls it, with the port below that. A hand's arm stands below too.
function portLabel({ name, aliases }) {
  const short = name.replace(/^ARM\[\d+\]\./, "");
  return aliases.length || short !== name ? { name: aliases.join(", ") || short, port: name } : { name };
}

function plotSignals(strips, { signals, end }) {
  byId("io-card").hidden = !signals.shown.length;
  if (signals.leftOut) byId("io-hint").textContent = `${counted(signals.leftOut, "more port")} changed; --summary lists every change.`;
  const rows = signals.shown.toSorted((a, b) => a.name.localeCompare(b.name, "en", { numeric: true })).map((signal) => {
    const words = { bit: ["OFF", "", "ON"], hand: ["open", "relaxed", "closed"] }[signal.kind];
    const colour = signal.kind === "hand" ? "#7c4dcc" : signal.name.includes("IN[") ? "#12915a" : INK;
    const traces = steps(signal, end, colour);
    const value = (time) => {
      const i = indexAt(signal.from, time + 1e-9), level = signal.last[0][i];
      if (time + 1e-9 < signal.to[i]) return "varies"; // within a thinned stretch
      return words ? words[2 * level] : String(level);
    };
    const [least, most] = words ? [0, 1] : extremes(signal.low[0], signal.high[0]);
    return {
      ...portLabel(signal),
      extent: words ? undefined : (range) => extremesWithin(signal.from, signal.low[0], signal.high[0], range),
      ticks: words ? [] : [most], range: padded(Math.min(least, 0), most || 1), traces: () => traces, value,
    };
  });
  if (rows.length) strips.show(byId("io"), rows, 30);
}

// One bar for each cycle, or for the greatest of each stretch of cycles. `layers` are [name, colour, heights].
function cycleBars(node, { number, count }, unit, layers) {
  const ends = [...number.subarray(1), count];
  const bar = {
    type: "bar", x: ends.map((end, i) => (number[i] + 1 + end) / 2), hovertemplate: `%{y:.3f} ${unit}`,
    width: ends.map((end, i) => (end - number[i]) * (count > 60 ? 1 : 0.7)),
  };
  Plotly.react(node, layers.map(([name, color, y]) => ({ ...bar, name, y, marker: { color, line: { color, width: 0.6 } } })), {
    autosize: true, barmode: "overlay", showlegend: false, hovermode: "x unified", font: PLOT_FONT, margin: { l: 52, r: 6, t: 4, b: 22 },
    xaxis: { dtick: count <= 20 ? 1 : undefined, range: [0.4, Math.max(count, 8) + 0.6], fixedrange: true, hoverformat: "d" },
    yaxis: { ticksuffix: ` ${unit}`, fixedrange: true, nticks: 5, gridcolor: "#e7eaf0" },
  }, { displayModeBar: false, responsive: true });
}

function plotCycles({ cycles }, seek) {
  byId("cycles-card").hidden = !cycles.count;
  if (!cycles.count) return;
  const [longest, moving] = cycles.high, [least, most] = extremes(cycles.low[0], longest);
  const thinned = cycles.count > longest.length ? " A wide bar is the longest of several." : "";
  byId("cycles-hint").textContent = `From ${duration(least)} to ${duration(most)}.${thinned}`;
  cycleBars(byId("cycles"), cycles, "s", [["cycle", "#b6c0d0", longest], ["moving", INK, moving]]);
  byId("cycles").on("plotly_click", ({ points }) => seek(cycles.from[points[0].pointIndex]));
}

// Each card of plots can fill the window. A click on the name of a plot shows that one alone.
function offerEnlarging(strips) {
  const enlarge = (card, name) => {
    for (const button of document.querySelectorAll(".enlarge")) {
      const own = button.closest("section");
      button.textContent = own.classList.toggle("enlarged", own === card) ? "Close" : "Enlarge";
    }
    strips.showAlone(name);
    for (const bars of ["cycles", "energy"].map(byId)) if (bars.data && bars.offsetParent) Plotly.Plots.resize(bars);
  };
  for (const button of document.querySelectorAll(".enlarge")) {
    button.onclick = () => enlarge(button.closest(".enlarged") ? null : button.closest("section"));
  }
  strips.onLabel = (node, name) => node.closest(".enlarged") || enlarge(node.closest("section"), name);
  addEventListener("keydown", ({ key }) => key === "Escape" && document.querySelector(".enlarged") && enlarge(null));
}

function tabs(node, choices, choose) {
  const buttons = choices.map(([value, label]) => element("button", {
    onclick: ({ target }) => {
      for (const button of buttons) button.ariaPressed = button === target;
      choose(value);
    },
  }, label));
  node.replaceChildren(...buttons);
  buttons[0].click();
}
