// The right column, the buttons that run the program, and the messages.

const MOST_MESSAGES = 200;

class ProgramPanel {
  #live;
  #commands;
  #placing;
  #listing = new Listing(byId("listing"));
  #file;
  #holdsOverride;
  #ports = []; // for each, the function that shows its value

  constructor(live, commands, placing) {
    [this.#live, this.#commands, this.#placing] = [live, commands, placing];
    for (const button of document.querySelectorAll("[data-press]")) button.onclick = () => this.press(button.dataset.press);
    const override = byId("override");
    this.#holdsOverride = userHolds(override, () => commands.sendLatest({ do: "override", percent: override.valueAsNumber }));
    this.#takeEntries("new-point", (label) => commands.send({ do: "teach", label }));
    this.#takeEntries("new-port", (text) => commands.send({ do: "setport", name: `$${text.replace(/[\s$]/g, "").toUpperCase()}`, value: true }));
    this.#listing.decorate = (row, file, line) => {
      const isSet = live.pendant.breakpoints.includes(line);
      row.classList.toggle("breakpoint", isSet);
      // Not a click: while the program runs, the row may be replaced between the press and the release.
      row.firstChild.onpointerdown = ({ button }) => !button && live.takesCommands && commands.send({ do: "break", file: file.name, line, isSet: !isSet });
    };
  }

  press(button) {
    this.#commands[["hold", "stop"].includes(button) ? "sendInstead" : "send"]({ do: "press", button });
  }

  show({ pendant }) {
    const live = this.#live, { state, program } = pendant, isActive = !["ready", "ended"].includes(state), isRunning = state === "running";
    const usable = { run: program && !isRunning, stop: isActive, out: isActive && !isRunning, step: program && !isRunning, next: program && !isRunning };
    for (const [name, isUsable] of Object.entries(usable)) document.querySelector(`[data-press=${name}]`).disabled = !isUsable;
    document.querySelector("[data-press=skip]").hidden = state !== "failed";
    if (!this.#holdsOverride()) byId("override").value = pendant.override;
    byId("override").nextElementSibling.textContent = `${pendant.override} %`;
    Object.assign(byId("save"), { className: pendant.unsaved ? "primary" : "", textContent: pendant.unsaved ? `Save ${pendant.unsaved}` : "Save" });
    byId("guidance").hidden = !pendant.guidance;
    byId("guidance").firstChild.textContent = pendant.guidance;
    if (pendant.points) this.#showPoints(pendant);
    this.#showSource(pendant);
    live.onChange("ports", pendant.ports.map(({ value, ...rest }) => rest), () => this.#buildPorts(pendant.ports));
    this.#ports.forEach((show, i) => show(pendant.ports[i].value));
    this.#showMessages(pendant.messages);
  }

  #takeEntries(id, take) {
    const form = byId(id), [field] = form.elements;
    field.value = remembered(id, "");
    field.oninput = () => remember(id, field.value);
    form.onsubmit = (event) => {
      event.preventDefault();
      if (field.value.trim()) take(field.value.trim());
      remember(id, (field.value = ""));
    };
  }

  #showPoints({ points, pointCount }) {
    const send = (message) => () => this.#commands.send(message);
    const rows = points.map(({ label, value, note }) => {
      const button = (text, title, onclick, more = {}) => element("button", { title, ariaLabel: title, onclick, disabled: !value, ...more }, text);
      const name = element("button", { className: "name", title: `Put the arm at ${label}`, disabled: !value, onclick: () => this.#placing.put({ do: "point", label }) },
        element("b", {}, label), element("em", {}, note), element("small", {}, value));
      return element("div", { className: "taught" }, name,
        button("Go to", `Go to ${label} by a joint move`, send({ do: "goto", label })),
        button("Line", `Go to ${label} in a straight line`, send({ do: "goto", label, isLinear: true })),
        button("Teach", `Teach ${label} here`, send({ do: "teach", label }), { disabled: false, className: value ? "" : "primary" }),
        button("✕", `Delete ${label}`, send({ do: "delete", label })));
    });
    const more = pointCount > points.length ? [element("small", {}, `The prompt's :points lists ${counted(pointCount - points.length, "more point")}.`)] : [];
    byId("points").replaceChildren(...rows, ...more);
  }

  #showSource({ file, line, breakpoints, waitsFor, watches, question }) {
    this.#file = file ?? this.#file;
    this.#listing.show(this.#file, line);
    this.#live.onChange("breakpoints", breakpoints, () => this.#listing.refresh());
    const notes = [question && `The prompt asks: ${question}`, waitsFor && `Waits for ${waitsFor}`, ...watches.map((watch) => watch.join(" = "))].filter(Boolean);
    Object.assign(byId("waits"), { hidden: !notes.length, textContent: notes.join("\n") });
  }

  // Inputs have a switch or a field. Outputs only show.
  #buildPorts(ports) {
    const nodes = [];
    this.#ports = ports.map(({ name, aliases, value, isInput, isForced }) => {
      const set = (value) => this.#commands.send({ do: "setport", name, value }), isBit = typeof value === "boolean";
      let control, show;
      if (isInput && isBit) {
        control = element("input", { type: "checkbox", role: "switch", ariaLabel: name, onclick: (event) => (set(control.checked), event.preventDefault()) });
        show = (value) => (control.checked = value);
      } else if (isInput) {
        const field = new NumberField(name, (value) => set(Math.round(value)));
        [control, show] = [field.node, (value) => field.show(String(value))];
      } else {
        control = element(isBit ? "span" : "b", { className: isBit ? "lamp" : "", role: "status", ariaLabel: name });
        show = (value) => (isBit ? Object.assign(control, { title: value ? "ON" : "OFF" }).classList.toggle("lit", value) : (control.textContent = value));
      }
      control.disabled = isForced;
      nodes.push(element("label", { className: "port", title: aliases.join(", ") }, control, name, element("small", {}, [...aliases, ...(isForced ? ["forced"] : [])].join(", "))));
      return show;
    });
    byId("ports").replaceChildren(...nodes);
  }

  #showMessages(messages) {
    const log = byId("messages"), news = messages.filter(({ number }) => number > (this.#live.known.said ?? 0));
    if (!news.length) return;
    const isAtEnd = log.scrollTop + log.clientHeight > log.scrollHeight - 20;
    for (const { id, number, kind, text } of news) {
      if (log.lastChild?.messageId === id) log.lastChild.remove();
      log.append(element("pre", { className: kind, messageId: id }, text.trimEnd()));
      this.#live.known.said = number;
    }
    while (log.children.length > MOST_MESSAGES) log.firstChild.remove();
    if (isAtEnd) log.scrollTop = log.scrollHeight;
  }
}
