// The programs of the renderer, each as a vertex and a fragment shader.

const GLSL_START = "#version 300 es\nprecision highp float;\nprecision highp sampler2DShadow;\n";

const GLSL_PLACING = `
layout(location = 0) in vec3 position;
uniform mat4 projection;
uniform vec3 at;
uniform vec4 turn; // w first
vec3 turned(vec3 v) { vec3 twice = 2.0 * cross(turn.yzw, v); return v + turn.x * twice + cross(turn.yzw, twice); }
`;

const SHADERS = {
  depth: [`${GLSL_PLACING} void main() { gl_Position = projection * vec4(at + turned(position), 1.0); }`, "void main() {}"],

  surface: [`${GLSL_PLACING}
    layout(location = 1) in vec3 normal;
    layout(location = 2) in vec4 paint;
    uniform vec3 colour;
    out vec3 point, facing, albedo;
    void main() {
      point = at + turned(position);
      facing = turned(normal);
      albedo = mix(vec3(0.015), vec3(0.9), pow(mix(colour, paint.rgb, paint.a), vec3(2.2))); // no paint is pure
      gl_Position = projection * vec4(point, 1.0);
    }`, `
    in vec3 point, facing, albedo;
    uniform sampler2DShadow sunMap, skyMap;
    uniform mat4 sunProjection, skyProjection;
    uniform vec3 eye, sun, backdrop;
    uniform vec4 stage; // the centre and the radius of what the maps cover
    uniform vec4 tint; // a colour, and how much of it
    uniform float opacity, gridStep; // only the floor has a grid
    out vec4 pixel;

    // The share of a disc round the point that the light reaches. The disc is lifted off the surface, or it would shade itself.
    float lit(sampler2DShadow map, mat4 projection, vec3 normal, float radius, float towardsLight, int taps) {
      vec3 centre = (projection * vec4(point + normal * radius * stage.w * 1.3, 1.0)).xyz * 0.5 + 0.5;
      if (any(greaterThan(abs(centre - 0.5), vec3(0.5)))) return 1.0;
      float sum = 0.0;
      for (int i = 0; i < taps; i++) {
        float angle = 2.39996 * float(i), away = sqrt((float(i) + 0.5) / float(taps)); // a sunflower's spiral
        sum += textureLod(map, centre + vec3(0.5 * radius * away * vec2(cos(angle), sin(angle)), -towardsLight), 0.0);
      }
      return sum / float(taps);
    }

    float gridLine(float spacing) {
      vec2 cells = point.xy / spacing, width = fwidth(cells), pixels = abs(fract(cells - 0.5) - 0.5) / width;
      return (1.0 - min(min(pixels.x, pixels.y), 1.0)) * (1.0 - smoothstep(0.1, 0.4, max(width.x, width.y)));
    }

    void main() {
      vec3 toEye = normalize(eye - point), normal = normalize(gl_FrontFacing ? facing : -facing);
      float sunlit = lit(sunMap, sunProjection, normal, 0.004, 2e-4, 8);
      // What is far overhead hides less of the sky than what is near.
      float open = mix(lit(skyMap, skyProjection, normal, 0.04, 2e-4, 12), 1.0, 0.8 * (1.0 - lit(skyMap, skyProjection, normal, 0.04, 0.06, 12)));
      float sky = mix(0.2, 0.58, 0.5 + 0.5 * normal.z) * mix(0.5, 1.0, open);
      float direct = 0.6 * max(dot(normal, sun), 0.0) * sunlit, fill = 0.24 * max(dot(normal, toEye), 0.0);
      vec3 base = mix(albedo, pow(tint.rgb, vec3(2.2)), tint.a);
      vec3 light = base * (sky * vec3(0.96, 0.99, 1.05) + direct * vec3(1.04, 1.0, 0.94) + fill);
      float line = max(0.1 * gridLine(max(gridStep, 1e-3)), 0.2 * gridLine(5.0 * max(gridStep, 1e-3)));
      if (gridStep > 0.0) {
        float far = smoothstep(0.9, 2.2, distance(point.xy, stage.xy) / stage.w);
        pixel = vec4(mix(pow(light * (1.0 - 1.5 * line), vec3(1.0 / 2.2)), backdrop, far), 1.0);
        return;
      }
      float gloss = 0.22 * pow(max(dot(normal, normalize(sun + toEye)), 0.0), 40.0) * sunlit;
      float sheen = 0.1 * pow(1.0 - abs(dot(normal, toEye)), 4.0) * open;
      pixel = vec4(pow(light + gloss + sheen, vec3(1.0 / 2.2)), opacity);
    }`],

  // Each segment is one instance of a quad, which is widened on the screen.
  line: [`
    layout(location = 0) in vec3 start;
    layout(location = 1) in vec3 end;
    layout(location = 2) in vec4 paint;
    layout(location = 3) in float width;
    uniform mat4 projection;
    uniform vec2 screen; // in CSS pixels
    out vec4 colour;
    void main() {
      vec4 a = projection * vec4(start, 1.0), b = projection * vec4(end, 1.0);
      float insideA = a.z + a.w, insideB = b.z + b.w; // of the near plane
      vec4 cut = mix(a, b, insideA / (insideA - insideB));
      if (insideA < 0.0 && insideB > 0.0) a = cut;
      if (insideB < 0.0 && insideA > 0.0) b = cut;
      vec2 along = normalize((b.xy / b.w - a.xy / a.w) * screen + 1e-9);
      gl_Position = gl_VertexID < 2 ? a : b;
      gl_Position.xy += vec2(-along.y, along.x) * (gl_VertexID % 2 == 0 ? width : -width) / screen * gl_Position.w;
      colour = paint;
    }`, "in vec4 colour; out vec4 pixel; void main() { pixel = colour; }"],
};
