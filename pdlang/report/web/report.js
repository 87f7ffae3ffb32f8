// Fills in the report.

const LINES_AT_FIRST = 10;

const baseName = (path) => path.split(/[\\/]/).at(-1);

function sourceOf(run, number) {
  const file = run.files[Math.floor(number / LINES_PER_FILE)], line = number % LINES_PER_FILE;
  file.lines ??= file.text.split("\n");
  const hasNamesake = run.files.some((other) => other.name !== file.name && baseName(other.name) === baseName(file.name));
  return { where: `${hasNamesake ? file.name : baseName(file.name)}:${line}`, text: (file.lines[line - 1] ?? "").trim().slice(0, 300) };
}

const tile = (label, value) => element("div", { className: "tile" }, element("small", {}, label), element("b", {}, value));
const link = (onclick, ...children) => element("button", { className: "entry", onclick }, ...children);

function showHeader(run, tracks) {
  document.title = `${run.title} – pdlang report`;
  byId("title").textContent = run.title;
  byId("subtitle").textContent = `${run.arms.map((arm) => arm.name).join(" and ")} · ${run.backend} backend`;
  showStatus(run.status);
  const tiles = [tile("Time", duration(run.end - run.start))];
  if (run.end > run.start) tiles.push(tile("Moving", `${fixed((100 * run.moving) / (run.end - run.start), 0)} %`));
  if (run.cycles.count) tiles.push(tile("Cycles", run.cycles.count.toLocaleString("en")), tile("Mean cycle", duration(run.cycles.mean)));
  if (tracks.length) tiles.push(tile("Top tool speed", `${fixed(Math.max(...tracks.map((track) => track.topSpeed)), 2)} m/s`));
  const { count, least } = run.collisions ?? {};
  if (count) tiles.push(tile("Collisions", count.toLocaleString("en")));
  else if (least) tiles.push(tile("Least clearance", `${fixed(least.mm, 0)} mm`));
  const shapes = new Set(run.arms.map((arm) => `The shape of ${arm.name}: ${arm.shapeNote}`));
  const standIn = run.placed.things.length ? [] : ["A gripper stands in for any tool."];
  byId("shape-notes").textContent = [...(run.collisions ? [] : ["Collisions were not checked."]), ...shapes, ...standIn].join(" ");
  byId("tiles").append(...tiles);
}

function showMessages(run, go) {
  const whole = (message) => element("pre", { onclick: () => getSelection().isCollapsed && go(message) }, message.text);
  const brief = (message) => {
    const { where, text } = sourceOf(run, message.line);
    return link(() => go(message), element("span", { className: "where" }, where),
      element("span", {}, element("code", {}, text), element("small", {}, `${message.message}, at ${fixed(message.time, 2)} s`)));
  };
  byId("errors").append(...run.errors.map(whole));
  byId("errors-card").hidden = !run.errors.length;
  byId("errors-title").textContent = `${run.status === "blocked" ? "Blocked" : "Fault"} at ${duration(run.end)}`;
  byId("warnings").append(...run.warnings.map(whole));
  byId("warnings-card").hidden = !run.warnings.length;
  byId("slowdowns").append(...(run.slowdowns.length ? run.slowdowns.map(brief) : ["Nowhere: no limit held a move below its programmed speed."]));
}

function showLineTimes(run, arm, player) {
  const rows = run.lines.filter(([own]) => own === arm).map(([, line, moving, resting]) => ({ line, moving, resting, total: moving + resting }));
  const byLine = new Map(rows.map((row) => [row.line, row]));
  const entry = ({ line, moving, resting, total }) => {
    const { where, text } = sourceOf(run, line);
    const part = (className, seconds) => element("span", { className, style: `width: ${(100 * seconds) / rows[0].total}%` });
    return link(() => player.visit(line), element("span", { className: "where" }, where), element("code", {}, text),
      element("span", { className: "bar" }, part("moving", moving), part("resting", resting)), element("output", {}, duration(total)));
  };
  const list = (count) => {
    byId("lines").replaceChildren(...rows.slice(0, count).map(entry));
    Object.assign(byId("more-lines"), { hidden: rows.length <= count, onclick: () => list(count * 5) });
  };
  list(LINES_AT_FIRST);
  byId("lines-card").hidden = !rows.length;
  player.listing.decorate = (node, file, line) => {
    const row = byLine.get(run.files.indexOf(file) * LINES_PER_FILE + line);
    node.prepend(element("output", {}, row ? duration(row.total) : ""));
    if (row) Object.assign(node, { onmousedown: () => player.visit(row.line), title: "Go to the next time on this line" });
  };
}

function showScreen({ screen }, seek) {
  const entry = ([time, text]) => link(() => seek(time), element("span", { className: "where" }, `${fixed(time, 2)} s`), element("code", {}, text));
  const gap = screen.skipped ? [element("p", { className: "hint" }, `${counted(screen.skipped, "line")} left out`)] : [];
  byId("screen").append(...screen.first.map(entry), ...gap, ...screen.last.map(entry));
  byId("screen-card").hidden = !byId("screen").children.length;
}

let player = null; // stays so if nothing moved

async function main() {
  const run = await unpack(JSON.parse(byId("data").textContent));
  const tracks = run.arms.map((arm) => new Track(arm, run));
  if (tracks.length) player = new Player(run, tracks);
  const seek = (time, line) => (player?.play(false), player?.seek(time, line));
  showHeader(run, tracks);
  showMessages(run, ({ time, line }) => seek(time, line));
  showScreen(run, seek);
  document.body.classList.toggle("no-motion", !player);
  if (!player) return;

  const strips = new Strips([run.start, Math.max(run.end, run.start + run.tick)], seek);
  player.listeners.push((time) => (strips.follow(time), strips.point(time)));
  byId("unzoom").onclick = () => strips.zoom(strips.whole);
  if (tracks[0].thinned) {
    const { times, thinned: [from, to] } = tracks[0];
    const button = (label, range) => element("button", { onclick: () => (strips.zoom(range), seek(range[0])) }, label);
    byId("zooms").prepend(button("The start", [run.start, times[from]]), button("The end", [times[to], run.end]));
  }
  byId("arms").hidden = tracks.length < 2;
  tabs(byId("arms"), tracks.map(({ arm }, i) => [i, `Arm ${i + 1}: ${arm.name}`]), (arm) => {
    player.arm = arm;
    plotArm(strips, tracks[arm], run.slowdowns.filter((each) => each.arm === arm));
    showLineTimes(run, arm, player);
    showDynamics(run.axisControl.find((figures) => figures.arm === arm + 1), run.arms[arm]);
    player.seek(player.time);
  });
  plotSignals(strips, run);
  plotCycles(run, seek);
  if (run.errors.length) seek(run.end, run.errors[0].line);
  if (!run.collisions) return;
  showCollisions(run, player);
  plotClearance(strips, run);
  if (run.collisions.shown.length) player.inspect(run.collisions.shown[0]);
}

main().then(() => requestAnimationFrame(() => (document.body.dataset.ready = "")));
