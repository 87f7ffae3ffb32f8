// The left column: the tool's position, the jog buttons, a slider for each axis, and the hands.

const STEPS = [0.1, 1, 10, 100];
const FRAME_NAMES = { base: "World", tool: "Tool", user: "User" };
const FLAG_NAMES = { S: "Shoulder", E: "Elbow", W: "Wrist" };

// A row of buttons, of which one is pressed. Each choice is [value, label].
function showTabs(id, choices, isPressed, choose) {
  byId(id).replaceChildren(...choices.map(([value, label]) => element("button", { ariaPressed: isPressed(value), onclick: () => choose(value) }, label)));
}

// A field that shows a number of the cell's, except while the user types in it. Enter or leaving it gives `take` the entry.
class NumberField {
  #isEdited = false;
  #text = "";

  constructor(label, take) {
    const node = (this.node = element("input", { type: "number", step: "any", ariaLabel: label }));
    const end = () => {
      if (this.#isEdited && Number.isFinite(node.valueAsNumber)) take(node.valueAsNumber);
      this.#isEdited = false;
      node.value = this.#text;
    };
    node.oninput = () => (this.#isEdited = true);
    node.onfocus = () => node.select();
    node.onblur = () => document.hasFocus() && end(); // not when the user only looks at another window
    node.onkeydown = ({ key }) => {
      if (key === "Escape") this.#isEdited = false;
      if (key === "Escape" || key === "Enter") end();
    };
  }

  show(text) {
    this.#text = text;
    if (this.#isEdited || this.node.value === text) return;
    this.node.value = text;
    if (document.activeElement === this.node) this.node.select(); // so that typing still replaces it
  }
}

class JogPanel {
  #live;
  #commands;
  #placing;
  #position;
  #axes = [];
  #step = remembered("step", 10);

  constructor(live, commands, placing) {
    [this.#live, this.#commands, this.#placing] = [live, commands, placing];
    this.#position = [..."XYZAER"].map((letter, index) => new NumberField(letter, (value) => placing.put({ do: "position", index, value })));
    byId("position").title = "ARM_POS: the tool in the user frame, in mm and degrees";
    byId("position").append(...this.#position.map(({ node }) => element("label", {}, node.ariaLabel, node)));
    byId("tool-jog").append(...["x", "y", "z", "rx", "ry", "rz"].map((axis, i) => {
      const [less, more] = this.#jogButtons(axis);
      return element("span", { style: AXIS_STYLES[i % 3] }, less, axis.toUpperCase(), more);
    }));
    byId("home").onclick = () => placing.put({ do: "home" });
    this.#showSteps();
  }

  show({ arms, pendant }) {
    const live = this.#live, send = (message) => this.#commands.send(message), arm = arms[pendant.arm - 1];
    const flags = [...pendant.flags], configuration = pendant.position?.[6] ?? "";
    this.#position.forEach((field, i) => field.show(pendant.position ? fixed(pendant.position[i], 2) : ""));
    live.onChange("axes", [pendant.arm, arm.axes], () => this.#buildAxes(arm.axes));
    this.#axes.forEach((show, i) => show(arm.joints[i]));
    live.onChange("arms", [arms.length, pendant.arm], () =>
      showTabs("arms", arms.length > 1 ? arms.map((_, i) => [i + 1, `Arm ${i + 1}`]) : [], (number) => number === pendant.arm, (number) => send({ do: "choosearm", number })));
    live.onChange("frames", pendant.frame, () =>
      showTabs("frames", Object.entries(FRAME_NAMES), (frame) => frame === pendant.frame, (frame) => send({ do: "chooseframe", frame })));
    live.onChange("flags", [flags, configuration], () =>
      showTabs("flags", flags.map((flag) => [flag, FLAG_NAMES[flag]]), (flag) => configuration.includes(flag), (flag) => this.#placing.put({ do: "flip", flag })));
    byId("flags-row").hidden = !flags.length;
    live.onChange("hands", pendant.hands, () => byId("hands").replaceChildren(...pendant.hands.map((state, i) => {
      const button = (isClosed, label) => element("button", {
        ariaLabel: `${label} hand ${i + 1}`, ariaPressed: state === (isClosed ? "closed" : "open"), onclick: () => send({ do: "hand", number: i + 1, isClosed }),
      }, label);
      return element("div", { className: "row" }, element("span", {}, `Hand ${i + 1}`), element("span", { className: "tabs" }, button(false, "Open"), button(true, "Close")));
    })));
  }

  #showSteps() {
    showTabs("steps", STEPS.map((step) => [step, step]), (step) => step === this.#step, (step) => {
      remember("step", (this.#step = step));
      this.#showSteps();
    });
  }

  #jogButtons(axis) {
    return [[-1, "−"], [1, "+"]].map(([sign, label]) => {
      const button = element("button", { className: "jog", ariaLabel: `Jog ${axis} ${sign > 0 ? "forwards" : "back"}` }, label);
      this.#commands.makeJogButton(button, () => ({ axis, sign, frame: this.#live.pendant.frame, amount: this.#step }));
      return button;
    });
  }

  #buildAxes(axes) {
    const placing = this.#placing, rows = [];
    this.#axes = axes.map(({ low, high, unit }, axis) => {
      const title = `${rounded(low)} to ${withUnit(rounded(high), unit)}`, [less, more] = this.#jogButtons(`j${axis + 1}`);
      const slider = element("input", { type: "range", min: Math.ceil(low), max: Math.floor(high), step: 1, title, ariaLabel: `Axis ${axis + 1}` });
      const field = new NumberField(`Value of axis ${axis + 1}`, (value) => placing.put({ do: "slide", axis, value }));
      const row = element("div", { className: "axis" }, element("b", {}, axis + 1), less, slider, more, field.node, element("small", {}, unit));
      const isOwn = userHolds(slider, () => placing.follow({ do: "slide", axis, value: slider.valueAsNumber }), () => placing.letGo());
      rows.push(row);
      return (value) => {
        if (!isOwn()) slider.value = value;
        field.show(fixed(value, 2));
        row.classList.toggle("near", Math.abs((value - low) / (high - low) - 0.5) > 0.47);
      };
    });
    byId("joints").replaceChildren(...rows);
  }
}

// Wires a slider. Returns a function that says whether the user has it, or its last value is still on its way.
function userHolds(slider, send, released = () => {}) {
  let isHeld = false, unanswered = 0;
  slider.onpointerdown = () => (isHeld = true);
  slider.onpointerup = slider.onpointercancel = () => (isHeld = false);
  slider.oninput = async () => (unanswered++, await send(), unanswered--);
  slider.onchange = released;
  return () => isHeld || unanswered > 0;
}
