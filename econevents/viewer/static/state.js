// What is on show. Modules change it here, and hear of changes by topic, so none knows another.

import { clamp } from "./format.js";

export const state = {
  listing: null, // the answer of /api/runs
  run: null, // the branch on show: { name, info, metrics, policies, map, places, traffic }
  other: null, // the branch that it is compared with
  time: 0,
  playing: false,
  live: false, // whether time keeps to the newest second of a run under way
  tab: "charts",
  picked: null, // { branch, id }
  touched: null, // the last place that was clicked or searched for: { point, street, zone }
  wanted: null, // the kind of place that a click is to give: "street", "zone" or "area"
  chosen: null, // the place that is marked on the map: { street, zone } or { corners }
  proposal: null, // a change that was begun on the map: { name, values }
};

const listeners = {};

/**
 * The topics are "listing", "opened" (other branches), "grown" (the same ones, run further),
 * "time", "mode" (playing or live), "tab", "picked", "camera", "touched", "chosen" and
 * "proposed".
 */
export function on(topics, listener) {
  for (const topic of topics.split(" ")) (listeners[topic] ??= []).push(listener);
}

export function emit(topic) {
  for (const listener of listeners[topic] ?? []) listener();
}

/** From left to right. */
export const branches = () => [state.other, state.run].filter(Boolean);
export const reached = () => Math.max(0, ...branches().map(({ info }) => info.time));

// A run that was stopped ends where it stands, not where it meant to.
const endOf = ({ info }) => (info.status === "running" ? info.until : info.time);
export const horizon = () => Math.max(1, reached(), ...branches().map(endOf));

/** The second to show of a branch, which may not have run as far as the timeline stands. */
export const timeIn = (branch) => Math.min(Math.floor(state.time), branch.info.time);

/** When the folder being served is itself a run, its id is a dot. */
export const nameOf = (id) => (id === "." ? state.listing.name : id);

export const listed = (id) => state.listing.runs.find((run) => run.id === id);

export function jobOf(id) {
  return state.listing.jobs.findLast((job) => job.run === id);
}

export const underWay = ({ info }) => jobOf(info.id)?.running || info.status === "running";

export function setMode(mode) {
  Object.assign(state, mode);
  emit("mode");
}

export function setTime(time) {
  state.time = clamp(time, 0, reached());
  emit("time");
}

/** Go to a time at the user's wish, which ends following a run live. */
export function seek(time) {
  if (state.live) setMode({ live: false });
  setTime(Math.round(time));
}

export function showTab(tab) {
  state.tab = tab;
  emit("tab");
}

export function touch(place) {
  state.touched = place;
  emit("touched");
}

export function choose(place) {
  state.chosen = place;
  emit("chosen");
}

export function pick(branch, id) {
  state.picked = { branch, id };
  showTab("agent");
  emit("picked");
}
