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
  #moment; // the collision, or the least clearance, that the user has asked to see
  arm = 0; // the one whose line is shown
  listeners = [];

  constructor(run, tracks) {
    Object.assign(this, { run, tracks, time: run.start, stage: new Stage(byId("scene")), listing: new Listing(byId("listing")) });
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
    this.listing.show(run.files[0], 0);
    requestAnimationFrame((now) => this.#frame(now));
  }

  // `line` is shown in place of the one that the arm was on.
  seek(time, line = 0) {
    Object.assign(this, { time: clamp(time, this.run.start, this.run.end), pinned: line });
    this.#moment = null;
    this.#isStale = true;
  }

  // Goes to a collision or to the least clearance, with its two bodies marked.
  inspect(moment) {
    this.play(false);
    this.seek(moment.time, moment.line);
    this.#moment = moment;
    this.#compose();
    if (moment.point) this.stage.focus();
  }

  play(isPlaying) {
    if (isPlaying && this.time >= this.run.end) this.seek(this.run.start);
    this.#isPlaying = isPlaying;
    byId("play").textContent = isPlaying ? "Pause" : "Play";
  }

  visit(line, arm = this.arm) {
    this.play(false);
    this.seek(this.tracks[arm].nextVisit(line, this.time) ?? this.time, line);
  }

  #key(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (event.target.matches("select") || event.altKey || event.ctrlKey || event.metaKey) return;
    if (step) this.seek(this.time + step * (event.shiftKey ? 1 : this.run.frameTicks * this.run.tick));
    else if (event.key === " " && !event.target.matches("button, summary, [type=checkbox]")) this.play(!this.#isPlaying);
    else return;
    event.preventDefault();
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
    const line = this.pinned || shown.line;
    this.listing.show(run.files[Math.floor(line / LINES_PER_FILE)], line % LINES_PER_FILE);
    byId("pose").textContent = poseText(shown.stance.slice(TOOL_POSITION, JOINT_VALUES).map((metres) => metres * 1000)) + " mm";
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
    this.stage.show({ ...this.#cell.at(time, figures, placed), path: figures.flatMap(({ path }) => [...path, null]), marked });
    return figures;
  }
}
