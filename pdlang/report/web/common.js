// Small things that both pages use. Text reaches the document only as text nodes.

const byId = (id) => document.getElementById(id);

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const fixed = (value, digits) => (Number.isFinite(value) ? (+value.toFixed(digits) + 0).toFixed(digits) : "–");
const rounded = (value) => (Number.isFinite(value) ? String(+value.toPrecision(Math.abs(value) < 1e4 ? 4 : 7)) : "–");
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const withUnit = (text, unit) => text + (unit.startsWith("°") ? "" : " ") + unit;

// Plotly reads a few HTML tags in its labels.
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function duration(seconds) {
  if (seconds < 600) return `${fixed(seconds, 3)} s`;
  const whole = Math.round(seconds), minutes = Math.floor(whole / 60);
  return minutes < 60 ? `${minutes} min ${whole % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

// The last index whose value is at most `value`, or 0.
function indexAt(sorted, value) {
  let low = 0, high = sorted.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (sorted[middle] <= value) low = middle;
    else high = middle - 1;
  }
  return low;
}

// Undoes packing.py, in place. A table becomes a list of its rows.
async function unpack(data) {
  if (data === null || typeof data !== "object") return data;
  if (typeof data.packed !== "string") {
    for (const key of Object.keys(data)) data[key] = await unpack(data[key]);
    return data;
  }
  const text = atob(data.packed), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const content = new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
  if (!data.as) return content.text();
  const values = new { float32: Float32Array, float64: Float64Array, uint16: Uint16Array, int32: Int32Array }[data.as](await content.arrayBuffer());
  const [rows, width] = data.shape;
  if (width === undefined) return values;
  return Array.from({ length: rows }, (_, row) => values.subarray(row * width, (row + 1) * width));
}

const poseText = (pose) => pose.map((value, i) => `${"XYZAER"[i]} ${fixed(value, 1)}`).join("  ");

function showStatus(status) {
  Object.assign(byId("status"), { textContent: status, className: `chip ${status}` });
}
