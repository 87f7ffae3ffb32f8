// The live view's cards beside the picture.

class Readings extends Live {
  #listing = new Listing(byId("listing"));
  #file;

  showCards(state) {
    const { arms } = state, fill = (id, value, nodes) => this.onChange(id, value, () => byId(id).replaceChildren(...nodes()));
    this.known.source = state.source ?? "";
    this.#file = state.file ?? this.#file;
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

const live = new Readings();
live.watch();
