// Play, pause, speed and the timeline.

import { $, el, fill, write } from "./dom.js";
import { DAY, HOUR, MINUTE, MONTH, WEEK, YEAR } from "./format.js";
import { duration, floorTo, moment, whenText } from "./format.js";
import { branches, horizon, on, reached, seek, setMode, setTime } from "./state.js";
import { state, underWay } from "./state.js";

const WALKING_SPEEDS = [10, MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 6 * HOUR];
const TICKS = [1, 3, 6, 12, 24, 48]
  .map((count) => count * HOUR)
  .concat([1, 2, 4, 8].map((count) => count * WEEK));
const LONG_TICKS = [MONTH, 3 * MONTH, ...[1, 2, 5, 10, 20, 50, 100].map((count) => count * YEAR)];
const [MOST_TICKS, LETTER_PX] = [8, 7];
const LONGEST_FRAME_S = 0.25;
const [BEGINS, ENDS, PAYS] = ["▼", "▽", "◆"];

const timeline = $("#timeline");
const share = (time) => `${(100 * time) / horizon()}%`;
let frame = null;
let pace = null;

function offerSpeeds() {
  const { kind, pulse } = state.run.info;
  if (pace === `${kind} ${pulse}`) return;
  pace = `${kind} ${pulse}`;
  const multiples = pulse >= YEAR ? [0.5, 1, 2, 5, 10] : [1, 3, 6, 12, 24];
  const speeds = kind === "streets" ? WALKING_SPEEDS : multiples.map((count) => count * pulse);
  const brief = (text) => text.replace(/(mo)nths?|(sec)onds?|(y)ea(r)s?/, "$1$2$3$4"); // for a phone
  const label = (speed) => `${brief(duration(speed)).replace(/^(?=\D)/, "1 ")}/s`;
  fill(
    $("#speed"),
    speeds.map((speed) => new Option(label(speed), speed)),
  );
  $("#speed").selectedIndex = 1;
}

function placed(node, time) {
  node.style.left = share(time);
  return node;
}

/** As many as have room for their labels. */
function drawTicks() {
  const { info } = state.run;
  const label = (time) => whenText(time, info).replace(/^\d{4}-(.*)T/, "$1 ");
  const every = (step) => Array.from({ length: horizon() / step + 1 }, (_, i) => i * step);
  const fits = (step) => {
    if (horizon() / step > MOST_TICKS) return false;
    const letters = Math.max(...every(step).map((time) => label(time).length));
    return ($("#ticks").clientWidth * step) / horizon() >= (letters + 2) * LETTER_PX;
  };
  const sizes = info.pulse >= MONTH ? LONG_TICKS : TICKS;
  const step = [...sizes, floorTo(horizon() / 4, sizes.at(-1))].find(fits) ?? horizon();
  fill(
    $("#ticks"),
    every(step).map((time) => placed(el("span", label(time)), time)),
  );
}

function drawTrack() {
  const { info } = state.run;
  timeline.max = horizon();
  $("#clock").classList.toggle("dated", Boolean(info.start_date));
  $("#reached").style.width = share(info.time);
  drawTicks();
  drawMarks();
}

/** A sign for each moment at which a policy begins, ends or pays, and a band for as long as it lasts. */
function drawMarks() {
  const signs = new Map();
  const spans = [];
  const note = (time, sign, text) => {
    if (!signs.has(time)) signs.set(time, { sign, texts: new Set() });
    signs.get(time).texts.add(text);
  };
  for (const { time, until, text, words } of branches().flatMap(({ info }) => info.marks)) {
    note(time, BEGINS, `${words}\n${text}`);
    if (until) spans.push([time, until, "i"]);
    if (until) note(until, ENDS, `End of: ${words}`);
  }
  for (const { closures, payouts } of branches().map((branch) => branch.policies)) {
    closures.forEach(({ time, edges }, i) => {
      if (edges.length) spans.push([time, closures[i + 1]?.time ?? Infinity, "i.closed"]);
      else note(time, ENDS, "The streets are open again");
    });
    for (const { time, text } of payouts) note(time, PAYS, text);
  }

  const buttons = [...signs].filter(([time]) => time <= horizon()).sort(([a], [b]) => a - b);
  const button = ([time, { sign, texts }]) => {
    const title = [moment(time, state.run.info), ...texts].join("\n");
    // Regular payments would be a long way round for the Tab key.
    const own = { title, ariaLabel: title, tabIndex: sign === PAYS ? -1 : 0 };
    return placed(el("button", { ...own, onclick: () => seek(time) }, sign), time);
  };
  const band = ([start, end, name]) => {
    const node = placed(el(name), start);
    node.style.width = share(Math.max(0, Math.min(end, horizon()) - start));
    return node;
  };
  fill($("#marks"), buttons.map(button));
  fill($("#spans"), spans.map(band));
}

function drawTime() {
  const text = moment(state.time, state.run.info);
  timeline.value = Math.floor(state.time);
  timeline.ariaValueText = text;
  write($("#clock"), text);
}

function play(before) {
  frame = requestAnimationFrame((now) => {
    play(now);
    // A hidden tab gets no frames, and should not leap ahead on its return.
    const elapsed = Math.min((now - (before ?? now)) / 1000, LONGEST_FRAME_S);
    const next = state.time + elapsed * $("#speed").value;
    // On a server too slow for the prefetch, waiting is better than showing an empty town.
    if (branches().every(({ traffic }) => traffic?.ready(next) ?? true)) setTime(next);
    if (state.time >= reached() && !branches().some(underWay)) setMode({ playing: false });
  });
}

function toggle() {
  if (!state.playing && state.time >= reached() && !branches().some(underWay)) setTime(0);
  setMode({ playing: !state.playing, live: false });
}

function step(direction) {
  const { kind, pulse } = state.run.info;
  const size = kind === "streets" ? Math.max(MINUTE, $("#speed").value) : pulse;
  const round = direction > 0 ? Math.floor : Math.ceil;
  seek((round(state.time / size) + direction) * size);
}

on("opened", offerSpeeds);
on("opened grown", drawTrack);
on("opened grown time", drawTime);
on("mode", () => {
  write($("#play"), state.playing ? "Pause" : "Play");
  $("#live").ariaPressed = state.live;
  cancelAnimationFrame(frame);
  if (state.playing) play();
});
on("opened grown listing", () => ($("#live").hidden = !state.run || !underWay(state.run)));

new ResizeObserver(() => state.run && drawTicks()).observe($("#ticks"));
$("#play").onclick = toggle;
$("#live").onclick = () => {
  setMode({ live: !state.live, playing: false });
  if (state.live) setTime(state.run.info.time);
};
timeline.oninput = () => seek(timeline.valueAsNumber);

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (!state.run || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey)
    return;
  if (target.closest("dialog, select, #finder, .scroll")) return;
  if (key === " " && !target.closest("button, summary")) toggle();
  else if (key === "ArrowRight") step(1);
  else if (key === "ArrowLeft") step(-1);
  else return;
  event.preventDefault();
});
