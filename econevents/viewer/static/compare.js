// Choosing a second branch, and finding where the two part.

import { get, paced } from "./api.js";
import { $, complain, fill, tell, write } from "./dom.js";
import { whenText } from "./format.js";
import { open, resume } from "./session.js";
import { nameOf, on, seek, setMode, state, underWay } from "./state.js";

const select = $("#other");
let parted = null; // { key, time, behind }

/** The parent first, then runs of the same scenario. A study's hundreds are offered only within it. */
function offer() {
  if (!state.run) return;
  const { runs } = state.listing;
  const own = runs.find((run) => run.id === state.run.info.id) ?? {};
  const chosen = state.other?.info.id ?? "";
  const alike = (run) => run.scenario === own.scenario && (!run.study || run.study === own.study);
  const others = runs.filter((run) => run !== own && (alike(run) || run.parent === own.id));
  const parent = runs.find((run) => run.id === own.parent)?.id;
  const ids = new Set([parent, chosen, ...others.map((run) => run.id)].filter(Boolean));
  const options = [
    new Option(chosen ? "No comparison" : "Compare with…", ""),
    ...[...ids].map(
      (id) => new Option(`Beside ${nameOf(id)}${id === parent ? " (parent)" : ""}`, id),
    ),
  ];
  // Refilling would shut the list under the user's hand, each second that a run is under way.
  if (options.map((option) => option.text).join("") !== select.textContent) fill(select, options);
  select.value = chosen;
  select.hidden = !ids.size;
}

const findParting = paced(async () => {
  const { run, other } = state;
  if (!other) return;
  const key = JSON.stringify([run, other].map(({ info }) => [info.id, info.time, info.status]));
  if (parted?.key === key) return offerCatchingUp();
  const pair = { run: run.info.id, other: other.info.id };
  const { time, table, text, behind } = await get("compare", pair);
  if (run !== state.run || other !== state.other) return;
  parted = { key, time, behind };
  const [headline, ...rows] = text.split("\n");
  write($("#parted"), table ? `They part at ${whenText(time, run.info)}, in ${table}.` : headline);
  const named = (row, i) => row.replace(/^ *(first|second): */, () => `${[run, other][i].name}: `);
  write($("#parting pre"), rows.map(named).join("\n"));
  $("#parting details").hidden = !rows.length;
  $("#diverge").hidden = time == null;
  offerCatchingUp();
}, 500);

/** Two runs can be compared only as far as the shorter goes. */
function offerCatchingUp() {
  const { run, until, why } = (![state.run, state.other].some(underWay) && parted.behind) || {};
  tell(
    $("#catch-up"),
    run && !why && `Continue ${nameOf(run)} to ${whenText(until, state.run.info)}`,
  );
  tell($("#stuck"), why && `${nameOf(run)} cannot be continued here. ${why}`);
}

on("opened", () => {
  parted = null;
  $("#parting").hidden = !state.other;
  for (const part of ["#diverge", "#catch-up", "#stuck", "#parting details"]) $(part).hidden = true;
  write($("#parted"), "Looking for the first divergence…");
});
on("opened grown listing", findParting);
on("opened listing", offer);

select.onchange = () => open(state.run.info.id, select.value, state.time).catch(complain);
$("#catch-up").onclick = () => resume(parted.behind.run, parted.behind.until).catch(complain);
$("#diverge").onclick = () => {
  setMode({ playing: false });
  seek(parted.time);
};
