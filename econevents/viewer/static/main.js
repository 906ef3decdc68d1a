// Starts the viewer, and keeps its heading and tabs. Each other module wires up its own part.

import "./agent.js";
import "./charts.js";
import "./compare.js";
import "./effect.js";
import "./events.js";
import "./follows.js";
import "./fork.js";
import "./gains.js";
import "./jobs.js";
import "./player.js";
import "./runs.js";
import "./search.js";
import "./stage.js";
import { $, write } from "./dom.js";
import { whenText } from "./format.js";
import { remember, watch } from "./session.js";
import { listed, on, showTab, state } from "./state.js";

const tabs = [...$("#tabs").children];

on("opened grown", () => {
  const { scenario, seed, status, time, kind, has_follows } = state.run.info;
  document.title = `${state.run.name} · econevents`;
  write($("#title"), state.run.name);
  const facts = [scenario, `seed ${seed}`, `${status} at ${whenText(time, state.run.info)}`];
  if (state.run.info.by_stand_in) facts.push("plans by a stand-in");
  write($("#facts"), facts.join(" · "));
  for (const part of ["#actions", "#transport", "aside"]) $(part).hidden = false;

  // With no map to show, the charts take its place.
  const alone = kind === "charts";
  const home = $(alone ? "#wall" : "#panels");
  if ($("#charts").parentNode !== home) home.append($("#charts"));
  $("#wall").hidden = !alone;
  $("[data-tab=charts]").hidden = alone;
  $("[data-tab=follows]").hidden = !has_follows;
  $("[data-tab=effect]").hidden = !state.other && listed(state.run.info.id)?.forked_at == null;
  const offered = tabs.filter((tab) => !tab.hidden).map((tab) => tab.dataset.tab);
  showTab(offered.includes(state.tab) ? state.tab : offered[0]);
});

on("tab", () => {
  for (const tab of tabs) {
    const chosen = tab.dataset.tab === state.tab;
    tab.ariaPressed = chosen;
    $(`#${tab.dataset.tab}`).hidden = !chosen;
  }
  if (state.run.info.kind === "charts") $("#charts").hidden = false;
});

on("opened time mode", remember);
// On a phone the panel is below the map, and a tap would seem to do nothing.
on("picked", () => $("#tabs").scrollIntoView({ block: "nearest", behavior: "smooth" }));

for (const tab of tabs) {
  tab.onclick = () => {
    showTab(tab.dataset.tab);
    $("#panels").scrollTop = 0;
  };
}
for (const button of document.querySelectorAll("dialog .close")) {
  button.onclick = () => button.closest("dialog").close();
}
$("#problem button").onclick = () => ($("#problem").hidden = true);

watch();
