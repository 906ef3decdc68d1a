// A model's own charts, then a small one for each metric. Each has a line for each branch, and
// reads its value at the time on show.

import { paced } from "./api.js";
import { $, el, fill, swatch, write } from "./dom.js";
import { DAY, HOUR, WEEK, currencyOf, duration, percent, short, whenText } from "./format.js";
import { extent, labelled, plot } from "./plot.js";
import { against, levels, perPeriod } from "./series.js";
import { branches, horizon, on, seek, state } from "./state.js";

const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#22272e"];
const GREY = "#9aa1a9";

let charts = [];

const named = (branch, name) => branch.metrics.find((metric) => metric.name === name);
const unitOf = (metric) =>
  metric.money || metric.unit === "money" ? currencyOf(state.run.info) : metric.unit_text;
const writerOf = (metric) => (metric.unit === "share" ? percent : short);
const stamp = (time) => whenText(time, state.run.info).replace("T", " ");

/** A whole number of the gaps between readings, or one period would get the gains of several. */
function periodOf({ time }) {
  const natural = horizon() <= 3 * DAY ? HOUR : horizon() <= 120 * DAY ? DAY : WEEK;
  const gap = Math.max(state.run.info.pulse, time.length > 1 ? time[1] - time[0] : time[0]);
  return Math.ceil(natural / gap) * gap;
}

/** A line for each branch that has the metric. `seriesOf` may find that it has too little. */
function linesOf({ name }, seriesOf, colour = null) {
  return branches().flatMap((branch) => {
    const series = named(branch, name) && seriesOf(named(branch, name), branch);
    if (!series) return [];
    const side = branch === state.other ? "other" : "run";
    return {
      ...series,
      branch,
      side: colour && side === "other" ? "other faint" : side,
      colour: colour ?? (side === "other" ? GREY : COLOURS[0]),
      reading: el(`span.reading.${side}`),
    };
  });
}

function axisOf(metric, values, fromZero) {
  const ends = extent(values, fromZero);
  return { ends, labels: labelled(ends, writerOf(metric)) };
}

const valuesOf = (lines, axis) => lines.flatMap(({ points }) => points.map((each) => each[axis]));

function overTime(lines, y, reference = null) {
  const end = horizon();
  const marks = branches().flatMap(({ info }) => info.marks.map(({ time }) => time));
  const x = { ends: [0, end], labels: [0, end].map(stamp) };
  const { node, area } = plot(lines, x, y, { marks: marks.filter((at) => at <= end), reference });
  const cursor = area.appendChild(el("i.cursor"));
  const scrub = (event) => {
    const { left, width } = area.getBoundingClientRect();
    seek((end * (event.clientX - left)) / width);
  };
  area.classList.add("timed");
  area.onclick = scrub;
  area.onpointermove = (event) =>
    event.buttons === 1 && event.pointerType === "mouse" && scrub(event);
  return { node, follow: () => (cursor.style.left = `${((100 * state.time) / end).toFixed(1)}%`) };
}

/** With another metric along the bottom, a dot on each line stands for the time on show. */
function asLoop(lines, y, metric) {
  const title = [metric.title, unitOf(metric)].filter(Boolean).join(", ");
  const { node, area, share } = plot(lines, { ...axisOf(metric, valuesOf(lines, 0)), title }, y);
  const dots = lines.map(({ side }) => area.appendChild(el("i", { className: `now ${side}` })));
  const follow = (readings) =>
    readings.forEach((reading, i) => {
      dots[i].hidden = !reading;
      if (!reading) return;
      const [left, top] = share([reading.x, reading.value]).map((part) => `${100 * part}%`);
      Object.assign(dots[i].style, { left, top, background: lines[i].colour });
    });
  return { node, follow };
}

function card(kind, { title, doc, unit, readings, key }, drawn, lines, text) {
  const when = el("small.when");
  const caption = el(
    "figcaption",
    { title: doc || title },
    el("h3", title),
    el("span", readings),
    el("small", unit),
    when,
  );
  const node = el(`figure.${kind}`, caption, drawn.node, key && el("p.note", key));
  return { node, follow: drawn.follow, lines, text, when };
}

function metricChart(metric) {
  const period = metric.cumulative && periodOf(metric);
  const lines = linesOf(metric, (own) => (period ? perPeriod(own, period) : levels(own)));
  const [reference = null, meaning] = metric.line ?? [];
  const values = [...valuesOf(lines, 1), ...(metric.line ? [reference] : [])];
  const drawn = overTime(lines, axisOf(metric, values, metric.cumulative), reference);
  const text = writerOf(metric);
  const labels = {
    ...metric,
    unit: [unitOf(metric), period && `per ${duration(period)}`].filter(Boolean).join(" "),
    readings: lines.map((line) => line.reading),
    key: reference ? `Dashed: ${[meaning, text(reference)].filter(Boolean).join(", ")}` : null,
  };
  return card("chart", labels, drawn, lines, text);
}

/** One that a part declares. It waits until its metrics have been read. */
function ownChart({ title, metrics: names, against: along }) {
  const metrics = names.map((name) => named(state.run, name)).filter(Boolean);
  const bottom = along && named(state.run, along);
  if (!metrics.length || (along && !bottom)) return [];
  const seriesOf = (own, branch) =>
    along ? named(branch, along) && against(own, named(branch, along)) : levels(own);
  const colourOf = (i) => COLOURS[i % COLOURS.length];
  const each = metrics.map((metric, i) => linesOf(metric, seriesOf, names[1] && colourOf(i)));
  const lines = each.flat();
  const y = axisOf(metrics[0], valuesOf(lines, 1));
  const key = [
    ...metrics.map((metric, i) =>
      swatch(colourOf(i), [metric.title, ...each[i].map((line) => line.reading)], "line"),
    ),
    along && el("span", `Solid as ${bottom.title} rises, and dashed as it falls`),
    state.other && names[1] ? el("span", `Faint: ${state.other.name}`) : null,
  ];
  const drawn = along ? asLoop(lines, y, bottom) : overTime(lines, y);
  const labels = { title, unit: unitOf(metrics[0]), key };
  return card("chart.own", labels, drawn, lines, writerOf(metrics[0]));
}

/** The time that a reading is for, unless that is the time on show. */
function timeOf({ start, end }) {
  if (start !== undefined) return `for ${stamp(start)} to ${stamp(end)}`;
  return end === state.time ? "" : `as of ${end ? stamp(end) : "the start"}`;
}

// A few times a second is as fast as a number can be read, and leaves the frames to the map.
const followTime = paced(async () => {
  if ($("#charts").hidden) return;
  for (const { follow, lines, text, when } of charts) {
    const readings = lines.map(({ at, branch }) =>
      state.time > branch.info.time ? null : at(state.time),
    );
    lines.forEach(({ reading }, i) => write(reading, text(readings[i]?.value)));
    const times = new Set(readings.filter(Boolean).map(timeOf));
    write(when, [...times].map((time) => time || (times.size > 1 ? "now" : "")).join("; "));
    follow(readings);
  }
}, 150);

/** Lines that never move say least, so they go last, unless they lead. */
function byInterest(metrics) {
  const tells = ({ value, leads }) => leads || value.some((each) => each !== value[0]);
  return [...metrics.filter(tells), ...metrics.filter((metric) => !tells(metric))];
}

on("opened grown", () => {
  const { info, metrics } = state.run;
  charts = [...info.charts.flatMap(ownChart), ...byInterest(metrics).map(metricChart)];
  const key = branches().map((branch) =>
    swatch(branch === state.other ? GREY : COLOURS[0], branch.name, "line"),
  );
  fill(
    $("#charts"),
    state.other && el("p.note", key),
    charts.length ? charts.map(({ node }) => node) : el("p.note", "No metrics have been recorded."),
  );
});
on("opened grown time tab", followTime);
