// The record of one arm, read at any time.

const MOST_PATH_POINTS = 3000;

function extremes(low, high) {
  let [least, most] = [Infinity, -Infinity];
  for (let i = 0; i < low.length; i++) [least, most] = [Math.min(least, low[i]), Math.max(most, high[i])];
  return [least, most];
}

class Track {
  #paths = new Map();
  #travelled;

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
    return { arm, stance, time: isThinned ? this.times[i] : time, isClosed: arm.closed[i] > 0, line: arm.lines[i], chain: arm.chains[i], isThinned, path: this.#path(time) };
  }

  value(name, column, time) {
    const values = this.arm.series[name].value[column], { i, next, share } = this.#locate(time);
    return values[i] + (values[next] - values[i]) * share;
  }

  toolAt(time) {
    const { i, next, share } = this.#locate(time), [from, to] = [i, next].map((frame) => this.#tool(frame));
    return plus(from, minus(to, from), share);
  }

  // How far the tool goes in some stretches of time, each [from, to].
  travel(stretches) {
    let sum = 0;
    this.#travelled ??= this.times.map((_, i) => (sum += i && distance(this.#tool(i - 1), this.#tool(i))));
    return stretches.reduce((total, [from, to]) => total + this.#travelled[indexAt(this.times, to)] - this.#travelled[indexAt(this.times, from)], 0);
  }

  // When the arm next comes to where `isThere(line, chain)`, going round at the end.
  nextVisit(isThere, after) {
    const { lines, chains } = this.arm, there = Array.from(lines, (line, i) => isThere(line, chains[i]));
    const visits = [...there.keys()].filter((i) => there[i] && !there[i - 1]);
    return this.times[visits.find((i) => this.times[i] > after + 1e-6) ?? visits[0]];
  }

  // The nearest stretch of time that is kept in detail: all of a run that was not thinned.
  detailedAround(time) {
    const { times, thinned } = this;
    if (!thinned) return [times[0], times.at(-1)];
    return indexAt(times, time + 1e-9) < (thinned[0] + thinned[1]) / 2 ? [times[0], times[thinned[0]]] : [times[thinned[1]], times.at(-1)];
  }

  // The tool's path in some stretches of time. A cycle goes over the same places again and again, which are drawn once.
  outline(stretches) {
    const pieces = stretches.map((stretch) => this.#points(...stretch)), path = [];
    for (let grain = this.arm.length / 2000, isFirst = true; isFirst || path.length > MOST_PATH_POINTS; grain *= 1.5, isFirst = false) {
      const drawn = new Set(), key = (point) => String(point.slice(0, 3).map((metres) => Math.round(metres / grain)));
      path.length = 0;
      for (const [first, ...others] of pieces) {
        let [previous, previousKey] = [first, key(first)];
        for (const point of others) {
          const pointKey = key(point), step = `${previousKey} ${pointKey}`;
          if (pointKey === previousKey) continue;
          if (!drawn.has(step)) path.push(...(path.at(-1) === previous ? [] : [null, previous]), point);
          drawn.add(step);
          [previous, previousKey] = [point, pointKey];
        }
      }
    }
    return path;
  }

  #locate(time) {
    const { times, thinned } = this, i = indexAt(times, time + 1e-9), next = Math.min(i + 1, times.length - 1);
    const isThinned = thinned !== null && i >= thinned[0] && i < thinned[1];
    const share = isThinned || times[next] === times[i] ? 0 : clamp((time - times[i]) / (times[next] - times[i]), 0, 1);
    return { i, next, share, isThinned };
  }

  #tool(frame) {
    return this.arm.stances[frame].subarray(TOOL_POSITION, JOINT_VALUES);
  }

  // The tool's places with its speed: at both ends, and at each frame between them.
  #points(from, to) {
    const speeds = this.arm.series.tool.high[0], [first, last] = [from, to].map((time) => indexAt(this.times, time + 1e-9));
    const between = Array.from({ length: last - first }, (_, i) => [...this.#tool(first + 1 + i), speeds[first + 1 + i] ?? 0]);
    return [[...this.toolAt(from), speeds[first] ?? 0], ...between, [...this.toolAt(to), speeds[last] ?? 0]];
  }

  #path(time) {
    const stretch = this.detailedAround(time);
    if (!this.#paths.has(stretch[0])) this.#paths.set(stretch[0], this.outline([stretch]));
    return this.#paths.get(stretch[0]);
  }
}
