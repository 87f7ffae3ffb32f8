// Draws rigid models and lines with WebGL2, over a floor, lit by a sun and a sky that both cast shadows.

const BACKDROP = rgb("#eef1f5");
const FLOOR_COLOUR = rgb("#dadee4");
const LINE_FLOATS = 11; // both ends, the colour with its opacity, and the width in pixels
const CASTS_SHADOW = 0.6; // the least opacity that does
const NO_TINT = [0, 0, 0, 0];

const segment = (from, to, colour, opacity, width) => [from[0], from[1], from[2], to[0], to[1], to[2], ...colour, opacity, width];

class Renderer {
  #gl;
  #programs = {};
  #program; // in use
  #arrays = new Map(); // on the graphics card, by model
  #maps;
  #lines;
  #floor = {};

  constructor(gl) {
    this.#gl = gl;
    for (const [name, sources] of Object.entries(SHADERS)) this.#programs[name] = this.#link(sources);
    this.#maps = { sun: this.#depthMap(2048, 0), sky: this.#depthMap(192, 1) }; // a coarse map gives soft shade
    this.#lines = this.#vertexArray([3, 3, 4, 1], 1);
  }

  // A body is {model, pose, colour, opacity}, and may have a `tint`. One that `showsThrough` is seen behind others too.
  // `lines` is a list of segments. `stage` is {centre, radius, floor, gridStep, heading}, where heading is the sun's.
  draw(camera, stage, bodies, lines) {
    const gl = this.#gl, { centre, radius } = stage, sun = towards(stage.heading, 0.95);
    const lights = { sun: parallelProjection(centre, radius, sun), sky: parallelProjection(centre, radius, UP) };
    gl.enable(gl.DEPTH_TEST);
    gl.depthMask(true);
    for (const [name, { framebuffer, size }] of Object.entries(this.#maps)) {
      this.#begin(framebuffer, size, size);
      this.#use("depth", { projection: lights[name] });
      for (const body of bodies) if (body.opacity >= CASTS_SHADOW) this.#drawBody(body);
    }

    this.#begin(null, gl.drawingBufferWidth, gl.drawingBufferHeight);
    const { eye, projection } = camera, surface = { projection, eye, sun, backdrop: BACKDROP, stage: [...centre, radius] };
    this.#use("surface", { ...surface, sunProjection: lights.sun, skyProjection: lights.sky, sunMap: 0, skyMap: 1, gridStep: 0 });
    for (const body of bodies) if (body.opacity >= 1) this.#drawBody(body);
    if (eye[2] > stage.floor) this.#drawFloor(stage);

    gl.enable(gl.BLEND);
    gl.blendFunc(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA);
    gl.depthMask(false);
    this.#drawLines(lines, { projection, screen: [gl.canvas.clientWidth, gl.canvas.clientHeight] });
    this.#use("surface", { gridStep: 0 });
    const depth = ({ model, pose }) => distance(eye, transform(pose, model.bounds.centre));
    const glass = bodies.filter(({ opacity }) => opacity > 0 && opacity < 1).map((body) => [depth(body), body]);
    for (const [, body] of glass.sort(([a], [b]) => b - a)) this.#drawBody(body);
    this.#drawHidden(bodies.filter(({ showsThrough }) => showsThrough));
    gl.disable(gl.BLEND);
    this.#forgetUnused();
  }

  #begin(framebuffer, width, height) {
    const gl = this.#gl;
    gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
    gl.viewport(0, 0, width, height);
    gl.clearColor(...BACKDROP, 1);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
  }

  #drawBody({ model, pose, colour, opacity, tint = NO_TINT }) {
    const gl = this.#gl;
    if (!this.#arrays.has(model)) {
      this.#arrays.set(model, this.#vertexArray([3, 3, 4], 0));
      gl.bufferData(gl.ARRAY_BUFFER, model.vertices, gl.STATIC_DRAW);
    }
    gl.bindVertexArray(Object.assign(this.#arrays.get(model), { isUsed: true }).array);
    this.#set({ at: pose.slice(0, 3), turn: pose.slice(3, 7), colour, opacity, tint });
    gl.drawArrays(gl.TRIANGLES, 0, model.count);
  }

  // The smallest comes last, so that it stays in sight.
  #drawHidden(bodies) {
    const gl = this.#gl;
    for (const body of bodies.sort((a, b) => b.model.bounds.radius - a.model.bounds.radius)) {
      gl.depthFunc(gl.GREATER);
      this.#drawBody({ ...body, opacity: 0.22 });
      gl.depthFunc(gl.EQUAL);
      this.#drawBody(body);
    }
    gl.depthFunc(gl.LESS);
  }

  // It lies a little low, so that a plate on it does not flicker.
  #drawFloor({ centre: [x, y], radius, floor, gridStep }) {
    if (this.#floor.radius !== radius) this.#floor = { radius, model: floorModel(2.5 * radius) };
    this.#set({ gridStep });
    this.#drawBody({ model: this.#floor.model, pose: shift([x, y, floor - radius / 4000]), colour: FLOOR_COLOUR, opacity: 1 });
  }

  #drawLines(lines, uniforms) {
    const gl = this.#gl, numbers = new Float32Array(lines.length * LINE_FLOATS);
    lines.forEach((line, i) => numbers.set(line, i * LINE_FLOATS));
    this.#use("line", uniforms);
    gl.bindVertexArray(this.#lines.array);
    gl.bindBuffer(gl.ARRAY_BUFFER, this.#lines.buffer);
    gl.bufferData(gl.ARRAY_BUFFER, numbers, gl.DYNAMIC_DRAW);
    gl.drawArraysInstanced(gl.TRIANGLE_STRIP, 0, 4, lines.length);
  }

  #forgetUnused() {
    for (const [model, held] of this.#arrays) {
      if (!held.isUsed) this.#gl.deleteBuffer(held.buffer), this.#gl.deleteVertexArray(held.array), this.#arrays.delete(model);
      held.isUsed = false;
    }
  }

  #use(name, uniforms) {
    this.#program = this.#programs[name];
    this.#gl.useProgram(this.#program.program);
    this.#set(uniforms);
  }

  // Those that the program does not have are passed over.
  #set(uniforms) {
    for (const name in uniforms) this.#program.setters[name]?.(uniforms[name]);
  }

  #link(sources) {
    const gl = this.#gl, program = gl.createProgram(), setters = {};
    [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER].forEach((kind, i) => {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, GLSL_START + sources[i]);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    });
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw new Error(gl.getProgramInfoLog(program));
    const calls = { [gl.FLOAT]: "uniform1f", [gl.FLOAT_VEC2]: "uniform2fv", [gl.FLOAT_VEC3]: "uniform3fv", [gl.FLOAT_VEC4]: "uniform4fv", [gl.SAMPLER_2D_SHADOW]: "uniform1i" };
    for (let i = 0; i < gl.getProgramParameter(program, gl.ACTIVE_UNIFORMS); i++) {
      const { name, type } = gl.getActiveUniform(program, i), location = gl.getUniformLocation(program, name);
      setters[name] = type === gl.FLOAT_MAT4 ? (value) => gl.uniformMatrix4fv(location, true, value) : (value) => gl[calls[type]](location, value);
    }
    return { program, setters };
  }

  // `sizes` has the number of floats in each attribute. With a divisor of 1, they are those of an instance.
  #vertexArray(sizes, divisor) {
    const gl = this.#gl, array = gl.createVertexArray(), buffer = gl.createBuffer(), stride = sizes.reduce((a, b) => a + b);
    gl.bindVertexArray(array);
    gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
    let offset = 0;
    sizes.forEach((size, location) => {
      gl.enableVertexAttribArray(location);
      gl.vertexAttribPointer(location, size, gl.FLOAT, false, 4 * stride, 4 * offset);
      gl.vertexAttribDivisor(location, divisor);
      offset += size;
    });
    return { array, buffer };
  }

  #depthMap(size, textureUnit) {
    const gl = this.#gl, texture = gl.createTexture(), framebuffer = gl.createFramebuffer();
    gl.activeTexture(gl.TEXTURE0 + textureUnit);
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.texStorage2D(gl.TEXTURE_2D, 1, gl.DEPTH_COMPONENT16, size, size);
    for (const filter of [gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER]) gl.texParameteri(gl.TEXTURE_2D, filter, gl.LINEAR);
    for (const wrap of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T]) gl.texParameteri(gl.TEXTURE_2D, wrap, gl.CLAMP_TO_EDGE);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_COMPARE_MODE, gl.COMPARE_REF_TO_TEXTURE);
    gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.DEPTH_ATTACHMENT, gl.TEXTURE_2D, texture, 0);
    return { framebuffer, size };
  }
}

function floorModel(half) {
  const corners = [[-1, -1], [1, -1], [1, 1], [-1, -1], [1, 1], [-1, 1]];
  return { count: 6, vertices: new Float32Array(corners.flatMap(([x, y]) => [x * half, y * half, 0, ...UP, 0, 0, 0, 0])) };
}

// The matrix, by rows, with which a distant light sees a sphere. It sees as far again in front of it, and twice behind.
function parallelProjection(centre, radius, toLight) {
  const right = unit(cross([0, 1, 0], toLight)), row = (axis, reach) => [...times(axis, 1 / reach), -dot(axis, centre) / reach];
  return [...row(right, radius), ...row(cross(toLight, right), radius), ...row(toLight, -3 * radius), 0, 0, 0, 1];
}
