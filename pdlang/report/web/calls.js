// Which routines the time went to, and the lines that called them.

const ROWS_AT_FIRST = 10;

const fileNumber = (line) => Math.floor(line / LINES_PER_FILE);
const fileOf = (run, line) => run.files[fileNumber(line)];

// The calls that lead to a line, innermost first. Each is {routine, line}.
function stackOf(run, chain, line) {
  const calls = run.calls.chains[chain].map(([routine, own], i) => ({ routine, line: i ? own : line }));
  return line ? (calls.length ? calls : [{ routine: "", line }]) : [];
}

// Sums the times of an arm's chains by a key. `keysOf` gives the keys that one chain counts for.
function timesBy(run, arm, keysOf, rows = new Map()) {
  for (const [, chain, moving, resting] of run.calls.times.filter(([own]) => own === arm)) {
    for (const key of new Set(keysOf(run.calls.chains[chain]))) {
      const row = rows.get(key) ?? rows.set(key, { key, moving: 0, resting: 0, total: 0 }).get(key);
      Object.assign(row, { moving: row.moving + moving, resting: row.resting + resting, total: row.total + moving + resting, hasCalls: true });
    }
  }
  return rows;
}

// A list of bars, the longest first. `cells(row)` gives what stands before the bar.
function showTimes(id, times, visit, cells) {
  const rows = [...times.values()].sort((a, b) => b.total - a.total);
  const entry = (row) => {
    const part = (className) => element("span", { className, style: `width: ${(100 * row[className]) / rows[0].total}%` });
    return link(() => visit(row), ...cells(row), element("span", { className: "bar" }, part("moving"), part("resting")), element("output", {}, duration(row.total)));
  };
  const list = (count) => {
    byId(id).replaceChildren(...rows.slice(0, count).map(entry));
    Object.assign(byId(`more-${id}`), { hidden: rows.length <= count, onclick: () => list(count * 5) });
  };
  list(ROWS_AT_FIRST);
  byId(`${id}-card`).hidden = !rows.length;
}

// A line that calls a routine has all the time of that call. So the list can leave out the standard library.
function showLineTimes(run, arm, player) {
  const own = run.lines.filter(([each]) => each === arm).map(([, key, moving, resting]) => [key, { key, moving, resting, total: moving + resting }]);
  const rows = timesBy(run, arm, (chain) => chain.slice(1).map(([, line]) => line), new Map(own));
  showTimes("lines", new Map([...rows].filter(([line]) => !fileOf(run, line).isStandard)), ({ key }) => player.visit(key), ({ key, hasCalls }) => {
    const { where, text } = sourceOf(run, key);
    return [element("span", { className: "where" }, where), element("code", {}, text), ...(hasCalls ? [element("small", {}, "with its call")] : [])];
  });
  player.listing.decorate = (node, file, line) => {
    const row = rows.get(run.files.indexOf(file) * LINES_PER_FILE + line);
    node.prepend(element("output", {}, row ? duration(row.total) : ""));
    if (row) Object.assign(node, { onmousedown: () => player.visit(row.key), title: "Go to the next time on this line" });
  };
  player.listing.refresh();
}

function showRoutineTimes(run, arm, player) {
  const keyOf = ([routine, line]) => `${fileNumber(line)} ${routine}`;
  const rows = timesBy(run, arm, (chain) => chain.map(keyOf)), own = timesBy(run, arm, (chain) => chain.slice(0, 1).map(keyOf));
  const visit = ({ key }) => player.visitChains((chain) => chain.some((call) => keyOf(call) === key));
  showTimes("routines", rows.size > 1 ? rows : new Map(), visit, ({ key }) => {
    const [file, routine] = key.split(" ");
    return [element("span", { className: "where" }, shortName(run, run.files[file])), element("code", {}, routine),
      element("small", {}, `${duration(own.get(key)?.total ?? 0)} in its own lines`)];
  });
  byId("routines-hint").textContent = `With all that it calls.${run.calls.isCut ? " Some callers are left out, since there were too many." : ""}`;
}

// The source under the replay: which file it shows, and the calls that lead to the current line.
class SourceView {
  #run;
  #shown = "";
  #last = [];

  constructor(run) {
    this.#run = run;
    this.listing = new Listing(byId("listing"));
    const options = run.files.map((file, i) => element("option", { value: i }, shortName(run, file)));
    byId("files").append(element("option", { value: "" }, "Follow the arm"), ...options);
    Object.assign(byId("files"), { hidden: options.length < 2, onchange: () => this.show(this.#last) });
    this.listing.show(run.files[0], 0);
  }

  // Unless the user has asked for a line or picked a file, it is the innermost line outside the standard library.
  show(stack, askedLine = 0) {
    const run = this.#run, picked = byId("files").value, key = JSON.stringify([stack, askedLine, picked]);
    if (key === this.#shown) return;
    [this.#shown, this.#last] = [key, stack];
    const isWanted = ({ line }) => (picked ? fileNumber(line) === +picked : !fileOf(run, line).isStandard);
    const line = askedLine || (stack.find(isWanted)?.line ?? (picked ? picked * LINES_PER_FILE : stack[0]?.line ?? 0));
    this.listing.show(fileOf(run, line), line % LINES_PER_FILE);
    const crumb = (call) => element("button", { ariaPressed: call.line === line, onclick: () => this.show(stack, call.line) },
      element("b", {}, call.routine), ` ${sourceOf(run, call.line).where}`);
    byId("callers").replaceChildren(...(stack.length > 1 ? stack.toReversed().map(crumb) : []));
  }
}
