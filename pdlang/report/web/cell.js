// The bodies of a cell, each in its place: the links of the arms, and the things. figure.py and things.py give the data.

const BASE = 0, TOOL = 7, TOOL_POSITION = 14, JOINT_VALUES = 17; // where each starts in a stance
const IN_BASE = -1, IN_WORLD = -2; // in place of a parent joint
const LINK_COLOUR = rgb("#d5d9de");
const REGIONS = ["zone", "watched zone", "source", "sink", "sensor"]; // the kinds of things that are no matter

const poseAt = (numbers, start) => Array.from(numbers.slice(start, start + 7));

// Every frame of an arm in the world, by its name; and its tool centre point as `tool`.
function armFrames(arm, stance) {
  const joints = { [IN_WORLD]: ORIGIN, [IN_BASE]: poseAt(stance, BASE) };
  arm.tree.forEach(({ parent, origin, axis, slides }, i) => {
    const value = stance[JOINT_VALUES + i];
    joints[i] = compose(joints[parent], origin, slides ? shift(times(axis, value)) : turn(axis, value));
  });
  const frames = new Map(arm.frames.map(({ name, joint, pose }) => [name, compose(joints[joint], pose)]));
  return { frames, joints, tool: compose(frames.get("flange"), poseAt(stance, TOOL)) };
}

// A row of the table of placements. `on` numbers a thing, or is -1 for the world; below that it counts the arms' frames.
function readPlacement(row) {
  const [time, thing, on, isGone, spin] = row;
  return { time, thing, on, isGone, spin, velocity: row.slice(5, 8), pose: poseAt(row, 8), hinge: poseAt(row, 15) };
}

function placedAt({ time: since, pose, velocity, spin, hinge }, time) {
  const elapsed = Math.max(time - since, 0);
  return spin ? compose(hinge, turn(UP, spin * elapsed), inverse(hinge), pose) : compose(shift(times(velocity, elapsed)), pose);
}

class Cell {
  #standIns = new Map();

  constructor(shapes) {
    this.models = shapes.map((shape) => new Model(shape));
  }

  // A figure is {arm, stance, isClosed}. `placed` is {things, armFrames, placements}, with the placements in force.
  at(time, figures, placed) {
    const posed = figures.map(({ arm, stance }) => armFrames(arm, stance));
    const links = figures.flatMap(({ arm, stance, isClosed }, i) => {
      const link = (name, kind, model, pose) => ({ name, kind, model, pose, colour: LINK_COLOUR, opacity: 1 });
      const own = arm.parts.map(({ name, kind, shape, joint, pose }) =>
        link(i ? `arm${i + 1}.${name}` : name, kind, this.models[shape], compose(posed[i].joints[joint], pose)));
      const gripper = !placed.things.length && this.#standIn(poseAt(stance, TOOL), arm.length, isClosed);
      return gripper ? [...own, link("tool", "link", gripper, posed[i].frames.get("flange"))] : own;
    });
    return { bodies: [...links, ...this.#things(time, posed, placed)], arms: posed };
  }

  #things(time, posed, { things, armFrames: carriers, placements }) {
    const byThing = new Map(placements.map((placement) => [placement.thing, placement])), poses = new Map([[-1, ORIGIN]]);
    carriers.forEach(([arm, name], i) => poses.set(-2 - i, posed[arm].frames.get(name)));
    const poseOf = (thing) => {
      const placement = byThing.get(thing);
      if (poses.has(thing) || !placement || placement.isGone) return poses.get(thing);
      poses.set(thing, undefined);
      const carrier = poseOf(placement.on);
      return poses.set(thing, carrier && compose(carrier, placedAt(placement, time))).get(thing);
    };
    return placements.filter(({ thing }) => poseOf(thing)).map(({ thing }) => {
      const { name, kind, shape, colour, opacity } = things[thing];
      return { name, kind, model: this.models[shape], pose: poseOf(thing), colour: rgb(colour), opacity };
    });
  }

  // For a cell without things: two fingers that reach from the flange to the tool centre point.
  #standIn(tool, armLength, isClosed) {
    const key = `${tool.map((number) => number.toFixed(4))} ${isClosed}`, length = Math.hypot(...tool.slice(0, 3));
    if (length < 0.02 * armLength) return null;
    if (!this.#standIns.has(key)) {
      const size = Math.min(0.02 * armLength, length / 3), way = unit(tool), finger = Math.min(2 * size, 0.4 * length);
      const along = turn(way[0] || way[1] ? unit(cross(UP, way)) : [1, 0, 0], Math.acos(way[2]));
      const piece = (shape, x, z, colour) => ({ ...shape, pose: compose(along, shift([x, 0, z])), colour });
      const stem = length - finger - 0.9 * size, gap = (isClosed ? 0.3 : 0.95) * size;
      if (this.#standIns.size > 16) this.#standIns.clear();
      this.#standIns.set(key, new Model({ bevel: 0.003, pieces: [
        piece({ cylinder: [0.65 * size, stem] }, 0, stem / 2, "#aab1b9"),
        piece({ box: [2.5 * size, 1.4 * size, 0.9 * size] }, 0, stem + 0.45 * size, "#33373d"),
        ...[-gap, gap].map((x) => piece({ box: [0.35 * size, 0.7 * size, finger] }, x, length - finger / 2, "#aab1b9")),
      ] }));
    }
    return this.#standIns.get(key);
  }
}

// The things over a whole run.
class Timeline {
  #byThing = new Map();

  constructor({ things, armFrames, placements, unknown }) {
    Object.assign(this, { things, armFrames, unknown });
    for (const placement of placements.map(readPlacement)) {
      if (!this.#byThing.has(placement.thing)) this.#byThing.set(placement.thing, { times: [], placements: [] });
      this.#byThing.get(placement.thing).times.push(placement.time);
      this.#byThing.get(placement.thing).placements.push(placement);
    }
  }

  at(time) {
    const begun = [...this.#byThing.values()].filter(({ times }) => times[0] <= time + 1e-9);
    const placements = begun.map(({ times, placements }) => placements[indexAt(times, time + 1e-9)]);
    return { things: this.things, armFrames: this.armFrames, placements };
  }
}
