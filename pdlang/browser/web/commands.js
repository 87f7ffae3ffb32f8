// Sends the page's commands, which messages.py lists, and keeps the page's own settings over a reload.

const HOLD_AFTER_MS = 300; // a shorter press of a jog button is one step
const KEEP_JOG_MS = 100; // the service ends a jog of which it hears nothing for half a second

const remembered = (name, usual) => JSON.parse(sessionStorage.getItem(name)) ?? usual;
const remember = (name, value) => sessionStorage.setItem(name, JSON.stringify(value));

class Commands {
  #waiting = []; // each {message, resolve}
  #isSending = false;
  #answered;

  // `answered` is given each answer.
  constructor(answered) {
    this.#answered = answered;
  }

  // After all that were sent before, so that a point is never taught ahead of the move to it.
  send(message) {
    return new Promise((resolve) => {
      this.#waiting.push({ message, resolve });
      this.#work();
    });
  }

  // For what follows a pointer: it replaces one of its kind that still waits. That one's answer is null.
  sendLatest(message) {
    const last = this.#waiting.at(-1)?.message;
    if (last && ["do", "axis", "onlyLooks"].every((key) => last[key] === message[key])) this.#waiting.pop().resolve(null);
    return this.send(message);
  }

  // Ahead of those that wait, which are dropped.
  sendInstead(message) {
    for (const { resolve } of this.#waiting.splice(0)) resolve(null);
    this.#post(message).then(this.#answered);
    if (this.#isSending) this.send(message); // the one on its way may arrive later
  }

  // A click on the button takes a step. Held down, it jogs until it is let go, or the page loses the user or goes away.
  makeJogButton(button, describe) {
    let release = () => {};
    const step = () => {
      const { axis, sign, frame, amount } = describe();
      this.send({ do: "jog", axis, frame, amount: sign * amount });
    };
    button.onpointerdown = (event) => {
      if (event.button || button.matches(":disabled")) return;
      release();
      button.setPointerCapture(event.pointerId);
      const timer = setTimeout(() => (release = this.#jogOn(describe())), HOLD_AFTER_MS);
      release = (isClick) => (clearTimeout(timer), isClick && step());
    };
    const end = (isClick) => {
      release(isClick);
      release = () => {};
    };
    button.onpointerup = () => end(true);
    button.onlostpointercapture = button.onpointercancel = () => end(false);
    button.onclick = ({ detail }) => detail || step(); // by the keyboard
    button.oncontextmenu = (event) => event.preventDefault();
    for (const name of ["blur", "pagehide", "visibilitychange", "pointerup"]) addEventListener(name, () => end(false));
  }

  // Returns the function that ends it.
  #jogOn({ axis, sign, frame }) {
    const press = crypto.randomUUID(), tell = (isHeld) => this.#post({ do: "keepjog", press, isHeld });
    const start = { do: "startjog", press, axis, frame, isForwards: sign > 0 }, started = this.send(start);
    const timer = setInterval(() => tell(true), KEEP_JOG_MS);
    return () => {
      clearInterval(timer);
      this.#waiting = this.#waiting.filter(({ message }) => message !== start);
      tell(false);
      started.then(() => tell(false));
    };
  }

  async #work() {
    if (this.#isSending) return;
    this.#isSending = true;
    while (this.#waiting.length) {
      const { message, resolve } = this.#waiting.shift(), answer = await this.#post(message);
      if ((answer.refusal || answer.obstacle) && !message.onlyLooks && this.#waiting[0]?.message.do === "teach") {
        // The user asked for it before they could see that the arm has not got there.
        const { message: { label }, resolve: drop } = this.#waiting.shift();
        answer.refusal = `${answer.refusal || answer.obstacle}, so ${label} is not taught`;
        drop(null);
      }
      this.#answered(answer);
      resolve(answer);
    }
    this.#isSending = false;
  }

  // Under the page's own referrer policy, a browser may send "null" as the Origin.
  async #post(message) {
    const request = { method: "POST", body: JSON.stringify(message), referrerPolicy: "same-origin", keepalive: true };
    try {
      const answer = await fetch("command", request);
      return answer.ok ? await answer.json() : { refusal: "the pendant cannot use that entry" };
    } catch {
      return { refusal: "the pendant does not answer" };
    }
  }
}
