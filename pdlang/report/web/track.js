// The record of one arm, read at any time.

const MOST_PATH_POINTS = 3000;

function extremes(low, high) {
  let [least, most] = [Infinity, -Infinity];
  for (let i = 0; i < low.length; i++) [least, most] = [Math.min(least, low[i]), Math.max(most, high[i])];
  return [least, most];
}

class Track {
  #paths = new Map();

  constructor(arm, run) {
    this.arm = arm;
    this.times = arm.ticks.map((tick) => run.start + tick * run.tick);
    const coarse = [...arm.ticks.keys()].filter((i) => arm.ticks[i + 1] - arm.ticks[i] > run.frameTicks);
    // Frames from the first of these to the second are too far apart to be joined.
    this.thinned = coarse.length ? [coarse[0], coarse.at(-1) + 1] : null;
    this.topSpeed = extremes(arm.series.tool.low[0], arm.series.tool.high[0])[1];
  }

  at(time) {
    const { arm } = this, { i, next, share, isThinned } = this.#locate(time);
    // The base and the tool jump when they change, so only what follows them is interpolated.
    const stance = Array.from(arm.stances[i], (value, k) => value + (arm.stances[next][k] - value) * (k < TOOL_POSITION ? 0 : share));
    return { arm, stance, time: isThinned ? this.times[i] : time, isClosed: arm.closed[i] > 0, line: arm.lines[i], isThinned, path: this.#path(i) };
  }

  value(name, column, time) {
    const values = this.arm.series[name].value[column], { i, next, share } = this.#locate(time);
    return values[i] + (values[next] - values[i]) * share;
  }

  // When the arm next comes to a line, going round at the end.
  nextVisit(line, after) {
    const { lines } = this.arm, visits = [...lines.keys()].filter((i) => lines[i] === line && lines[i - 1] !== line);
    return this.times[visits.find((i) => this.times[i] > after + 1e-6) ?? visits[0]];
  }

  #locate(time) {
    const { times, thinned } = this, i = indexAt(times, time + 1e-9), next = Math.min(i + 1, times.length - 1);
    const isThinned = thinned !== null && i >= thinned[0] && i < thinned[1];
    const share = isThinned || times[next] === times[i] ? 0 : clamp((time - times[i]) / (times[next] - times[i]), 0, 1);
    return { i, next, share, isThinned };
  }

  // The detailed stretch nearest to a frame: all of a run that was not thinned.
  #path(i) {
    const count = this.times.length, [from, to] = this.thinned ?? [count - 1, count];
    const [first, end] = i < (from + to) / 2 || !this.thinned ? [0, from + 1] : [to, count];
    if (!this.#paths.has(first)) this.#paths.set(first, this.#outline(first, end));
    return this.#paths.get(first);
  }

  // A cycle goes over the same places again and again, which are drawn once.
  #outline(first, end) {
    const { stances, series, length } = this.arm, speeds = series.tool.high[0], path = [];
    for (let grain = length / 2000; !path.length || path.length > MOST_PATH_POINTS; grain *= 1.5) {
      const drawn = new Set(), key = (point) => String(point.slice(0, 3).map((metres) => Math.round(metres / grain)));
      let previous, previousKey;
      path.length = 0;
      for (let i = first; i < end; i++) {
        const point = [...stances[i].subarray(TOOL_POSITION, JOINT_VALUES), speeds[i] ?? 0], pointKey = key(point);
        if (pointKey === previousKey) continue;
        if (!drawn.has(`${previousKey} ${pointKey}`)) {
          if (previous && path.at(-1) !== previous) path.push(null, previous);
          path.push(point);
        }
        drawn.add(`${previousKey} ${pointKey}`);
        [previous, previousKey] = [point, pointKey];
      }
    }
    return path;
  }
}
