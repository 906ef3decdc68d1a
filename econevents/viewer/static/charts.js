// A small chart for each metric, with a line for each branch and a cursor at the time on show.

import { paced } from "./api.js";
import { $, el, fill, swatch, write } from "./dom.js";
import { DAY, HOUR, WEEK, currencyOf, duration, short, whenText } from "./format.js";
import { branches, horizon, on, seek, state } from "./state.js";

const MOST_POINTS = 600;

let charts = [];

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

function periodOf({ time }) {
  const natural = horizon() <= 3 * DAY ? HOUR : horizon() <= 120 * DAY ? DAY : WEEK;
  return Math.max(natural, state.run.info.pulse, time.length > 2 ? time[2] - time[1] : 0);
}

/** What a running total gained in each period. A last part of one would look like a slump. */
function perPeriod({ time, value }, period) {
  const total = (at) => value[indexAt(time, at)] ?? 0;
  const gains = [];
  for (let end = period; end <= time.at(-1); end += period) {
    gains.push(total(end) - total(end - period));
  }
  return {
    points: gains.flatMap((gain, i) => [
      [i * period, gain],
      [(i + 1) * period, gain],
    ]),
    at: (now) => gains[Math.floor((now - (now === time.at(-1))) / period)],
  };
}

/** A long series keeps the extremes of each stretch, so that thinning hides no spike. */
function levels({ time, value }) {
  const all = time.map((at, i) => [at, value[i]]).filter(([, level]) => Number.isFinite(level));
  const stride = Math.ceil(all.length / MOST_POINTS);
  const points = [];
  for (let i = 0; i < all.length; i += stride) {
    const stretch = all.slice(i, i + stride).sort((a, b) => a[1] - b[1]);
    points.push(...[...new Set([stretch[0], stretch.at(-1)])].sort((a, b) => a[0] - b[0]));
  }
  return { points, at: (now) => value[indexAt(time, now)] };
}

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return fill(node, ...children);
}

/** The lines are drawn in a unit square that is stretched to fit, so a resize needs no script. */
function plot(lines, { cumulative: fromZero, line: reference }, text) {
  const values = lines.flatMap(({ points }) => points.map((point) => point[1]));
  if (reference) values.push(reference[0]);
  let [low, high] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 1];
  // A level leaves zero out where it would flatten the line, as it would an index near 1.
  if (low > 0 && (fromZero || low < high / 2 || low === high)) low = 0;
  if (low === high) high = low + 1;
  const end = horizon();
  const place = ([time, value]) => `${time / end} ${(high - value) / (high - low)}`;
  const marks = branches().flatMap(({ info }) => info.marks.filter(({ time }) => time <= end));
  const picture = svg(
    "svg",
    { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": true },
    svg("path", { class: "mark", d: marks.map(({ time }) => `M${time / end} 0V1`).join("") }),
    reference && svg("path", { class: "mark", d: `M${place([0, reference[0]])}H1` }),
    lines.map(({ points, side }) =>
      svg("path", { class: side, d: points.length ? `M${points.map(place).join("L")}` : "" }),
    ),
  );
  const { info } = state.run;
  const ends = [el("span.first", whenText(0, info)), el("span.last", whenText(end, info))];
  return el("div.plot", picture, el("span.high", text(high)), el("span.low", text(low)), ends);
}

function chart(metric) {
  const period = metric.cumulative && periodOf(metric);
  const lines = branches().flatMap((branch) => {
    const own = branch.metrics.find(({ name }) => name === metric.name);
    if (!own) return [];
    const side = branch === state.other ? "other" : "run";
    const series = period ? perPeriod(own, period) : levels(own);
    return { ...series, side, branch, reading: el(`span.reading.${side}`) };
  });
  const own = metric.money ? currencyOf(state.run.info) : metric.unit_text;
  const unit = [own, period && `per ${duration(period)}`];
  const title = el("h3", metric.title, " ", el("small", unit.filter(Boolean).join(" ")));
  const caption = el(
    "figcaption",
    { title: metric.doc || metric.title },
    title,
    lines.map((l) => l.reading),
  );
  const text = (value) =>
    metric.unit === "share" && Number.isFinite(value) ? `${short(100 * value)}%` : short(value);
  const area = plot(lines, metric, text);
  const cursor = area.appendChild(el("i.cursor"));
  const scrub = (event) => {
    const { left, width } = area.getBoundingClientRect();
    seek((horizon() * (event.clientX - left)) / width);
  };
  area.onclick = scrub;
  area.onpointermove = (event) =>
    event.buttons === 1 && event.pointerType === "mouse" && scrub(event);
  return { node: el("figure.chart", caption, area), cursor, lines, text };
}

// A few times a second is as fast as a number can be read, and leaves the frames to the map.
const moveCursors = paced(async () => {
  if ($("#charts").hidden) return;
  const left = `${((100 * state.time) / horizon()).toFixed(1)}%`;
  for (const { cursor, lines, text } of charts) {
    cursor.style.left = left;
    for (const { reading, at, branch } of lines) {
      write(reading, text(state.time > branch.info.time ? null : at(state.time)));
    }
  }
}, 150);

/** Lines that never move say least, so they go last. */
function byInterest(metrics) {
  const moves = ({ value }) => value.some((each) => each !== value[0]);
  return [...metrics.filter(moves), ...metrics.filter((metric) => !moves(metric))];
}

on("opened grown", () => {
  charts = byInterest(state.run.metrics).map(chart);
  const key = branches().map((branch) =>
    swatch(branch === state.other ? "var(--grey)" : "var(--blue)", branch.name, "line"),
  );
  fill(
    $("#charts"),
    state.other && el("p.note", key),
    charts.length ? charts.map(({ node }) => node) : el("p.note", "No metrics have been recorded."),
  );
});
on("opened grown time tab", moveCursors);
