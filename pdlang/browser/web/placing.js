// Puts the arm where the user points, and shows what stands against that: by a sign, and by a ghost of the arm.

const GHOST_TINTS = { free: [...rgb("#2563c9"), 0.8], refused: [...rgb("#ff2d1a"), 0.9] };
const OBSTACLE_TINT = [...rgb("#ffc400"), 0.75];
const CLICK_PX = 4; // a pointer that has gone farther has turned the camera
const SNAP_PX = 10; // from the centre of a face
const REFUSAL_MS = 4000;

class Placing {
  #live;
  #commands;
  #gizmo;
  #trial; // the latest answer, while it is shown
  #spot; // the {point, normal, name} under the pointer
  #fading;
  #gestures = 0; // counts those that have ended, whose late answers leave no ghost
  #isOnSurface = false;

  constructor(live, commands) {
    [this.#live, this.#commands] = [live, commands];
    this.#gizmo = Object.assign(new Gizmo(live.stage.camera), {
      onGrab: () => live.stage.holdView(),
      onMove: (pose) => this.follow({ do: "drag", position: pose.slice(0, 3), rotation: pose.slice(3) }),
      onRelease: () => this.letGo(),
    });
    byId("on-surface").onclick = () => this.#chooseSurfaces(!this.#isOnSurface);
    const scene = byId("scene");
    let pressed;
    scene.onpointerdown = (event) => (pressed = event);
    scene.onpointermove = (event) => this.#isOnSurface && !event.buttons && this.#point(event, true);
    scene.onpointerleave = () => this.#isOnSurface && this.letGo();
    scene.onclick = (event) => this.#isOnSurface && Math.hypot(event.x - pressed.x, event.y - pressed.y) < CLICK_PX && this.#point(event, false);
    scene.ondblclick = (event) => !this.#isOnSurface && live.takesCommands && this.#point(event, false);
  }

  // One step of a gesture, which `letGo` ends.
  follow(aim) {
    return this.#ask(aim, false);
  }

  // All in one, as by a click.
  put(aim) {
    return this.#ask(aim, true);
  }

  // The ghost goes, and a sign stays for a moment.
  letGo() {
    this.#gestures++;
    this.#spot = undefined;
    this.showAnswer(this.#trial?.isLook ? undefined : this.#trial && { ...this.#trial, stance: undefined, bodies: [] }, true);
  }

  // Returns whether there was something to cancel.
  cancel() {
    if (this.#gizmo.isDragged) this.#gizmo.cancel();
    else if (this.#isOnSurface) this.#chooseSurfaces(false);
    else return false;
    return true;
  }

  showAnswer(answer, fades) {
    const hadGhost = this.#hasGhost;
    this.#trial = answer;
    clearTimeout(this.#fading);
    if (fades && answer) this.#fading = setTimeout(() => this.showAnswer(undefined), REFUSAL_MS);
    if (hadGhost || this.#hasGhost) this.#live.redraw();
    this.update();
  }

  // After a new state or a new picture.
  update() {
    const { pendant, stage: { picture } } = this.#live, trial = this.#trial ?? {}, against = trial.refusal || trial.obstacle;
    if (!picture) return;
    const [singularity] = trial.isLook ? trial.singularities ?? [] : pendant.singularities;
    const text = against || (singularity && `Near the ${singularity} singularity`) || (trial.isLook && this.#spot && `On ${this.#spot.name}`);
    Object.assign(byId("sign"), { hidden: !text, className: against ? "refused" : singularity ? "singular" : "", textContent: text || "" });
    byId("gizmo").classList.toggle("refused", Boolean(against) && this.#gizmo.isDragged);
    const { tool } = picture.arms[pendant.arm - 1], frame = { base: ORIGIN, tool, user: pendant.userFrame }[pendant.frame];
    const isFree = this.#live.takesCommands && pendant.state !== "running" && pendant.isAtRest && !this.#isOnSurface;
    this.#gizmo.show(isFree ? tool : undefined, frame);
  }

  // Adds the ghost, which is all that would be elsewhere than it is.
  embellish(picture) {
    if (!this.#hasGhost) return picture;
    const { stance, obstacle, bodies: touching = [] } = this.#trial, tint = GHOST_TINTS[obstacle ? "refused" : "free"];
    const wanted = stance ? this.#live.posed({ [this.#live.pendant.arm - 1]: stance }).bodies : [];
    const isElsewhere = (i) => wanted[i]?.pose.some((value, k) => Math.abs(value - picture.bodies[i].pose[k]) > 1e-6);
    const ghost = wanted.filter((_, i) => isElsewhere(i)).map((body) => ({ ...body, name: "", kind: "ghost", opacity: 0.35, tint }));
    const bodies = picture.bodies.map((body, i) => (touching.includes(body.name) && !isElsewhere(i) ? { ...body, tint: OBSTACLE_TINT } : body));
    const { point, normal } = this.#spot ?? {}, length = 0.04 * this.#live.stage.camera.range;
    return { ...picture, bodies: [...bodies, ...ghost], strokes: point ? [segment(point, plus(point, normal, length), tint.slice(0, 3), 1, 3)] : [] };
  }

  get #hasGhost() {
    const { isLook, obstacle, stance } = this.#trial ?? {};
    return Boolean(isLook || (obstacle && stance));
  }

  async #ask(aim, isWhole) {
    const gestures = this.#gestures, message = { ...aim, arm: this.#live.pendant.arm };
    const answer = await (isWhole ? this.#commands.send(message) : this.#commands.sendLatest(message));
    if (!answer) return;
    if (isWhole || gestures === this.#gestures) this.showAnswer({ ...answer, isLook: aim.onlyLooks }, isWhole);
    else if (!aim.onlyLooks) this.showAnswer({ ...answer, stance: undefined }, true);
  }

  #chooseSurfaces(isOn) {
    byId("on-surface").ariaPressed = this.#isOnSurface = isOn;
    byId("stand-off").hidden = !isOn;
    document.body.classList.toggle("on-surface", isOn);
    this.letGo();
  }

  #point(event, onlyLooks) {
    const { stage } = this.#live, { camera } = stage, ray = pointerRay(camera, event), hit = surfaceAlong(ray, this.#targets());
    if (!hit) return this.letGo();
    const isCentred = hit.centre && distance(pixelOf(camera, hit.centre) ?? [0, 0, Infinity], pixelOf(camera, hit.point)) < SNAP_PX;
    const point = isCentred ? hit.centre : hit.point, standOffMm = (this.#isOnSurface && byId("stand-off").firstElementChild.valueAsNumber) || 0;
    const aim = { do: "surface", point, normal: hit.normal, standOffMm, onlyLooks };
    stage.holdView();
    if (!onlyLooks) return this.letGo(), this.put(aim);
    this.#spot = { point, normal: hit.normal, name: isCentred ? `${hit.name}, at the centre of the face` : hit.name };
    this.follow(aim);
  }

  // The solid things that no arm carries. What is on a positioner counts.
  #targets() {
    const { things, armFrames, placements } = this.#live.placed, carriers = new Map(placements.map(({ thing, on }) => [thing, on]));
    const isCarried = (on) => (on >= 0 ? isCarried(carriers.get(on)) : on < -1 && !/^aux\d+$/.test(armFrames[-2 - on][1]));
    const names = new Set(placements.filter(({ on }) => !isCarried(on)).map(({ thing }) => things[thing].name));
    return this.#live.stage.picture.bodies.filter(({ name, kind, opacity }) => names.has(name) && kind !== "link" && !REGIONS.includes(kind) && opacity > 0);
  }
}
