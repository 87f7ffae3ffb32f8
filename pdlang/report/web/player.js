// Play and scrub: keeps the scene, the listing and the cursor of the plots at one time.

const LINES_PER_FILE = 1e7; // as in packing.py

class Player {
  #isPlaying = false;
  #isStale = false;
  #clock = 0;
  arm = 0; // the one whose line is shown
  listeners = [];

  constructor(run, tracks) {
    Object.assign(this, { run, tracks, time: run.start, scene: new Scene(byId("scene")), listing: new Listing(byId("listing")) });
    this.scene.landmarks = tracks.flatMap(({ arm }) => arm.landmarks);
    this.scene.topSpeed = Math.max(...tracks.map((track) => track.topSpeed)) || 1;
    for (const { arm } of tracks) for (const stance of arm.stances) this.scene.includeStance(arm, stance, 0.12 * arm.length);
    Object.assign(byId("scrub"), { min: run.start, max: run.end, oninput: (event) => this.seek(+event.target.value) });
    byId("play").onclick = () => this.play(!this.#isPlaying);
    addEventListener("keydown", (event) => this.#key(event));
    this.listing.show(run.files[0], 0);
    requestAnimationFrame((now) => this.#frame(now));
  }

  // `line` is shown in place of the one that the arm was on.
  seek(time, line = 0) {
    Object.assign(this, { time: clamp(time, this.run.start, this.run.end), pinned: line });
    this.#isStale = true;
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
    const { time, run } = this, figures = this.tracks.map((track) => track.at(time)), shown = figures[this.arm];
    this.scene.draw(figures, figures.flatMap(({ path }) => [...path, null]));
    const line = this.pinned || shown.line;
    this.listing.show(run.files[Math.floor(line / LINES_PER_FILE)], line % LINES_PER_FILE);
    byId("pose").textContent = poseText(shown.stance.slice(14, 17).map((metres) => metres * 1000)) + " mm";
    byId("thinned").hidden = !shown.isThinned;
    byId("scrub").value = time;
    byId("clock").textContent = `${fixed(time, 2)} / ${fixed(run.end, 2)} s`;
    for (const listener of this.listeners) listener(time);
  }
}
