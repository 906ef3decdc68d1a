// A fork's effect over many futures: the button that measures it, and what was found.

import { get, paced } from "./api.js";
import { $, complain, el, fill, tell, write } from "./dom.js";
import { counted } from "./format.js";
import { start, stop } from "./session.js";
import { jobOf, on, state } from "./state.js";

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
  const leading = findings.filter((finding) => finding.leads);
  // A leading metric that did not move is an answer too.
  const first = leading.length ? leading : moved.slice(0, 4);
  const others = moved.filter((finding) => !first.includes(finding));
  const still = findings.filter((finding) => !finding.moved && !first.includes(finding));
  const folded = (title, content) => el("details", el("summary", title), content);
  fill(
    $("#findings"),
    el(
      "p.note",
      `Over ${span}, with 95% intervals from ${counted(done, "future")}. Bold where the interval leaves out zero.`,
    ),
    caveats.map((text) => el("p.notice", text)),
    !moved.length && el("p", "Nothing that is measured changed, in any future."),
    el("ol", first.map(row)),
    others.length > 0 && folded(`${others.length} more`, el("ol", others.map(row))),
    still.length > 0 &&
      folded(`${still.length} unchanged`, el("p.note", still.map(({ title }) => title).join(", "))),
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
  const verb = done ? "Go on to" : "Measure the effect over";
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
