// "Fork here": the form that starts a branch.

import { get, paced, post, token } from "./api.js";
import { addChange, clearChanges, readChanges, showValues } from "./changes.js";
import { abandon } from "./choosing.js";
import { $, complain, tell, write } from "./dom.js";
import { DAY, floorTo, mayBeMonths, parseWhen, whenText } from "./format.js";
import { expect, resume } from "./session.js";
import { on, setMode, showTab, state, timeIn, underWay } from "./state.js";

const NO_TOKEN =
  "To fork, open the whole address that “econevents serve” printed, with its #token.";
const NO_BUDGET =
  "A model drives this run, and the viewer was started with no budget for it. " +
  "A branch can go on only while its prompts are ones that were already answered.";

const form = $("#forking form");
const { at, until, future, also } = form.elements;
let parent = null;
let starting = false;

function setStarting(now) {
  starting = now;
  $("#start").disabled = starting || !token();
  write($("#start"), starting ? "Starting…" : "Run the branch");
  write($("#forking .close"), starting ? "Hide" : "Cancel");
}

const fetchValues = paced(async () => {
  const [asked, time] = [parent, parseWhen(at.value, parent.info)];
  if (time === null || !Number.isSafeInteger(time)) return;
  const { values } = await get("settings", { run: asked.info.id, time });
  if (asked === parent) showValues(values);
}, 100);

/** Past its end, the parent has nothing to compare with. If that is all there is, it goes on too. */
function offerParent() {
  const { info } = parent;
  const wasHidden = $("#also").hidden;
  $("#also").hidden = underWay(parent) || !(parseWhen(until.value, info) > info.time);
  if (wasHidden) also.checked = parseWhen(at.value, info) === info.time;
  write(
    $("#also span"),
    `Also continue ${parent.name} from its end, at ${whenText(info.time, info)}, to compare`,
  );
}

function begin(proposal) {
  setMode({ playing: false, live: false });
  abandon();
  parent = state.run;
  const { info } = parent;
  const time = floorTo(timeIn(parent), info.pulse > DAY ? info.pulse : 1);
  const further = info.pulse > DAY ? 12 * info.pulse : 7 * DAY;
  const end = underWay(parent) ? info.until : info.time;
  at.value = whenText(time, info);
  until.value = whenText(time < end ? end : time + further, info);
  future.value = 0;
  for (const field of form.elements) field.ariaInvalid = null;
  write($("#fork-title"), `Fork ${parent.name}`);
  $("#also").hidden = true;
  offerParent();
  clearChanges(parent);
  fetchValues();
  $("#add-change").hidden = !info.controls.length;
  const unpaid = info.uses_model && !state.listing.may_spend;
  tell($("#fork-hint"), token() ? unpaid && NO_BUDGET : NO_TOKEN);
  tell($("#fork-error"), null);
  setStarting(starting);
  $("#forking").showModal();
  if (info.controls.length) addChange(proposal);
}

function refuse(field, message) {
  field.ariaInvalid = true;
  field.focus();
  throw new Error(message);
}

function read() {
  const { info } = parent;
  for (const field of form.elements) field.ariaInvalid = null;
  if (mayBeMonths(at.value))
    refuse(at, `“${at.value}” is ambiguous. Write mo for months, or m for minutes.`);
  if (parseWhen(at.value, info) === null)
    refuse(at, `“${at.value}” is not a time. Write one such as 2d12h.`);
  if (!/^\d*$/.test(future.value.trim())) refuse(future, "A future is a whole number, from 0 up.");
  const blank = form.querySelector(":required:invalid");
  if (blank) {
    const label = blank.parentNode.firstChild.textContent.replace(/ \(.*/, "").toLowerCase();
    refuse(
      blank,
      `Fill in “${label}” for ${blank.closest("fieldset").ariaLabel}, or remove that change.`,
    );
  }
  return {
    run: info.id,
    at: parseWhen(at.value, info),
    until: until.value.trim() || info.until,
    future: Number(future.value),
    changes: readChanges(),
  };
}

form.onsubmit = async (event) => {
  event.preventDefault();
  setStarting(true);
  tell($("#fork-error"), null);
  try {
    const asked = read();
    const withParent = !$("#also").hidden && also.checked;
    const { run } = await post("fork", asked);
    // Values are checked by the fork's own process, so the form stays until that has started.
    await expect(run, asked.run, asked.at);
    $("#forking").close();
    showTab("effect");
    $("[data-tab=effect]").focus({ preventScroll: true });
    // Only now, when the fork has copied what it needs from the parent's folder.
    if (withParent) await resume(asked.run, asked.until).catch(notContinued);
  } catch (error) {
    if ($("#forking").open) tell($("#fork-error"), error.message);
    else complain(error);
  }
  setStarting(false);
};

function notContinued({ message }) {
  complain(new Error(`The parent was not continued. ${message}`));
}

at.oninput = fetchValues;
until.oninput = offerParent;
$("#fork").onclick = () => begin(null);
$("#add-change").onclick = () => addChange();
on("proposed", () => begin(state.proposal));
