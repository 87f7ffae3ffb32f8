// The 3D picture: arms, their tool paths, points and frames, over a floor.

const MATERIALS = { body: "#e8402f", dark: "#596273", steel: "#d9dee7", x: "#ff6b6b", y: "#51d88a", z: "#5aa2ff" };
const SPEED_COLOURS = [[0, "#5b6cff"], [0.35, "#22c7e6"], [0.7, "#7be36b"], [1, "#ffe74a"]];
const EYES = { Corner: [0.9, -1.08, 0.58], Front: [1.5, 0, 0.001], Side: [0, -1.5, 0.001], Top: [0, -0.001, 1.5] };
const MOST_LABELS = 30;
// Drawing at twice the size smooths the edges, but is too slow where the processor stands in for a graphics card.
const PIXEL_RATIO = /swiftshader|llvmpipe|basic render/i.test(rendererName()) ? devicePixelRatio : 2;

function rendererName() {
  const gl = element("canvas").getContext("webgl"), info = gl?.getExtension("WEBGL_debug_renderer_info");
  return info ? gl.getParameter(info.UNMASKED_RENDERER_WEBGL) : "";
}

const columns = (points) => ({ x: points.map((p) => p?.[0]), y: points.map((p) => p?.[1]), z: points.map((p) => p?.[2]) });
const newMeshes = () => Object.fromEntries(Object.keys(MATERIALS).map((name) => [name, new Mesh()]));

class Scene {
  #low = [Infinity, Infinity, Infinity];
  #high = [-Infinity, -Infinity, -Infinity];
  #lowest = 0;
  #heading = 0;
  #camera;
  #isWired = false;
  #last;
  landmarks = [];
  topSpeed = 1;

  constructor(node) {
    this.node = node;
    const button = (name) => element("button", { onclick: () => (this.#look(name), this.#redraw()) }, name);
    byId("eyes").append(...Object.keys(EYES).map(button));
    byId("ramp").style.background = `linear-gradient(to right, ${SPEED_COLOURS.map(([at, c]) => `${c} ${at * 100}%`)})`;
    new ResizeObserver(() => this.#redraw()).observe(node.parentElement);
  }

  // The picture never shrinks, so it does not pump as the arm moves.
  include(point, margin) {
    this.#lowest = Math.min(this.#lowest, point[2]);
    for (const i of [0, 1, 2]) {
      if (point[i] - margin / 4 < this.#low[i]) this.#low[i] = point[i] - margin;
      if (point[i] + margin / 4 > this.#high[i]) this.#high[i] = point[i] + margin;
    }
  }

  includeStance(arm, stance, margin) {
    const { tool, parts } = readStance(arm, stance);
    for (const point of [tool.at, ...parts.flatMap(({ line }) => line)]) this.include(point, margin);
  }

  // `figures` are {arm, stance, isClosed}. `path` has [x, y, z, speed] for each point, and null for a gap.
  draw(figures, path) {
    this.#last = [figures, path];
    if (!this.#camera) this.#face(figures[0].stance);
    const size = Math.max(...figures.map(({ arm }) => arm.length)), meshes = newMeshes();
    for (const { arm, stance, isClosed } of figures) drawRobot(meshes, arm, stance, isClosed);
    for (const mark of this.landmarks) {
      this.include(mark.pose, 0.1 * size);
      if (mark.kind === "frame") drawAxes(meshes, frameOf(mark.pose), 0.11 * size);
    }
    const floor = this.#lowest > -0.02 * size ? 0 : this.#low[2]; // the world's, unless something goes below that
    const grid = this.#grid(floor, size);
    const traces = [grid.trace, ...this.#solids(meshes, floor + 0.002 * size), this.#path(path), ...this.#marks(floor)];
    Plotly.react(this.node, traces, this.#layout(grid, floor, size), { displayModeBar: false, plotGlPixelRatio: PIXEL_RATIO });
    byId("top-speed").textContent = `${rounded(+this.topSpeed.toPrecision(3))} m/s`;
    byId("grid-step").textContent = `grid ${rounded(grid.step * 1000)} mm`;
    if (this.#isWired) return;
    this.#isWired = true;
    // Plotly keeps the camera only when a drag ends, so each new frame would snatch it back.
    const follow = (change) => (this.#camera = change["scene.camera"] ?? this.#camera);
    this.node.on("plotly_relayouting", follow).on("plotly_relayout", follow);
  }

  #redraw() {
    if (this.#last) this.draw(...this.#last);
  }

  // The corner view looks at the side on which the arm works.
  #face([baseX, baseY]) {
    this.#heading = Math.atan2(this.#low[1] + this.#high[1] - 2 * baseY, this.#low[0] + this.#high[0] - 2 * baseX);
    this.#look("Corner");
  }

  #look(name) {
    const [ahead, aside, z] = EYES[name], turn = name === "Corner" ? this.#heading : 0;
    const [x, y] = [ahead * Math.cos(turn) - aside * Math.sin(turn), ahead * Math.sin(turn) + aside * Math.cos(turn)];
    this.#camera = { eye: { x, y, z }, center: { x: 0, y: 0, z: name === "Corner" ? -0.08 : 0 }, up: { x: 0, y: 0, z: 1 } };
  }

  #grid(floor, size) {
    const span = Math.max(this.#high[0] - this.#low[0], this.#high[1] - this.#low[1], size);
    const decade = 10 ** Math.floor(Math.log10(span / 10)), step = decade * [1, 2, 5, 10].find((n) => n * decade >= span / 10);
    const [xs, ys] = [0, 1].map((i) => [Math.floor(this.#low[i] / step), Math.ceil(this.#high[i] / step)]);
    const points = [], at = (x, y) => [x * step, y * step, floor];
    for (let x = xs[0]; x <= xs[1]; x++) points.push(at(x, ys[0]), at(x, ys[1]), null);
    for (let y = ys[0]; y <= ys[1]; y++) points.push(at(xs[0], y), at(xs[1], y), null);
    const trace = { type: "scatter3d", mode: "lines", hoverinfo: "skip", ...columns(points), line: { color: "#465166", width: 1.5 } };
    return { trace, step, ranges: [xs, ys].map(([low, high]) => [(low - 0.1) * step, (high + 0.1) * step]) };
  }

  #solids(meshes, shadowHeight) {
    const common = { type: "mesh3d", hoverinfo: "skip" };
    const exact = { vertexnormalsepsilon: 0, facenormalsepsilon: 0 }; // by default small triangles get no shading
    const lighting = { ambient: 0.5, diffuse: 0.75, specular: 0.3, roughness: 0.45, fresnel: 0.1, ...exact };
    const solid = (name) => ({ ...common, ...meshes[name], color: MATERIALS[name], lighting, lightposition: { x: 2e4, y: 6e4, z: 1e5 } });
    const shadow = { ...common, ...meshes.body, z: meshes.body.z.map(() => shadowHeight), color: "#1b212d" };
    return [...Object.keys(meshes).map(solid), { ...shadow, lighting: { ambient: 1, diffuse: 0, specular: 0 } }];
  }

  #path(path) {
    const line = { width: 5, color: path.map((p) => p?.[3] ?? 0), colorscale: SPEED_COLOURS, cmin: 0, cmax: this.topSpeed };
    return { type: "scatter3d", mode: "lines", hoverinfo: "skip", name: "path", ...columns(path), line };
  }

  #marks(floor) {
    const points = this.landmarks.filter((mark) => mark.kind === "point"), poses = points.map((mark) => mark.pose);
    const drops = poses.slice(0, MOST_LABELS).flatMap((pose) => [pose, [pose[0], pose[1], floor], null]);
    const where = (pose) => poseText(pose.slice(0, 3).map((metres) => metres * 1000));
    const text = points.map((mark) => `${plain(mark.name)}<br>${where(mark.pose)}`);
    return [
      { type: "scatter3d", mode: "lines", hoverinfo: "skip", ...columns(drops), line: { color: "#77839a", width: 1.5 } },
      { type: "scatter3d", mode: "markers", hoverinfo: "text", text, ...columns(poses), marker: { size: 3.5, color: "#ffffff" } },
    ];
  }

  #layout(grid, floor, size) {
    const ranges = [...grid.ranges, [Math.min(floor - 0.08 * size, this.#low[2]), Math.max(this.#high[2], floor + 0.1 * size)]];
    const { clientWidth: width, clientHeight: height } = this.node.parentElement;
    const spans = ranges.map(([low, high]) => high - low);
    const scale = (1.75 * Math.min(1, width / height / 1.3)) / Math.hypot(spans[0], spans[1], 1.5 * spans[2]);
    const scene = { camera: this.#camera, dragmode: "turntable", aspectmode: "manual", aspectratio: {} };
    [..."xyz"].forEach((axis, i) => {
      scene[`${axis}axis`] = { visible: false, showspikes: false, range: ranges[i] };
      scene.aspectratio[axis] = spans[i] * scale;
    });
    const frames = this.landmarks.filter((mark) => mark.kind === "frame");
    const labelled = this.landmarks.length > MOST_LABELS ? frames : this.landmarks;
    scene.annotations = labelled.map(({ kind, name, pose: [x, y, z] }) => ({
      x, y, z, text: plain(name), showarrow: false, xanchor: "left", yanchor: "top", xshift: 5, yshift: -2,
      font: { color: kind === "frame" ? "#9fb6df" : "#ffffff", size: 12 }, bgcolor: "rgba(28,34,46,0.6)",
    }));
    return { width, height, scene, showlegend: false, paper_bgcolor: "rgba(0,0,0,0)", margin: { l: 0, r: 0, t: 0, b: 0 } };
  }
}
