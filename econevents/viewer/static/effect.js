// A fork's effect over many futures: the button that measures it, and what was found.

import { get, paced } from "./api.js";
import { $, complain, el, fill, tell, write } from "./dom.js";
import { counted } from "./format.js";
import { start, stop } from "./session.js";
import { jobOf, on, state } from "./state.js";

const FEWEST_SHOWN = 4;
const BY_CHANCE = "Where there is no effect, one interval in twenty leaves out zero by chance.";

const button = $("#measure");
let effect = null;
let drawn = null;

function row({ title, doc, period, value, interval, clear }) {
  return el(
    clear ? "li.clear" : "li",
    el("p", el("span", { title: doc }, title), el("strong", value)),
    el("p.note", el("span", period), el("span.interval", interval)),
  );
}

function drawFindings({ findings, done, span, report, caveats = [] }) {
  if (!findings.length) return fill($("#findings"));
  const moved = findings.filter((finding) => finding.moved);
  // In the scenario's order, since picking the clearest of many would favour flukes.
  const count = Math.max(FEWEST_SHOWN, moved.filter((finding) => finding.leads).length);
  const [first, others] = [moved.slice(0, count), moved.slice(count)];
  const still = findings.filter((finding) => !finding.moved);
  const titles = (some) => some.map(({ title }) => title).join(", ");
  const leading = still.filter((finding) => finding.leads);
  const folded = (title, content) => el("details", el("summary", title), content);
  fill(
    $("#findings"),
    el(
      "p.note",
      `Over ${span}, with 95% intervals from ${counted(done, "future")}. Bold where the interval leaves out zero.`,
    ),
    caveats.map((text) => el("p.notice", text)),
    el("ol", first.map(row)),
    moved.length
      ? leading.length > 0 && el("p", `No change in any future: ${titles(leading)}.`)
      : el("p", "Nothing that is measured changed, in any future."),
    others.length > 0 &&
      folded(`${others.length} more`, [el("p.note", BY_CHANCE), el("ol", others.map(row))]),
    still.length > 0 && folded(`${still.length} unchanged`, el("p.note", titles(still))),
    report && el("p", el("a", { href: report, target: "_blank" }, "The full report")),
  );
}

function draw(job) {
  const { changes, why, futures, done, findings, span } = effect;
  const hadFocus = document.activeElement === button;
  fill(
    $("#changed"),
    changes.map((text) => el("li", text)),
  );
  const isWhole = done >= futures && findings.length > 0;
  button.hidden = !job?.running && (isWhole || Boolean(why));
  const verb = done ? "Go on to" : "Measure over";
  write(button, job?.running ? "Stop measuring" : `${verb} ${futures} futures`);
  button.classList.toggle("primary", !job?.running);
  const invitation = `One pair of runs is one draw of luck. This runs ${span} with and without the change, in each future.`;
  const idle = job?.error ?? (!findings.length && (why ?? invitation));
  tell($("#measuring"), job?.running ? `Measuring: ${done} of ${futures} futures done…` : idle);
  const content = JSON.stringify([effect.study, findings]);
  if (content !== drawn) drawFindings(effect);
  drawn = content;
  if (hadFocus && button.hidden) $("#findings").focus();
}

const refresh = paced(async () => {
  const { run } = state;
  if (state.tab !== "effect" || !run) return;
  const { jobs } = state.listing;
  const answer = await get("effect", { run: run.info.id });
  if (run !== state.run) return;
  effect = answer;
  draw(jobs.find((job) => job.run === answer.study));
}, 300);

on("opened", () => {
  drawn = null;
  button.hidden = $("#measuring").hidden = true;
  fill($("#changed"));
  fill($("#findings"));
});
on("tab listing", refresh);

button.onclick = () => {
  const isRunning = jobOf(effect.study)?.running;
  (isRunning ? stop(effect.study) : start("measure", { run: state.run.info.id })).catch(complain);
};
