// What the report adds to the picture: where an output is on, a target that was not reached, and which arm is which.

const OUTPUT_COLOUR = "#e0189b";
const FARTHEST_TARGET = 2.5; // in lengths of the arm; one that is farther would leave the arm too small to see

// The stretches of time in which a bit is on, or a hand closed. Those of a thinned record are left out.
function timesOn({ from, last: [last], low: [low], high: [high] }, end) {
  return [...from.keys()].filter((i) => last[i] === 1 && low[i] === high[i]).map((i) => [from[i], from[i + 1] ?? end]);
}

class Marks {
  #run;
  #tracks;
  #outputs;
  #chosen;
  #strokes = { key: "" };
  target; // {pose, name} of the move that failed

  constructor(run, tracks, redraw) {
    [this.#run, this.#tracks] = [run, tracks];
    const isOutput = ({ name, kind }) => kind === "hand" || (kind === "bit" && /^\$(\w*OUT|SDO|GO)\[/.test(name));
    const outputs = run.signals.shown.filter(isOutput).map((signal) => ({ signal, on: timesOn(signal, run.end) }));
    this.#outputs = outputs.filter(({ on }) => on.length);
    const options = this.#outputs.map(({ signal }, i) => element("option", { value: i }, `${signalName(signal)} ${signal.kind === "hand" ? "closed" : "on"}`));
    const select = element("select", { id: "output", ariaLabel: "The output that is marked on the path" }, element("option", { value: "" }, "No output"), ...options);
    select.onchange = () => ((this.#chosen = this.#outputs[select.value]), redraw());
    this.#chosen = this.#mostTelling();
    select.value = this.#chosen ? this.#outputs.indexOf(this.#chosen) : "";
    if (options.length) byId("eyes").after(element("label", { id: "outputs" }, element("span", { style: `background: ${OUTPUT_COLOUR}` }), select));
    if (run.fault?.target) this.target = this.#drawnTarget(run.fault);
  }

  // The strokes and the pins of a picture. `arm` is the one that the plots show.
  at(time, figures, arm) {
    const names = figures.map(({ stance }, i) => ({ kind: "arm", name: `Arm ${i + 1}`, pose: stance.slice(BASE, BASE + 3) }));
    const pins = [...(figures.length > 1 ? names : []), ...(this.target ? [this.target] : [])];
    return { pins, strokes: [...this.#outputStrokes(time, arm), ...(this.target?.strokes ?? [])] };
  }

  // The one that is on for the longest way, short of all the way.
  #mostTelling() {
    const lengthOf = (on) => this.#tracks.reduce((sum, track) => sum + track.travel(on), 0), whole = lengthOf([[this.#run.start, this.#run.end]]);
    const partial = this.#outputs.map((output) => [output, lengthOf(output.on)]).filter(([, length]) => length < 0.99 * whole);
    const rank = ([{ signal }, length]) => length + (signal.kind === "bit" && length > 0.01 * whole ? whole : 0);
    return partial.sort((a, b) => rank(b) - rank(a))[0]?.[0] ?? this.#outputs[0];
  }

  // A wide stroke along the path, and a cross wherever the output comes on, since the arm may be standing then.
  #outputStrokes(time, shownArm) {
    if (!this.#chosen) return [];
    const { signal, on } = this.#chosen, track = this.#tracks[signal.kind === "hand" ? armOfHand(signal) : shownArm];
    const [from, to] = track.detailedAround(time), key = String([signal.name, this.#tracks.indexOf(track), from]);
    if (key === this.#strokes.key) return this.#strokes.strokes;
    const stretches = on.map(([start, end]) => [Math.max(start, from), Math.min(end, to)]).filter(([start, end]) => start <= end);
    const path = track.outline(stretches), colour = rgb(OUTPUT_COLOUR), size = track.arm.length / 120;
    const starts = new Map(stretches.map(([start]) => track.toolAt(start)).map((point) => [String(point.map((metres) => Math.round(metres / size))), point]));
    const strokes = [
      ...path.flatMap((point, i) => (point && path[i - 1] ? [segment(path[i - 1], point, colour, 0.8, 7)] : [])),
      ...[...starts.values()].flatMap((point) => [[1, 0, 0], [0, 1, 0], UP].map((axis) => segment(plus(point, axis, -size), plus(point, axis, size), colour, 1, 4))),
    ];
    this.#strokes = { key, strokes };
    return strokes;
  }

  #drawnTarget({ arm, target, isOutOfReach }) {
    const track = this.#tracks[arm], tool = track.toolAt(this.#run.end), way = minus(target, tool);
    const share = Math.min(1, (FARTHEST_TARGET * track.arm.length) / distance(target, tool)), pose = plus(tool, way, share), dashes = 15;
    const dash = (_, i) => segment(plus(tool, way, (share * i) / dashes), plus(tool, way, (share * (i + 0.6)) / dashes), rgb(DANGER), 1, 2);
    const farther = share < 1 ? `, ${rounded(distance(target, tool))} m this way` : "";
    const name = `${isOutOfReach ? "Out of reach" : "Not reached"}${farther}\n${poseText(times(target, 1000))}`;
    return { kind: "unreached", name, pose, strokes: Array.from({ length: dashes }, dash) };
  }
}

const armOfHand = ({ name }) => (name.match(/^ARM\[(\d+)\]/)?.[1] ?? 1) - 1;
const signalName = ({ name, aliases }) => [aliases.join(", "), name].filter(Boolean).join(" ");
