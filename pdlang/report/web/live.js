// Follows a live cell in the picture and the header, asking for the next state as soon as the last is drawn.

const TRAIL_POINTS = 1000;
const POLL_MS = 30;

class Live {
  #cell;
  #trails = [];
  #shown = {};
  #wake = () => {};
  #isHurried = false;
  stage = new Stage(byId("scene"));
  known = {}; // the keys of what the server need not send again
  state; // the latest
  placed; // the things, with their placements

  async watch() {
    byId("layers").before(element("button", { onclick: () => (this.#trails = []) }, "Clear the trail"));
    for (;;) {
      const began = performance.now();
      this.#isHurried = false;
      const state = await fetch(`state?${new URLSearchParams(this.known)}`).then((answer) => answer.json()).catch(() => undefined);
      if (state === undefined) return this.#showEnd(await lastState);
      if (state) await this.#show(state);
      if (state?.isOver) return;
      // Leave the processor to the controller for at least as long as this took.
      if (!this.#isHurried) await new Promise((resolve) => setTimeout((this.#wake = resolve), Math.max(POLL_MS, performance.now() - began)));
      if (!document.hidden) await new Promise(requestAnimationFrame);
    }
  }

  // There is news, so the next state is wanted without a pause.
  hurry() {
    this.#isHurried = true;
    this.#wake();
  }

  // A page fills in the rest, and may add to the picture.
  showCards(state) {}
  showLost() { showStatus("disconnected"); }
  embellish(picture) { return picture; }

  // Rebuilding only what has changed saves work, and lets the user select text.
  onChange(name, value, show) {
    const text = JSON.stringify(value);
    if (text !== this.#shown[name]) show(value);
    this.#shown[name] = text;
  }

  // The bodies and the arms. `stances` may put an arm elsewhere, by its index.
  posed(stances = {}) {
    const figures = this.state.arms.map((arm, i) => ({ arm, stance: stances[i] ?? arm.stance, isClosed: arm.hands.includes("closed") }));
    return this.#cell.at(this.state.time, figures, this.placed);
  }

  // At the browser's next frame.
  redraw() {
    const { stage, state: { arms, collision } } = this, path = this.#trails.flatMap((trail) => [...trail, null]);
    const picture = { ...this.posed(), path, marked: collision && { ...collision, text: "Collision" } };
    stage.landmarks = arms.flatMap((arm) => arm.landmarks);
    stage.topSpeed = Math.max(...path.map((point) => point?.[3] ?? 0), 0.05);
    stage.survey(picture);
    stage.show(this.embellish(picture));
  }

  async #showEnd(state) {
    if (!state) return this.showLost();
    this.#trails = []; // the last state brings the whole trail
    await this.#show(state);
  }

  async #show(state) {
    const [placed, shapes] = await Promise.all([state.things, state.shapes].map(unpack));
    if (placed) this.placed = { ...placed, placements: placed.placements.map(readPlacement) };
    if (shapes) this.#cell = new Cell(shapes);
    const { arms } = (this.state = state);
    Object.assign(this.known, { since: state.number, models: state.models, placed: state.placed });
    document.title = `${state.title} – pdlang live`;
    byId("title").textContent = state.title;
    byId("subtitle").textContent = `${arms.map((arm) => arm.name).join(" and ")} · live`;
    byId("clock").textContent = `${fixed(state.time, 1)} s`;
    byId("speed").textContent = arms.map((arm) => fixed(arm.speed, 2)).join(", ") + " m/s";
    byId("pose").textContent = arms.map((arm) => poseText(arm.pose)).join("\n");
    this.showCards(state);
    this.#trails = arms.map((arm, i) => [...(this.#trails[i] ?? []), ...arm.trail].slice(-TRAIL_POINTS));
    const isMoving = this.placed.placements.some(({ velocity, spin }) => spin || velocity.some(Boolean));
    const poses = arms.map(({ stance, hands, landmarks }, i) => [stance, hands, landmarks, this.#trails[i].length]);
    this.onChange("scene", [poses, state.models, state.placed, state.collision, isMoving && state.time], () => (this.redraw(), this.stage.draw()));
    document.body.dataset.ready = "";
  }
}
