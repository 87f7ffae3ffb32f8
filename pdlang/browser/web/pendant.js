// The pendant's page. All that matters is kept by the teaching service, so the page only shows its state and sends commands.

const ONLY_SHOWS = "This cell has a real arm or real I/O, so the page only shows. Use the prompt.";

class Pendant extends Live {
  #commands = new Commands((answer) => this.#hear(answer));
  #placing = new Placing(this, this.#commands);
  #jog = new JogPanel(this, this.#commands, this.#placing);
  #program = new ProgramPanel(this, this.#commands, this.#placing);
  #hasView = false;
  takesCommands = false;

  constructor() {
    super();
    byId("save-picture").textContent = "Snapshot"; // here, Save is for the points
    this.stage.onDraw = () => (this.#keepView(), this.#placing.update());
    addEventListener("keydown", ({ key }) => key === "Escape" && this.takesCommands && !this.#cancels() && this.#program.press("hold"));
  }

  get pendant() { return this.state.pendant; }

  showCards(state) {
    const { pendant, isOver } = state, name = pendant.program.replace(/\.pdl$/i, "") || "pdlang";
    Object.assign(this.known, pendant.known);
    byId("title").textContent = name;
    document.title = `${name} – pdlang pendant`;
    showStatus(isOver ? "closed" : pendant.state);
    byId("off-path").hidden = !pendant.isOffPath;
    this.#allow(pendant.takesCommands && !isOver, isOver ? "The pendant has been left." : ONLY_SHOWS);
    this.#jog.show(state);
    this.#program.show(state);
    this.#placing.update();
  }

  showLost() {
    super.showLost();
    this.#allow(false, "The pendant does not answer.");
  }

  // A jump of the arm has no speed, and leaves no trail.
  embellish(picture) {
    return this.#placing.embellish({ ...picture, path: picture.path.map((point) => (point?.[3] ? point : null)) });
  }

  #cancels() {
    return this.#placing.cancel() && this.pendant.state !== "running";
  }

  #allow(takesCommands, whyNot) {
    this.takesCommands = takesCommands;
    for (const fieldset of document.querySelectorAll("fieldset")) fieldset.disabled = !takesCommands;
    document.body.classList.toggle("takes-commands", takesCommands);
    document.body.classList.toggle("only-shows", !takesCommands);
    Object.assign(byId("only-shows"), { hidden: takesCommands, textContent: whyNot });
  }

  #hear(answer) {
    this.hurry();
    if (answer.refusal) this.#placing.showAnswer(answer, true);
  }

  // The first picture brings back the view from before a reload, and always names the points.
  #keepView() {
    const { target, heading, elevation, range } = this.stage.camera, view = !this.#hasView && remembered("view");
    if (view) this.stage.holdView(view);
    else remember("view", { target, heading, elevation, range });
    if (!this.#hasView) [...byId("layers").children].find(({ textContent, ariaPressed }) => textContent === "Points" && ariaPressed === "false")?.click();
    this.#hasView = true;
  }
}

const live = new Pendant();
live.watch();
