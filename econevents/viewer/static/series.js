// A metric's readings as points to draw, and as the reading that holds at any time.
//
// `at(now)` gives a `value` and the time that it is for: `end`, and for a period also `start`.

const MOST_POINTS = 600;

/** The position of the last time at or before `time`, or -1. */
function indexAt(times, time) {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (times[middle] <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

function lastReading({ time, value }, now) {
  const index = indexAt(time, now);
  return index < 0 ? null : { value: value[index], end: time[index] };
}

/** What a running total gained in each period. A last part of one would look like a slump. */
export function perPeriod({ time, value }, period) {
  const total = (at) => value[indexAt(time, at)] ?? 0;
  const gains = [];
  for (let end = period; end <= time.at(-1); end += period) {
    gains.push({ value: total(end) - total(end - period), start: end - period, end });
  }
  return {
    points: gains.flatMap(({ value, start, end }) => [
      [start, value],
      [end, value],
    ]),
    // Between two periods it is the one just ended, which is what levels and maps have seen.
    at: (now) => gains[Math.min(Math.ceil(now / period), gains.length) - 1],
  };
}

/** A long series keeps the extremes of each stretch, so that thinning hides no spike. */
export function levels(metric) {
  const { time, value } = metric;
  const all = time.map((at, i) => [at, value[i]]).filter(([, level]) => Number.isFinite(level));
  const stride = Math.ceil(all.length / MOST_POINTS);
  const points = [];
  for (let i = 0; i < all.length; i += stride) {
    const stretch = all.slice(i, i + stride).sort((a, b) => a[1] - b[1]);
    points.push(...[...new Set([stretch[0], stretch.at(-1)])].sort((a, b) => a[0] - b[0]));
  }
  return { points, at: (now) => lastReading(metric, now) };
}

/** One metric against another, in the order of time. A reading has the other's value as `x`. */
export function against(metric, other) {
  const xs = new Map(other.time.map((time, i) => [time, other.value[i]]));
  const time = metric.time.filter((at) => xs.has(at));
  const value = metric.value.filter((_, i) => xs.has(metric.time[i]));
  return {
    points: time.map((at, i) => [xs.get(at), value[i]]),
    at(now) {
      const reading = lastReading({ time, value }, now);
      return reading && { ...reading, x: xs.get(reading.end) };
    },
  };
}
