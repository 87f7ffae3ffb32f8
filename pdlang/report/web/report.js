// Fills in the report.

const baseName = (path) => path.split(/[\\/]/).at(-1);
const ofArm = (run, arm) => (run.arms.length > 1 ? `Arm ${arm + 1}: ` : "");

function shortName(run, file) {
  const hasNamesake = run.files.some((other) => other.name !== file.name && baseName(other.name) === baseName(file.name));
  return hasNamesake ? file.name : baseName(file.name);
}

function sourceOf(run, number) {
  const file = fileOf(run, number), line = number % LINES_PER_FILE;
  file.lines ??= file.text.split("\n");
  return { where: `${shortName(run, file)}:${line}`, text: (file.lines[line - 1] ?? "").trim().slice(0, 300) };
}

// The arm that a collision names first. The things of the cell belong to none.
function armOfBodies(run, { bodies, line, time }, tracks) {
  const owners = bodies.map((name) => (name.startsWith("arm2.") ? 1 : run.arms[0].parts.some((part) => part.name === name) ? 0 : -1));
  const onTheLine = armOnLine(tracks, line, time);
  return owners.includes(onTheLine) || owners.every((arm) => arm < 0) ? onTheLine : owners.find((arm) => arm >= 0);
}

const armOnLine = (tracks, line, time) => Math.max(0, tracks.findIndex((track) => track.at(time).line === line));

const tile = (label, value) => element("div", { className: "tile" }, element("small", {}, label), element("b", {}, value));
const link = (onclick, ...children) => element("button", { className: "entry", onclick }, ...children);

function showHeader(run, tracks) {
  document.title = `${run.title} – pdlang report`;
  byId("title").textContent = run.title;
  byId("subtitle").textContent = `${run.arms.map((arm) => arm.name).join(" and ")} · ${run.backend} backend`;
  showStatus(run.status);
  const tiles = [tile("Time", duration(run.end - run.start))];
  const ofEach = (label, value) => tracks.map((track, arm) => tile(ofArm(run, arm) ? ofArm(run, arm) + label.toLowerCase() : label, value(track, arm)));
  if (run.end > run.start) tiles.push(...ofEach("Moving", (_, arm) => `${fixed((100 * run.moving[arm]) / (run.end - run.start), 0)} %`));
  if (run.cycles.count) tiles.push(tile("Cycles", run.cycles.count.toLocaleString("en")), tile("Mean cycle", duration(run.cycles.mean)));
  tiles.push(...ofEach("Top tool speed", (track) => `${fixed(track.topSpeed, 2)} m/s`));
  const { count, least } = run.collisions ?? {};
  if (count) tiles.push(tile("Collisions", count.toLocaleString("en")));
  else if (least) tiles.push(tile("Least clearance", `${fixed(least.mm, 0)} mm`));
  const shapes = new Set(run.arms.map((arm) => `The shape of ${arm.name}: ${arm.shapeNote}`));
  const standIn = run.placed.things.length ? [] : ["A gripper stands in for any tool."];
  byId("shape-notes").textContent = [...(run.collisions ? [] : ["Collisions were not checked."]), ...shapes, ...standIn].join(" ");
  byId("tiles").append(...tiles);
}

function showMessages(run, tracks, go) {
  const whole = (message) => element("pre", { onclick: () => getSelection().isCollapsed && go(message) }, message.text);
  const brief = (message) => {
    const { where, text } = sourceOf(run, message.line), middle = tracks[message.arm].at((message.time + message.end) / 2);
    const chain = middle.line === message.line ? middle.chain : 0, caller = stackOf(run, chain, message.line).slice(1).find(({ line }) => !fileOf(run, line).isStandard);
    const words = `${ofArm(run, message.arm)}${message.message}, at ${fixed(message.time, 2)} s${caller ? `, called from ${sourceOf(run, caller.line).where}` : ""}`;
    return link(() => go({ ...message, chain }), element("span", { className: "where" }, where),
      element("span", {}, element("code", {}, text), element("small", {}, words)));
  };
  byId("errors").append(...run.errors.map(whole));
  byId("errors-card").hidden = !run.errors.length;
  const whose = run.arms.length > 1 && run.errors[0]?.arm >= 0 && run.status !== "blocked" ? ` of arm ${run.errors[0].arm + 1}` : "";
  byId("errors-title").textContent = `${run.status === "blocked" ? "Blocked" : "Fault"}${whose} at ${duration(run.end)}`;
  byId("warnings").append(...run.warnings.map(whole));
  byId("warnings-card").hidden = !run.warnings.length;
  byId("slowdowns").append(...(run.slowdowns.length ? run.slowdowns.map(brief) : ["Nowhere: no limit held a move below its programmed speed."]));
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
  for (const signal of tracks.length > 1 ? run.signals.shown : []) signal.name = signal.name.replace(/^HAND/, "ARM[1].HAND");
  if (tracks.length) player = new Player(run, tracks);
  const seek = (time, asked) => (player?.play(false), player?.seek(time, asked));
  const chooseArm = (arm) => arm === undefined || arm === player?.arm || byId("arms").children[arm]?.click();
  const go = ({ arm, time, line, chain }) => (chooseArm(arm), seek(time, { line, chain }));
  const inspect = (moment) => (chooseArm(armOfBodies(run, moment, tracks)), player.inspect(moment));
  const [error] = run.errors, hit = run.collisions?.shown.find(({ line }) => line === error?.line);
  if (error && player) error.arm = run.fault?.arm ?? (hit ? armOfBodies(run, hit, tracks) : armOnLine(tracks, error.line, run.end));
  showHeader(run, tracks);
  showMessages(run, tracks, go);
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
    for (const chip of document.querySelectorAll(".whose")) chip.textContent = tracks.length > 1 ? `Arm ${arm + 1}` : "";
    plotArm(strips, tracks[arm], run.slowdowns.filter((each) => each.arm === arm));
    showLineTimes(run, arm, player);
    showRoutineTimes(run, arm, player);
    showDynamics(run.axisControl.find((figures) => figures.arm === arm + 1), run.arms[arm]);
    player.chooseArm(arm);
  });
  if (tracks.length > 1) byId("any-arm").textContent = "any arm moving";
  offerEnlarging(strips);
  plotSignals(strips, run);
  plotCycles(run, seek);
  if (error) go(error);
  if (!run.collisions) return;
  showCollisions(run, inspect);
  plotClearance(strips, run);
  if (run.collisions.shown.length) inspect(run.collisions.shown[0]);
}

main().then(() => requestAnimationFrame(() => (document.body.dataset.ready = "")));
