// The 3D picture with its controls: the cell, the tool's path, points and frames, and the marks of a collision.

const SPEED_COLOURS = ["#4456d9", "#0ea5c6", "#35b44a", "#f5a300"]; // from rest to the top speed
const AXIS_COLOURS = ["#e5484d", "#2fa84f", "#2f6fe4"].map(rgb);
const MARK_COLOURS = ["#ff2d1a", "#ffc400"]; // of the two bodies in a collision
const UNMARKED = [...rgb("#c9ced6"), 0.88];
const GUIDE_COLOUR = rgb("#667085");
const VIEWS = { Front: [0, 0.03], Side: [-Math.PI / 2, 0.03], Top: [-Math.PI / 2, STEEPEST] }; // heading and elevation
const REGION_FILL = 0.3; // of its opacity, so that a zone shows mostly as an outline
const MOST_LABELS = 30;
const MOST_PIXELS = 4e6;

class Stage {
  #canvas = element("canvas");
  #renderer;
  #work = new Bounds(); // where the arms go. It never shrinks, so the picture does not pump as they move
  #seen = []; // points that the views hold
  #lowest = 0;
  #corner; // the heading and elevation of the first view
  #look; // puts the camera where it belongs; null once the user has moved it
  #labels = { key: "" };
  #isDue = false;
  #shows = { Path: true, Points: true, Zones: true };
  camera = new Camera();
  picture; // what was last given to `show`
  landmarks = [];
  topSpeed = 1;
  onDraw = () => {}; // for what is laid over the picture

  constructor(node) {
    const gl = this.#canvas.getContext("webgl2", { alpha: false });
    const start = () => ((this.#renderer = new Renderer(gl)), this.#request());
    if (gl) start();
    node.append(gl ? this.#canvas : element("p", {}, "The picture needs WebGL 2, which is off or missing in this browser."));
    this.#canvas.addEventListener("webglcontextlost", (event) => (event.preventDefault(), (this.#renderer = null)));
    this.#canvas.addEventListener("webglcontextrestored", start);
    steerCamera(this.camera, this.#canvas, () => ((this.#look = null), this.#request()));
    new ResizeObserver(() => this.#request()).observe(node);
    this.#addButtons(node.parentElement);
    byId("ramp").style.background = `linear-gradient(to right, ${SPEED_COLOURS})`;
  }

  // Makes room for the arms as they are in a picture, and for the things within their reach.
  survey({ bodies, arms }) {
    const corners = ({ model, pose }) => model.bounds.corners.map((corner) => transform(pose, corner));
    const own = [...bodies.filter(({ kind }) => kind === "link").flatMap(corners), ...arms.map(({ tool }) => tool)];
    for (const point of own) this.#work.include(point);
    const solids = bodies.filter(({ kind }) => !REGIONS.includes(kind) && kind !== "rail");
    for (const body of solids.filter(({ kind }) => kind !== "link")) for (const [, , z] of corners(body)) this.#lowest = Math.min(this.#lowest, z);
    const bases = arms.map(({ joints }) => joints[IN_BASE][2]), size = this.#work.radius;
    if (this.#work.low[2] < this.#lowest - 0.1 * size) this.#lowest = this.#work.low[2];
    this.#lowest = Math.min(this.#lowest, ...bases);
    if (this.#corner) return;
    const near = (point) => point.map((value, i) => clamp(value, this.#work.low[i] - 1.3 * size, this.#work.high[i] + 1.3 * size));
    this.#seen.push(...own);
    const isHall = ({ model }) => model.bounds.radius > 2.5 * size; // a floor or a wall, which would leave the arm a speck
    for (const body of solids) if (!isHall(body)) this.#seen.push(...corners(body).map(near));
  }

  // Before the first picture, for a point that the views should hold.
  makeRoomFor(point) {
    this.#seen.push(point);
  }

  // A picture is {bodies, arms, path}. `path` has [x, y, z, speed] for each point, and null for a gap.
  // With `marked`, which is {bodies: [name, name], point, text}, those two stand out.
  // `strokes` are more segments, drawn under the path, and `pins` are {kind, name, pose} that always get a label.
  show(picture) {
    this.picture = picture;
    if (!this.#corner) this.#begin(picture);
    this.#request();
  }

  // After the first picture: leaves the camera where it is, or puts it where `view` says.
  holdView(view = {}) {
    this.#look = null;
    Object.assign(this.camera, view);
    this.#request();
  }

  // Goes close to the marked point, from a side on which the smaller of the two bodies can be seen.
  focus() {
    const { bodies, marked: { point, bodies: names } } = this.picture, size = 0.55 * this.#work.radius;
    const [smaller] = bodies.filter(({ name }) => names.includes(name)).sort((a, b) => a.model.bounds.radius - b.model.bounds.radius);
    const inside = smaller ? plus(point, unit(minus(transform(smaller.pose, smaller.model.bounds.centre), point)), 0.02) : point;
    const around = new Bounds([plus(inside, [1, 1, 1], -0.015), plus(inside, [1, 1, 1], 0.015)]).corners;
    const [heading, elevation] = clearestView(around, bodies.filter((body) => body !== smaller), this.#corner[0]);
    this.#look = () => Object.assign(this.camera, { heading, elevation, target: point, range: size / LENS / Math.min(1, this.camera.aspect) });
    this.#request();
  }

  // By default the corner view looks from the side on which the arm works, and a little from its right.
  #begin(picture) {
    this.survey(picture);
    const { bodies, arms, path } = picture, points = path.filter(Boolean), base = arms[0].joints[IN_BASE];
    const [x, y] = minus(points.length ? new Bounds(points).centre : arms[0].tool, base), every = Math.ceil(points.length / 40);
    const work = [...points.filter((_, i) => i % every === 0), ...arms.flatMap(({ frames }) => [...frames.values()].slice(0, 8))];
    const [, pointsButton, zonesButton] = byId("layers").children;
    const things = bodies.filter(({ kind }) => kind !== "link" && kind !== "part");
    this.#corner = clearestView(work.map((point) => plus(point, UP, 0.02)), things, Math.atan2(y, x) - 0.9);
    if (things.some(({ kind }) => kind !== "rail")) pointsButton.click(); // the names would hide the cell
    zonesButton.hidden = !things.some(({ kind }) => REGIONS.includes(kind));
    this.#choose(this.#corner);
  }

  #choose([heading, elevation]) {
    const marks = this.landmarks.map(({ pose }) => pose), known = new Bounds(this.#seen);
    this.#look = () => {
      const hasGrown = this.#work.corners.some((corner) => corner.some((value, i) => value < known.low[i] - 1e-6 || value > known.high[i] + 1e-6));
      Object.assign(this.camera, { heading, elevation }).frame([...this.#seen, ...marks, ...(hasGrown ? this.#work.corners : [])]);
    };
    this.#request();
  }

  #addButtons(frame) {
    const button = (label, onclick, properties = {}) => element("button", { onclick, ...properties }, label);
    byId("eyes").append(button("Corner", () => this.#choose(this.#corner)), ...Object.entries(VIEWS).map(([name, view]) => button(name, () => this.#choose(view))));
    byId("layers").append(...Object.keys(this.#shows).map((name) => button(name, ({ target }) => {
      target.ariaPressed = this.#shows[name] = !this.#shows[name];
      this.#request();
    }, { ariaPressed: true })));
    byId("enlarge").onclick = () => (document.fullscreenElement ? document.exitFullscreen() : frame.closest(".replay").requestFullscreen());
    byId("save-picture").onclick = () => {
      this.draw(); // the canvas keeps no picture once it has been shown
      element("a", { href: this.#canvas.toDataURL(), download: `${byId("title").textContent}.png` }).click();
    };
  }

  #request() {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => this.#isDue && this.draw());
  }

  // At once. Otherwise a change is drawn at the browser's next frame.
  draw() {
    this.#isDue = false;
    const canvas = this.#canvas, { clientWidth: width, clientHeight: height } = canvas, { camera, picture } = this;
    if (!picture || !this.#renderer || !width || !height) return;
    const ratio = Math.min(devicePixelRatio, Math.sqrt(MOST_PIXELS / width / height)), pixels = [width, height].map((side) => Math.round(side * ratio));
    if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) [canvas.width, canvas.height] = pixels;
    camera.aspect = width / height;
    this.#look?.();
    const stage = this.#extent();
    camera.depth = distance(camera.target, stage.centre) + 30 * stage.radius;
    const bodies = this.#dressed(picture);
    this.#renderer.draw(camera, stage, bodies, this.#lines({ ...picture, bodies }, stage));
    this.#placeLabels(picture);
    this.onDraw();
    byId("top-speed").textContent = `${rounded(+this.topSpeed.toPrecision(3))} m/s`;
    byId("grid-step").textContent = `grid ${rounded(stage.gridStep * 1000)} mm`;
  }

  // The bodies as they are drawn.
  #dressed({ bodies, marked }) {
    return bodies.flatMap((body) => {
      const mark = marked?.bodies.indexOf(body.name) ?? -1, isRegion = REGIONS.includes(body.kind);
      if (mark >= 0) return { ...body, tint: [...rgb(MARK_COLOURS[mark]), 1], opacity: Math.max(body.opacity, 0.3), showsThrough: body.opacity >= 1 };
      if (isRegion && !this.#shows.Zones) return [];
      const opacity = body.opacity * (isRegion && body.opacity < CASTS_SHADOW ? REGION_FILL : 1);
      return { ...body, opacity, tint: body.tint ?? (marked ? UNMARKED : NO_TINT) };
    });
  }

  #extent() {
    const whole = new Bounds([...this.#seen, ...this.#work.corners]), floor = this.#lowest;
    whole.include([...whole.centre.slice(0, 2), floor]);
    const radius = 1.15 * whole.radius, decade = 10 ** Math.floor(Math.log10(radius / 12));
    const gridStep = decade * [1, 2, 5, 10].find((step) => step * decade >= radius / 12);
    return { centre: whole.centre, radius, floor, gridStep, heading: this.#corner[0] - 0.85 };
  }

  #lines({ bodies, arms, path, strokes = [] }, { floor }) {
    const size = this.#work.radius, lines = this.#shows.Path ? [...strokes] : [];
    for (const { model, pose, colour, opacity } of bodies.filter(({ model, opacity }) => !model.count || (opacity > 0 && opacity < CASTS_SHADOW))) {
      for (const [from, to] of model.edges) lines.push(segment(transform(pose, from), transform(pose, to), colour, model.count ? 0.6 : opacity, model.count ? 1 : 2));
    }
    const axes = (pose, length) => AXIS_COLOURS.forEach((colour, i) => {
      lines.push(segment(pose, transform(pose, [0, 1, 2].map((k) => (k === i ? length : 0))), colour, 1, 2));
    });
    if (this.#shows.Path) {
      for (const { tool } of arms) axes(tool, 0.08 * size);
      path.forEach((point, i) => point && path[i - 1] && lines.push(segment(path[i - 1], point, speedColour(point[3] / this.topSpeed), 1, 2)));
    }
    for (const { kind, pose } of this.#shows.Points ? this.landmarks : []) {
      if (kind === "frame") axes(pose, 0.15 * size);
      else if (this.landmarks.length <= MOST_LABELS) lines.push(segment(pose, [pose[0], pose[1], floor], GUIDE_COLOUR, 0.5, 1));
    }
    return lines;
  }

  #placeLabels({ marked, pins = [] }) {
    const marks = this.#shows.Points ? this.landmarks : [], key = JSON.stringify([marks, pins, marked?.point, marked?.text]);
    if (key !== this.#labels.key) {
      const labels = marks.map(({ kind, name, pose }) => {
        const title = `${name}\n${poseText(times(pose, 1000))}`, isNamed = kind === "frame" || marks.length <= MOST_LABELS;
        return [pose, element("div", { className: kind, title }, ...(isNamed ? [element("span", {}, name)] : []))];
      });
      for (const { kind, name, pose } of pins) labels.push([pose, element("div", { className: kind }, element("span", {}, name))]);
      if (marked?.point) labels.push([marked.point, element("div", { className: "contact" })]);
      this.#labels = { key, labels };
      byId("labels").replaceChildren(...labels.map(([, node]) => node));
      const name = (text, i) => element("span", { className: "body", style: `--mark: ${MARK_COLOURS[i]}` }, text);
      byId("marked").replaceChildren(...(marked ? [element("b", {}, marked.text), ...marked.bodies.map(name)] : []));
      byId("marked").hidden = !marked;
    }
    for (const [point, node] of this.#labels.labels) {
      const place = this.camera.onScreen(point);
      node.hidden = !place;
      if (place) Object.assign(node.style, { left: `${100 * place[0]}%`, top: `${100 * place[1]}%` });
    }
  }
}

const SPEED_RAMP = SPEED_COLOURS.map(rgb);

function speedColour(share) {
  const place = clamp(share || 0, 0, 0.999) * (SPEED_RAMP.length - 1), below = Math.floor(place);
  return plus(SPEED_RAMP[below], minus(SPEED_RAMP[below + 1], SPEED_RAMP[below]), place - below);
}
