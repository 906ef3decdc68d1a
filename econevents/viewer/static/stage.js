// The maps on show, with their legend and buttons.

import { fit, zoom } from "./camera.js";
import { $, fill } from "./dom.js";
import { Pane } from "./pane.js";
import { Region } from "./region.js";
import { branches, on, state } from "./state.js";
import { Streets } from "./streets.js";

const SCENES = { streets: Streets, region: Region };

export let panes = [];

/** Each kind of scene fetches for all its panes at once, so that they share a time and a scale. */
function update() {
  SCENES[state.run.info.kind]?.update(panes.map((pane) => pane.scene));
  for (const pane of panes) pane.redraw();
}

on("opened", () => {
  const { kind } = state.run.info;
  const mapped = branches().filter(({ info }) => info.kind === kind && kind in SCENES);
  for (const pane of panes) pane.close();
  panes = mapped.map((branch) => new Pane(branch, SCENES[kind]));
  fill(
    $("#panes"),
    panes.map((pane) => pane.node),
  );
  fill($("#legend"));
  $("#stage").hidden = $("#key").hidden = !panes.length;
  $("#stage").classList.toggle("whole", kind === "region");
  $("#colouring").hidden = true;
});
on("opened grown time mode picked chosen", update);
on("camera", () => panes.forEach((pane) => pane.repaint()));

$("#colouring").onchange = update;
$("#zoom-in").onclick = () => zoom(panes[0], 1.6);
$("#zoom-out").onclick = () => zoom(panes[0], 1 / 1.6);
$("#fit").onclick = fit;
