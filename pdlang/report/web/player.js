// Play and scrub: keeps the scene, the listing and the cursor of the plots at one time.

const LINES_PER_FILE = 1e7; // as in packing.py
const SURVEYED_FRAMES = 300;
const MARKED_S = 0.3; // how long a collision stays marked as the replay goes on

class Player {
  #isPlaying = false;
  #isStale = false;
  #clock = 0;
  #cell;
  #timeline;
  #source;
  #marks;
  #asked = {}; // the line that is shown in place of the arm's own, or the calls that are
  #hasTabbed = false; // the focus got where it is by the keyboard, so Space is for that control
  #moment; // the collision, or the least clearance, that the user has asked to see
  arm = 0; // the one whose line is shown
  listeners = [];

  constructor(run, tracks) {
    Object.assign(this, { run, tracks, time: run.start, stage: new Stage(byId("scene")) });
    this.#source = new SourceView(run);
    this.listing = this.#source.listing;
    this.#marks = new Marks(run, tracks, () => (this.#isStale = true));
    const { target } = this.#marks, margin = 0.15 * tracks[0].arm.length; // for its label
    for (const side of target ? [-margin, margin] : []) this.stage.makeRoomFor(plus(target.pose, [1, 1, 1], side));
    this.#cell = new Cell(run.shapes);
    this.#timeline = new Timeline(run.placed);
    this.stage.landmarks = tracks.flatMap(({ arm }) => arm.landmarks);
    this.stage.topSpeed = Math.max(...tracks.map((track) => track.topSpeed)) || 1;
    const { times } = tracks[0], step = Math.ceil(times.length / SURVEYED_FRAMES), nothing = { ...run.placed, placements: [] };
    for (let i = 0; i < times.length; i += step) this.stage.survey(this.#cell.at(times[i], tracks.map((track) => track.at(times[i])), nothing));
    this.#compose();
    Object.assign(byId("scrub"), { min: run.start, max: run.end, oninput: (event) => this.seek(+event.target.value) });
    byId("play").onclick = () => this.play(!this.#isPlaying);
    addEventListener("keydown", (event) => this.#key(event));
    addEventListener("keyup", (event) => event.key === " " && this.#takesKey(event) && event.preventDefault());
    addEventListener("pointerdown", () => (this.#hasTabbed = false), { capture: true });
    requestAnimationFrame((now) => this.#frame(now));
  }

  // `asked` may have the `line` of a message and its `chain` of calls; or `shown`, one line among the arm's calls.
  seek(time, asked = {}) {
    [this.time, this.#asked] = [clamp(time, this.run.start, this.run.end), asked];
    this.#moment = null;
    this.#isStale = true;
  }

  // Goes to a collision or to the least clearance, with its two bodies marked.
  inspect(moment) {
    this.play(false);
    this.seek(moment.time, { line: moment.line });
    this.#moment = moment;
    this.#compose();
    if (moment.point) this.stage.focus();
  }

  play(isPlaying) {
    if (isPlaying && this.time >= this.run.end) this.seek(this.run.start);
    this.#isPlaying = isPlaying;
    byId("play").textContent = isPlaying ? "Pause" : "Play";
  }

  // Draws the same moment for another arm.
  chooseArm(arm) {
    [this.arm, this.#asked, this.#isStale] = [arm, {}, true];
  }

  // Goes to the next time on a line, or in a routine that it calls.
  visit(line) {
    const calls = this.run.calls.chains.map((chain) => chain.some(([, caller], i) => i && caller === line));
    this.#visit((own, chain) => own === line || calls[chain], { shown: line });
  }

  visitChains(isWanted) {
    const wanted = this.run.calls.chains.map(isWanted);
    this.#visit((_, chain) => wanted[chain], {});
  }

  #visit(isThere, asked) {
    this.play(false);
    this.seek(this.tracks[this.arm].nextVisit(isThere, this.time) ?? this.time, asked);
  }

  #takesKey(event) {
    const control = event.key === " " ? "button, select, [type=checkbox]" : "select";
    return !(event.altKey || event.ctrlKey || event.metaKey || (this.#hasTabbed && event.target.matches(control)));
  }

  #key(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    this.#hasTabbed ||= event.key === "Tab";
    if (!this.#takesKey(event) || !(step || event.key === " ")) return;
    event.preventDefault();
    if (step) this.seek(this.time + step * (event.shiftKey ? 1 : this.run.frameTicks * this.run.tick));
    else if (!event.repeat) this.play(!this.#isPlaying);
  }

  #frame(now) {
    requestAnimationFrame((later) => this.#frame(later));
    if (this.#isPlaying) this.seek(this.time + (Math.min(now - this.#clock, 1000) / 1000) * byId("rate").value);
    if (this.#isPlaying && this.time >= this.run.end) this.play(false);
    this.#clock = now;
    if (!this.#isStale) return;
    this.#isStale = false;
    const { time, run } = this, shown = this.#compose()[this.arm], [from, to] = run.placed.unknown ?? [];
    this.stage.draw();
    const asked = this.#asked, line = asked.line || shown.line;
    this.#source.show(stackOf(run, asked.chain || (line === shown.line ? shown.chain : 0), line), asked.shown);
    byId("pose").textContent = ofArm(run, this.arm) + poseText(shown.stance.slice(TOOL_POSITION, JOINT_VALUES).map((metres) => metres * 1000)) + " mm";
    const gaps = [shown.isThinned && "jumps from one true pose to the next", time >= from && time < to && "leaves out the parts that move"].filter(Boolean);
    Object.assign(byId("thinned"), { hidden: !gaps.length || !!this.#moment?.stances, textContent: `Thinned: here the replay ${gaps.join(", and ")}.` });
    byId("scrub").value = time;
    byId("clock").textContent = `${fixed(time, 2)} / ${fixed(run.end, 2)} s`;
    for (const listener of this.listeners) listener(time);
  }

  #compose() {
    const { run } = this, moment = this.#moment;
    const figures = this.tracks.map((track, i) => ({ ...track.at(this.time), ...(moment?.stances && { stance: moment.stances[i], time: moment.time }) }));
    const { time } = figures[0]; // where the replay is thinned, the things wait for the arms
    const placed = moment?.placed ? { ...moment.placed, placements: moment.placed.placements.map(readPlacement) } : this.#timeline.at(time);
    const marked = moment ?? run.collisions?.shown.find((each) => time >= each.time && time < each.time + MARKED_S);
    this.stage.show({ ...this.#cell.at(time, figures, placed), path: figures.flatMap(({ path }) => [...path, null]), marked, ...this.#marks.at(time, figures, this.arm) });
    return figures;
  }
}
