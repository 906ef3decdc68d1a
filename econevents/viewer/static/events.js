// The feed of what has just happened.

import { get, paced } from "./api.js";
import { $, el, fill, link } from "./dom.js";
import { moment, words } from "./format.js";
import { on, pick, seek, state, timeIn } from "./state.js";

let drawn = null;

const refresh = paced(async () => {
  const { run } = state;
  if (state.tab !== "events") return;
  const { events } = await get("events", { run: run.info.id, time: timeIn(run) });
  const content = JSON.stringify([run.info.id, Boolean(state.other), events]);
  if (run !== state.run || content === drawn) return;
  drawn = content;
  const items = events.map(({ time, kind, text, agent }) => {
    const when = link(moment(time, run.info, true), () => seek(time));
    const who = agent && link(agent, () => pick(run, agent));
    return el("li", el("small", when, el("span", words(kind)), who), text);
  });
  fill(
    $("#events"),
    state.other && el("p.kicker", run.name),
    items.length ? el("ol", items) : el("p.note", "No recent events are recorded."),
  );
}, 600);

on("time tab", refresh);
