// Lines between two axes. They are drawn in a unit square that is stretched to fit, so a resize
// needs no script.

import { el, fill } from "./dom.js";

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return fill(node, ...children);
}

/** The ends of an axis. It leaves zero out where that would flatten a line, as an index near 1. */
export function extent(values, fromZero = false) {
  if (!values.length) return [0, 1];
  let [low, high] = [Math.min, Math.max].map((most) => values.reduce((a, b) => most(a, b)));
  // A range too narrow for labels to tell its ends apart would make noise look like a trend.
  const isFlat = high - low <= 1e-5 * Math.abs(high);
  if (low > 0 && (fromZero || isFlat || low < high / 2)) low = 0;
  if (high < 0 && (fromZero || isFlat || high > low / 2)) high = 0;
  return [low, low === high ? 1 : high];
}

/** Labels for an axis's ends, with as many digits as it takes to tell them apart. */
export function labelled(ends, text) {
  const digits = [3, 4, 5, 6].find((count) => text(ends[0], count) !== text(ends[1], count));
  return ends.map((end) => text(end, digits));
}

/** A line as the steps in which x rises, and those in which it falls. */
function byDirection(points, place) {
  const [rising, falling] = [[], []];
  points.slice(1).forEach((point, i) => {
    (point[0] < points[i][0] ? falling : rising).push([points[i], point]);
  });
  const joined = (steps) =>
    steps.map(([a, b], i) => `${steps[i - 1]?.[1] === a ? "" : `M${place(a)}`}L${place(b)}`).join("");
  return [joined(rising), joined(falling)];
}

/**
 * Each axis has `ends` and their `labels`. `marks` are values of x to draw a line at, and
 * `reference` is one of y. `share` says where a point lies, from the left and from the top.
 */
export function plot(lines, x, y, { marks = [], reference = null } = {}) {
  const along = ([low, high], value) => (value - low) / (high - low);
  const share = (point) => [along(x.ends, point[0]), 1 - along(y.ends, point[1])];
  const place = (point) => share(point).join(" ");
  const level = (name, at) => svg("path", { class: name, d: `M${place([x.ends[0], at])}H1` });
  const paths = lines.flatMap(({ points, side, colour }) => {
    const [rising, falling] = byDirection(points, place);
    // A single reading makes no step, and is a dot.
    const d = points.length === 1 ? `M${place(points[0])}h0` : rising;
    const kind = points.length === 1 ? `${side} lone` : side;
    return [
      svg("path", { class: kind, stroke: colour, d }),
      falling && svg("path", { class: `${side} falling`, stroke: colour, d: falling }),
    ].filter(Boolean);
  });
  const picture = svg(
    "svg",
    { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": true },
    y.ends[0] < 0 && y.ends[1] > 0 && level("zero", 0),
    svg("path", { class: "mark", d: marks.map((at) => `M${along(x.ends, at)} 0V1`).join("") }),
    reference !== null && level("reference", reference),
    paths,
  );
  const area = el("div.plot", picture);
  const node = el(
    "div.axes",
    el("div.up", el("span.high", y.labels[1]), el("span.low", y.labels[0])),
    area,
    el("div.along", el("span", x.labels[0]), x.title && el("span", x.title), el("span", x.labels[1])),
  );
  return { node, area, share };
}
