// Fills in the live view, asking for the next state as soon as the last is drawn.

const TRAIL_POINTS = 1000;
const POLL_MS = 30;

class Live {
  #cell;
  #placed;
  stage = new Stage(byId("scene"));
  #listing = new Listing(byId("listing"));
  #trails = [];
  #known = {}; // the keys of what the server need not send again
  #file;
  #shown = {};

  async watch() {
    byId("layers").before(element("button", { onclick: () => (this.#trails = []) }, "Clear the trail"));
    for (;;) {
      const began = performance.now();
      const state = await fetch(`state?${new URLSearchParams(this.#known)}`).then((answer) => answer.json()).catch(() => undefined);
      if (state === undefined) return this.#showEnd(await lastState);
      if (state) await this.#show(state);
      if (state?.isOver) return;
      // Leave the processor to the controller for at least as long as this took.
      await new Promise((resolve) => setTimeout(resolve, Math.max(POLL_MS, performance.now() - began)));
      if (!document.hidden) await new Promise(requestAnimationFrame);
    }
  }

  async #showEnd(state) {
    if (!state) return showStatus("disconnected");
    this.#trails = []; // the last state brings the whole trail
    await this.#show(state);
  }

  // Rebuilding only what has changed saves work, and lets the user select text.
  #onChange(name, value, show) {
    const text = JSON.stringify(value);
    if (text !== this.#shown[name]) show(value);
    this.#shown[name] = text;
  }

  async #show(state) {
    if (state.things) {
      const placed = await unpack(state.things);
      this.#placed = { ...placed, placements: placed.placements.map(readPlacement) };
    }
    if (state.shapes) this.#cell = new Cell(await unpack(state.shapes));
    const { arms } = state, fill = (id, value, nodes) => this.#onChange(id, value, () => byId(id).replaceChildren(...nodes()));
    this.#known = { since: state.number, source: state.source ?? "", models: state.models, placed: state.placed };
    this.#file = state.file ?? this.#file;
    document.title = `${state.title} – pdlang live`;
    byId("title").textContent = state.title;
    byId("subtitle").textContent = `${arms.map((arm) => arm.name).join(" and ")} · live`;
    byId("clock").textContent = `${fixed(state.time, 1)} s`;
    byId("speed").textContent = arms.map((arm) => fixed(arm.speed, 2)).join(", ") + " m/s";
    byId("pose").textContent = arms.map((arm) => poseText(arm.pose)).join("\n");
    byId("errors-card").hidden = !state.error;
    byId("error").textContent = state.error ?? "";
    showStatus(state.status);
    this.#listing.show(this.#file, state.line ?? 0);
    fill("joints", arms.map((arm) => arm.joints), () => arms.flatMap((arm, i) => gauges(arm, arms.length > 1 ? `Arm ${i + 1}, ` : "")));
    const hands = arms.flatMap((arm, i) => arm.hands.map((hand, k) => [`${i ? `ARM[${i + 1}].` : ""}HAND[${k + 1}]`, hand]));
    const signals = [...Object.entries(state.ports), ...hands.filter(([, hand]) => hand !== "relaxed")];
    fill("ports", signals, () => signals.map(lamp));
    fill("screen", state.screen, () => [state.screen.map(([, text]) => text).join("\n")]);
    byId("ports-card").hidden = !signals.length;
    byId("screen-card").hidden = !state.screen.length;
    this.#trails = arms.map((arm, i) => [...(this.#trails[i] ?? []), ...arm.trail].slice(-TRAIL_POINTS));
    const isMoving = this.#placed.placements.some(({ velocity, spin }) => spin || velocity.some(Boolean));
    const poses = arms.map(({ stance, hands, landmarks }, i) => [stance, hands, landmarks, this.#trails[i].length]);
    this.#onChange("scene", [poses, state.models, state.placed, state.collision, isMoving && state.time], () => this.#draw(state));
    document.body.dataset.ready = "";
  }

  #draw({ arms, time, collision }) {
    const { stage } = this, path = this.#trails.flatMap((trail) => [...trail, null]);
    const figures = arms.map((arm) => ({ arm, stance: arm.stance, isClosed: arm.hands.includes("closed") }));
    const picture = { ...this.#cell.at(time, figures, this.#placed), path, marked: collision && { ...collision, text: "Collision" } };
    stage.landmarks = arms.flatMap((arm) => arm.landmarks);
    stage.topSpeed = Math.max(...path.map((point) => point?.[3] ?? 0), 0.05);
    stage.survey(picture);
    stage.show(picture);
    stage.draw();
  }
}

function gauges(arm, prefix) {
  return arm.axes.map(({ low, high, unit }, i) => {
    const share = high > low ? (arm.joints[i] - low) / (high - low) : 0.5;
    const needle = element("span", { className: Math.abs(share - 0.5) > 0.47 ? "near" : "", style: `left: ${100 * clamp(share, 0, 1)}%` });
    return element("div", { className: "gauge" }, element("b", {}, `${prefix}${prefix ? "a" : "A"}xis ${i + 1}`), element("small", {}, rounded(low)),
      element("div", {}, needle), element("small", {}, rounded(high)), element("output", {}, withUnit(fixed(arm.joints[i], 1), unit)));
  });
}

function lamp([name, value]) {
  const text = typeof value === "boolean" ? (value ? "ON" : "OFF") : value;
  return element("span", { className: value && value !== "open" ? "chip lit" : "chip" }, `${name} ${text}`);
}

const live = new Live();
live.watch();
