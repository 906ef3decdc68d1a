// Choosing a street, a zone or an area on the map: to begin a change, or to fill in a form's field.

import { $, el, fill, write } from "./dom.js";
import { counted, words } from "./format.js";
import { zoneTitle } from "./places.js";
import { choose, emit, on, state } from "./state.js";

const ASKING = {
  street: "Click a street.",
  zone: "Click a zone.",
  area: "Click each corner of the area.",
};
const BY_KEYS = "Or move the map with Shift and the arrows, and press Enter.";

const card = $("#choice");
let answer = null; // gives the value to the form that asked for it

export const unitOf = (control, field) => field.unit || control.unit;

/** Each control that takes such a place, with the first field that does. */
export function takers(unit) {
  return state.run.info.controls.flatMap((control) => {
    const field = control.fields.find((each) => unitOf(control, each) === unit);
    return field ? [{ control, field }] : [];
  });
}

const focusMap = () => $(".pane:last-child canvas[tabindex]")?.focus({ preventScroll: true });
const button = (text, onclick, more) => el("button", { type: "button", onclick, ...more }, text);

function valueOf(unit, { street, zone, corners }) {
  if (unit !== "area") return (unit === "street" ? street : zone)?.name;
  const pairs = corners.map((corner) => `(${state.run.places.degrees(corner).join(", ")})`);
  return `[${pairs.join(", ")}]`;
}

function seek(unit) {
  state.wanted = unit;
  choose(unit === "area" ? { corners: [] } : null);
  $("#stage").scrollIntoView({ block: "nearest" });
  focusMap();
}

/** Let the user choose on the map. Gives the text for a field, or null if they think better of it. */
export function ask(unit) {
  seek(unit);
  return new Promise((resolve) => (answer = resolve));
}

/** Forget the choice, and leave unanswered any form that asked for one. */
export function abandon() {
  answer = state.wanted = null;
  choose(null);
}

function finish(value) {
  const tell = answer;
  abandon();
  focusMap();
  tell?.(value);
}

function closeArea() {
  if (answer) return finish(valueOf("area", state.chosen));
  state.wanted = null;
  choose(state.chosen);
}

function offers(unit, title) {
  const value = valueOf(unit, state.chosen);
  const propose = ({ control, field }) => {
    finish(null);
    state.proposal = { name: control.name, values: { [field.name]: value } };
    emit("proposed");
  };
  const buttons = takers(unit).map((taker) => {
    const { label, name, doc } = taker.control;
    return button(`${label || words(name)}…`, () => propose(taker), { title: doc });
  });
  return el("p", el("strong", title), buttons);
}

function draw() {
  const { wanted, chosen } = state;
  const { street, zone, corners } = chosen ?? {};
  card.hidden = !wanted && !chosen;
  $("#draw").ariaPressed = wanted === "area";
  $("#stage").classList.toggle("choosing", Boolean(wanted));
  write($("#choice > button"), wanted ? "Cancel" : "Dismiss");
  if (wanted) {
    const done = corners && button("Done", closeArea, { disabled: corners.length < 3 });
    const count = corners?.length ? ` ${counted(corners.length, "corner")} so far.` : "";
    return fill(
      $("#offers"),
      el("p", el("span", ASKING[wanted] + count), done),
      el("small", BY_KEYS),
    );
  }
  fill(
    $("#offers"),
    street && offers("street", street.name),
    zone && offers("zone", zoneTitle(zone)),
    corners && offers("area", "This area"),
  );
  if (chosen) card.querySelector("button").focus({ preventScroll: true });
}

on("touched", () => {
  const { wanted, touched } = state;
  if (wanted === "area") {
    const { corners } = state.chosen;
    const isNear = ([x, y]) =>
      Math.hypot(x - touched.point[0], y - touched.point[1]) < touched.slackM;
    // A second click on the first corner or the last ends the drawing.
    if (!corners.length || ![corners[0], corners.at(-1)].some(isNear)) {
      choose({ corners: [...corners, touched.point] });
    } else if (corners.length >= 3) closeArea();
  } else if (wanted) {
    if (touched[wanted]) finish(valueOf(wanted, touched));
  } else {
    choose(touched.street || touched.zone ? touched : null);
  }
});
on("chosen", draw);
on("opened", () => {
  answer = state.wanted = state.chosen = null;
  draw();
  $("#draw").hidden = !state.run.places || !takers("area").length;
});
on("picked", () => !state.wanted && choose(null));

$("#draw").onclick = () => (state.wanted === "area" ? finish(null) : seek("area"));
$("#choice > button").onclick = () => finish(null);
$("#stage").addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || card.hidden) return;
  event.preventDefault(); // or it would also shut the form that comes back
  finish(null);
});
