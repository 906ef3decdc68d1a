// Finding an agent, a street or a zone by its name.

import { get, paced } from "./api.js";
import { centre } from "./camera.js";
import { $, el, fill } from "./dom.js";
import { zoneTitle } from "./places.js";
import { on, pick, state, touch } from "./state.js";

const MOST_PLACES = 6;

const [finder, box, list] = [$("#finder"), $("#search"), $("#found")];
let entered = false; // Enter was pressed, and waits for the answer to what was typed

function choose({ go }) {
  box.value = "";
  box.blur();
  list.hidden = true;
  go();
}

const agentEntry = ({ id, name }) => ({
  key: id,
  label: name && name !== id ? [name, " ", el("small", id)] : id,
  go: () => pick(state.run, id),
});

function placeEntry(place) {
  const name = place.street?.name ?? zoneTitle(place.zone);
  const go = () => {
    centre(place.point);
    $("#stage").scrollIntoView({ block: "nearest" });
    touch(place);
  };
  return { key: name, label: [name, " ", el("small", place.street ? "street" : "zone")], go };
}

const search = paced(async () => {
  const typed = box.value;
  if (!entered && document.activeElement !== box) return;
  const { agents } = await get("agents", { run: state.run.info.id, q: typed.trim() });
  if (typed !== box.value || !(entered || finder.contains(document.activeElement))) return;
  // While an area is being drawn, a place would be taken for its next corner.
  const places = (state.wanted !== "area" && state.run.places?.named(typed.trim())) || [];
  const [named, people] = [places.map(placeEntry), agents.map(agentEntry)];
  const exact = [...people, ...named].find(
    ({ key }) => key.toLowerCase() === typed.trim().toLowerCase(),
  );
  const entries = [...named.slice(0, MOST_PLACES), ...people];
  const wanted = entered && (exact ?? entries[0]);
  entered = false;
  if (wanted) return choose(wanted);
  const items = entries.map((entry) =>
    el("li", el("button", { onclick: () => choose(entry) }, entry.label)),
  );
  fill(list, items.length ? items : el("li.note", "Nothing of that name."));
  list.hidden = false;
}, 120);

box.oninput = box.onfocus = search;
// Keeps the focus in the box: Safari gives none to a button, and the list would shut before a click.
list.onmousedown = (event) => event.preventDefault();
finder.addEventListener("focusout", (event) => {
  if (!finder.contains(event.relatedTarget)) list.hidden = true;
});
finder.onkeydown = (event) => {
  const stops = [box, ...list.querySelectorAll("button")];
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (move) {
    event.preventDefault();
    stops[stops.indexOf(event.target) + move]?.focus();
  } else if (event.key === "Escape") {
    event.target.blur();
  } else if (event.key === "Enter" && event.target === box) {
    entered = true;
    search();
  }
};

on("opened", () => {
  box.placeholder = state.run.map ? "Find a person, a place or a street" : "Find an agent";
});
