// Stopping the branches on show, and resuming one.

import { token } from "./api.js";
import { $, complain } from "./dom.js";
import { resume, stop } from "./session.js";
import { branches, jobOf, on, setMode, state, underWay } from "./state.js";

const stoppable = () => branches().filter(({ info }) => jobOf(info.id)?.running);

on("opened grown listing", () => {
  $("#stop").hidden = !token() || !stoppable().length;
  $("#resume").hidden = state.run?.info.status !== "stopped" || underWay(state.run);
});

$("#stop").onclick = () => stoppable().forEach(({ info }) => stop(info.id).catch(complain));
$("#resume").onclick = () =>
  resume(state.run.info.id).then(() => setMode({ live: true, playing: false }), complain);
