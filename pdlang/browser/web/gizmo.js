// The handles on the tool: arrows, squares and a dot that move it, and rings that turn it. They are SVG, over the picture.

const GIZMO_PX = 96; // the length of an arrow
const RING_SHARE = 0.68;
const RING_STEPS = 48;
const EDGE_ON = 0.2; // a plane that is seen at less than this sine cannot be pointed at
const SNAPS = { fine: [0.001, Math.PI / 180], coarse: [0.01, Math.PI / 12] }; // metres and radians; coarse with Shift
const AXIS_STYLES = AXIS_COLOURS.map((colour) => `--axis: rgb(${times(colour, 255)})`);
const UNIT_AXES = [[1, 0, 0], [0, 1, 0], UP];

function svgElement(tag, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const snapped = (value, step) => step * Math.round(value / step);
const signed = (value) => `${value < 0 ? "−" : "+"}${fixed(Math.abs(value), 0)}`;
const meetPlane = ({ start, way }, point, normal) => plus(start, way, dot(minus(point, start), normal) / dot(way, normal));

class Gizmo {
  #node = byId("gizmo");
  #caption = svgElement("text");
  #camera;
  #handles;
  #rest; // {pose, frame} while it is not dragged
  #drag; // {handle, from, frame, pose, text, follow}
  onGrab = () => {};
  onMove = (pose) => {};
  onRelease = () => {};

  constructor(camera) {
    this.#camera = camera;
    const handle = (kind, axis) => {
      const attributes = { class: kind, style: AXIS_STYLES[axis] ?? "--axis: #fff", "data-handle": `${kind} ${"xyz"[axis] ?? ""}`.trim() };
      const made = { kind, axis, node: svgElement("g", attributes, svgElement("path", { class: "drawn" }), svgElement("path", { class: "grip" })) };
      made.node.onpointerdown = (event) => event.button || this.#grab(made, event);
      return made;
    };
    this.#handles = [...["ring", "plane", "arrow"].flatMap((kind) => [0, 1, 2].map((axis) => handle(kind, axis))), handle("free")];
    this.#node.append(...this.#handles.map(({ node }) => node), this.#caption);
    this.#node.onpointermove = (event) => this.#drag && this.#move(event);
    this.#node.onlostpointercapture = () => this.#release();
    this.#node.addEventListener("wheel", (event) => (event.preventDefault(), byId("scene").firstChild.dispatchEvent(new WheelEvent("wheel", event))));
  }

  get isDragged() { return Boolean(this.#drag); }
  get pose() { return this.#drag?.pose; }

  // At the tool's `pose`, with its handles along the axes of `frame`. Without a pose it is hidden.
  show(pose, frame) {
    this.#rest = pose && { pose, frame };
    this.#draw();
  }

  // Puts the tool back where the drag began.
  cancel() {
    this.onMove(this.#drag.from);
    this.#release();
  }

  #grab(handle, event) {
    event.preventDefault();
    this.#node.setPointerCapture(event.pointerId);
    this.onGrab();
    const { pose, frame } = this.#rest, axes = UNIT_AXES.map((axis) => rotate(frame, axis));
    const follow = handle.kind === "ring" ? this.#turning(pose, axes[handle.axis], handle, event) : this.#shifting(pose, axes, handle, event);
    this.#drag = { handle, from: pose, frame, pose, text: "", follow };
    this.#draw();
  }

  #move(event) {
    const moved = this.#drag.follow(event, SNAPS[event.shiftKey ? "coarse" : "fine"]);
    if (!moved || String(moved.pose) === String(this.#drag.pose)) return;
    Object.assign(this.#drag, moved);
    this.#draw();
    this.onMove(moved.pose);
  }

  #release() {
    if (!this.#drag) return;
    this.#drag = undefined;
    this.#draw();
    this.onRelease();
  }

  // This and the next give a function from a pointer's event to the {pose, text} that it asks for.
  #shifting(pose, axes, { kind, axis }, grabbed) {
    const sight = unit(minus(this.#camera.eye, pose));
    const normal = kind === "plane" ? axes[axis] : kind === "arrow" ? unit(plus(sight, axes[axis], -dot(sight, axes[axis]))) : sight;
    const free = [0, 1, 2].filter((i) => kind === "free" || (i === axis) === (kind === "arrow"));
    const first = meetPlane(pointerRay(this.#camera, grabbed), pose, normal);
    return (event, [step]) => {
      const ray = pointerRay(this.#camera, event), there = meetPlane(ray, pose, normal);
      const amounts = free.map((i) => snapped(dot(minus(there, first), axes[i]), step));
      if (!(dot(minus(there, ray.start), ray.way) > 0 && Math.hypot(...amounts) < 1000)) return undefined; // past the horizon
      const position = free.reduce((sum, i, k) => plus(sum, axes[i], amounts[k]), pose);
      return { pose: [...position, ...pose.slice(3)], text: `${free.map((i, k) => `${"XYZ"[i]} ${signed(1000 * amounts[k])}`).join("  ")} mm` };
    };
  }

  #turning(pose, hinge, { axis }, grabbed) {
    const camera = this.#camera, sight = unit(minus(camera.eye, pose)), isEdgeOn = Math.abs(dot(sight, hinge)) < EDGE_ON;
    const spoke = (event) => minus(meetPlane(pointerRay(camera, event), pose, isEdgeOn ? sight : hinge), pose);
    let last = spoke(grabbed), angle = 0;
    return (event, [, step]) => {
      const now = spoke(event);
      // Seen edge on, the ring is rolled like a wheel.
      angle += isEdgeOn ? dot(minus(now, last), cross(hinge, sight)) / (RING_SHARE * this.#size(pose)) : Math.atan2(dot(cross(last, now), hinge), dot(last, now));
      last = now;
      const amount = snapped(angle, step), rotation = compose(turn(hinge, amount), pose).slice(3);
      return { pose: [...pose.slice(0, 3), ...rotation], text: `R${"XYZ"[axis]} ${signed((180 * amount) / Math.PI)}°` };
    };
  }

  // Of an arrow at that point, in metres.
  #size(point) {
    const camera = this.#camera;
    return (GIZMO_PX * 2 * LENS * dot(minus(camera.eye, point), camera.axes[2])) / byId("scene").clientHeight;
  }

  #draw() {
    const { pose, frame, handle: held, text = "" } = this.#drag ?? this.#rest ?? {}, middle = pose && pixelOf(this.#camera, pose);
    this.#node.style.visibility = middle ? "" : "hidden";
    this.#node.classList.toggle("dragged", Boolean(held));
    if (!middle) return;
    const axes = UNIT_AXES.map((axis) => rotate(frame, axis));
    for (const handle of this.#handles) {
      handle.node.classList.toggle("held", handle === held);
      const outline = this.#outline(handle, pose, axes, middle);
      for (const path of handle.node.children) path.setAttribute("d", outline);
    }
    this.#caption.textContent = text;
    this.#caption.setAttribute("transform", `translate(${middle[0] + 18} ${middle[1] + 30})`);
  }

  // As SVG path data. A handle that points at the camera, or a square seen edge on, has none.
  #outline({ kind, axis }, pose, axes, middle) {
    if (kind === "free") return `M${middle[0] - 6} ${middle[1]}a6 6 0 1 0 12 0a6 6 0 1 0 -12 0`;
    const size = this.#size(pose), sight = unit(minus(this.#camera.eye, pose)), facing = Math.abs(dot(sight, axes[axis]));
    const pixel = (offset) => pixelOf(this.#camera, plus(pose, offset, size)) ?? middle, line = (points) => `M${points.map(([x, y]) => `${x} ${y}`).join("L")}`;
    const [u, v] = [axes[(axis + 1) % 3], axes[(axis + 2) % 3]];
    if (kind === "arrow") {
      const tip = pixel(axes[axis]), along = unit(minus(tip, middle)), neck = plus(tip, along, -11), aside = cross(along, UP);
      return facing > 0.97 ? "" : `${line([plus(middle, along, 14), neck])}${line([tip, plus(neck, aside, 4), plus(neck, aside, -4)])}Z`;
    }
    if (kind === "plane") {
      const corners = [[0.2, 0.2], [0.42, 0.2], [0.42, 0.42], [0.2, 0.42]];
      return facing < EDGE_ON ? "" : `${line(corners.map(([a, b]) => pixel(plus(times(u, a), v, b))))}Z`;
    }
    // Only the nearer half of a ring is drawn, unless it faces the camera.
    const nearest = Math.atan2(dot(sight, v), dot(sight, u)), span = facing > 0.9 ? 2 * Math.PI : 1.1 * Math.PI;
    const angles = Array.from({ length: RING_STEPS + 1 }, (_, step) => nearest + span * (step / RING_STEPS - 0.5));
    return line(angles.map((angle) => pixel(plus(times(u, RING_SHARE * Math.cos(angle)), v, RING_SHARE * Math.sin(angle)))));
  }
}
