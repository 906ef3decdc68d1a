// Finding an agent by name or id.

import { get, paced } from "./api.js";
import { $, el, fill } from "./dom.js";
import { on, pick, state } from "./state.js";

const [finder, box, list] = [$("#finder"), $("#search"), $("#found")];
let entered = false; // Enter was pressed, and waits for the answer to what was typed

function choose(id) {
  box.value = "";
  box.blur();
  list.hidden = true;
  pick(state.run, id);
}

const search = paced(async () => {
  const typed = box.value;
  if (!entered && document.activeElement !== box) return;
  const { agents } = await get("agents", { run: state.run.info.id, q: typed.trim() });
  if (typed !== box.value || !(entered || finder.contains(document.activeElement))) return;
  const wanted = entered && (agents.find(({ id }) => id === typed.trim()) ?? agents[0]);
  entered = false;
  if (wanted) return choose(wanted.id);
  const items = agents.map(({ id, name }) => {
    const label = name && name !== id ? [name, " ", el("small", id)] : id;
    return el("li", el("button", { onclick: () => choose(id) }, label));
  });
  fill(list, items.length ? items : el("li.note", "No one of that name."));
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
  box.placeholder = state.run.map ? "Find a person or a place" : "Find an agent";
});
