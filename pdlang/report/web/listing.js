// The source, with the current line marked. Only the lines in sight exist, since a program may have 50,000.

const ROW_PX = 20; // as in style.css
const TOKENS = /(--.*)|('[^']*'?)|(\$\w+)|\b(MOVE|MOVEFLY|SYNCMOVE|SYNCMOVEFLY|WAIT|DELAY|OPEN|CLOSE|PULSE|PROGRAM|ROUTINE|BEGIN|END|CYCLE)\b/gi;

function highlighted(text) {
  const parts = [];
  let end = 0;
  for (const found of text.matchAll(TOKENS)) {
    const className = ["comment", "string", "system", "keyword"][found.slice(1).findIndex(Boolean)];
    parts.push(text.slice(end, found.index), element("span", { className }, found[0]));
    end = found.index + found[0].length;
  }
  return [...parts, text.slice(end)];
}

class Listing {
  #file;
  #line;
  #lines = [];
  #sheet = element("div");
  decorate = () => {}; // may add to the row of a line

  constructor(node) {
    this.node = node;
    node.append(this.#sheet);
    node.onscroll = () => this.#fill();
    new ResizeObserver(() => this.#reveal()).observe(node);
  }

  show(file, line) {
    if (!file || (file === this.#file && line === this.#line)) return;
    if (file !== this.#file) {
      this.#lines = [...file.text.trimEnd().split("\n"), ...(file.isCut ? ["-- (the rest is too long for this page)"] : [])];
      this.#sheet.style.height = `${this.#lines.length * ROW_PX}px`;
    }
    [this.#file, this.#line] = [file, line];
    byId("file").textContent = file.name + (line ? `, line ${line}` : "");
    this.#reveal();
  }

  // After `decorate` has changed.
  refresh() {
    this.#fill();
  }

  #reveal() {
    const line = this.#line;
    const top = (line - 1) * ROW_PX, { scrollTop, clientHeight } = this.node;
    const isInSight = top >= scrollTop + ROW_PX && top <= scrollTop + clientHeight - 2 * ROW_PX;
    if (line && !isInSight) this.node.scrollTop = top - clientHeight / 2 + ROW_PX / 2;
    this.#fill();
  }

  #fill() {
    const first = Math.floor(this.node.scrollTop / ROW_PX);
    const rows = this.#lines.slice(first, first + this.node.clientHeight / ROW_PX + 2).map((text, i) => {
      const line = first + i + 1, code = element("code", {}, ...highlighted(text.slice(0, 2000)));
      const row = element("div", { className: line === this.#line ? "line current" : "line" }, element("i", {}, line), code);
      this.decorate(row, this.#file, line);
      return row;
    });
    this.#sheet.style.paddingTop = `${first * ROW_PX}px`;
    this.#sheet.replaceChildren(...rows);
  }
}
