// The colours of a map's places, by group or by a metric, and their legend.

import { $, el, fill, swatch } from "./dom.js";
import { clamp, currencyOf, moment, percent, short, words } from "./format.js";
import { state } from "./state.js";

const GROUPS = ["#d55e00", "#22272e", "#e69f00", "#cc79a7", "#009e73"];
// With no waterways to mistake it for, blue is free to set against orange.
const DWELLERS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#22272e"];
const RAMP = [
  [255, 244, 214],
  [230, 159, 0],
  [143, 53, 0],
];

function shade(share) {
  const position = clamp(share, 0, 1) * (RAMP.length - 1);
  const step = Math.min(Math.floor(position), RAMP.length - 2);
  const mixed = RAMP[step].map((from, i) => from + (position - step) * (RAMP[step + 1][i] - from));
  return `rgb(${mixed.map(Math.round)})`;
}

/** The metric that the user has chosen, or else the run's own first choice. Empty for groups. */
function chosenMetric(regions) {
  const select = $("#colouring");
  const scales = Object.assign({}, ...regions.map((region) => region.scales));
  if (!Object.keys(scales).length) return "";
  const isNew = select.hidden;
  if (isNew) fill(select, new Option("Group", ""));
  select.hidden = false;
  const offered = [...select.options].map((option) => option.value);
  for (const [name, { title }] of Object.entries(scales)) {
    if (!offered.includes(name)) select.add(new Option(title, name));
  }
  if (isNew) select.value = regions.at(-1).shading ?? "";
  return select.value in scales ? select.value : "";
}

/** One scale for all times and both branches, so that equal colours are equal values. */
function byMetric(regions, metric) {
  const { info } = state.run;
  const scales = regions.map((region) => region.scales[metric]).filter(Boolean);
  const low = Math.min(0, ...scales.map((scale) => scale.low));
  const high = Math.max(0, ...scales.map((scale) => scale.high));
  const { title, doc, unit, is_share, time } = scales.at(-1);
  const text = is_share ? percent : short;
  const suffix = unit && (currencyOf(info) || !unit.endsWith("money")) ? ` ${unit}` : "";
  const ramp = swatch(`linear-gradient(90deg, ${[0, 0.5, 1].map(shade)})`, text(high), "ramp");
  const valueIn = (region, { id }) => region.values[metric]?.[id];
  return {
    legend: [
      el("span.scale", `${title}: `, el("span", text(low), ramp), suffix),
      el("span.when", time === null ? "Not yet measured" : `As of ${moment(time, info)}`),
      doc && el("span", doc),
    ].filter(Boolean),
    colour(region, place) {
      const value = valueIn(region, place);
      return value == null ? "white" : shade((value - low) / (high - low || 1));
    },
    reading(region, place) {
      const value = valueIn(region, place);
      return value != null && `${title}: ${text(value, 4)}${suffix}`;
    },
  };
}

function byGroup(regions) {
  const all = regions.flatMap(({ settlements }) => settlements.map(({ group }) => group));
  const groups = [...new Set(all)].sort();
  const [colours, noun] = state.run.info.plane === "region" ? [GROUPS, " settlement"] : [DWELLERS, ""];
  const colour = (_, { group }) => colours[groups.indexOf(group) % colours.length];
  return {
    legend: groups.map((group) => swatch(colour(null, { group }), group ? words(group) + noun : "No group")),
    colour,
    reading: () => null,
  };
}

/** A `legend`, and for a place in one of these regions, its `colour` and its `reading`. */
export function colouringOf(regions) {
  const metric = chosenMetric(regions);
  return metric ? byMetric(regions, metric) : byGroup(regions);
}
