// Who gained and who lost, against the run on show beside this one, or else its parent.

import { get, paced } from "./api.js";
import { $, el, fill, link, write } from "./dom.js";
import { number } from "./format.js";
import { listed, nameOf, on, pick, state } from "./state.js";

const select = $("#outcome");
let shown = null; // { key, other, outcomes, why }

function ranked(title, rows, kind) {
  const row = ({ id, name, text, length }) => {
    const bar = el(`i.bar.${kind}`);
    bar.style.width = `${100 * length}%`;
    return el(
      "li",
      el(
        "p",
        link(name, () => pick(state.run, id)),
        el("span.number", text),
      ),
      bar,
    );
  };
  return rows.length > 0 && [el("p.kicker", title), el("ol", { ariaLabel: title }, rows.map(row))];
}

function draw() {
  const outcome = shown.outcomes.find(({ name }) => name === select.value);
  if (!outcome) return fill($("#ranking"), el("p.note", shown.why));
  const { doc, higher, lower, same, highest, lowest } = outcome;
  const counts = `${number(higher)} higher, ${number(lower)} lower, ${number(same)} the same`;
  fill(
    $("#ranking"),
    el(
      "p.note",
      `${doc} At the end, against ${nameOf(shown.other)}: ${counts}. This is one pair of runs, so it has no intervals.`,
    ),
    ranked("Gained most", highest, "gain"),
    ranked("Lost most", lowest, "loss"),
  );
}

const refresh = paced(async () => {
  if (state.tab !== "effect" || !state.run) return;
  const run = state.run.info.id;
  const other = state.other?.info.id ?? listed(run)?.parent;
  const key = JSON.stringify([listed(run), listed(other)]);
  $("#gains").hidden = !other;
  if (!other || key === shown?.key) return;
  const answer = await get("gains", { run, other });
  if (run !== state.run.info.id) return;
  shown = { key, other, ...answer };
  const before = select.value;
  fill(
    select,
    shown.outcomes.map(({ name, title }) => new Option(title, name)),
  );
  if (shown.outcomes.some(({ name }) => name === before)) select.value = before;
  select.hidden = !shown.outcomes.length;
  draw();
}, 300);

on("opened", () => {
  shown = null;
  select.hidden = true;
  write($("#ranking"), "");
});
on("tab listing", refresh);
select.onchange = draw;
