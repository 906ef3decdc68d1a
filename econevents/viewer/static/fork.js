// "Fork here": a form made from the scenario's interventions, and stopping a branch under way.

import { post, token } from "./api.js";
import { $, complain, el, fill, link, tell, write } from "./dom.js";
import { DAY, currencyOf, floorTo, mayBeMonths, parseWhen, whenText, words } from "./format.js";
import { expect, stop } from "./session.js";
import { branches, jobOf, on, setMode, state, timeIn } from "./state.js";

const NO_TOKEN =
  "To fork, open the whole address that “econevents serve” printed, with its #token.";
const NO_BUDGET =
  "A model drives this run, and the viewer was started with no budget for it. " +
  "A branch can go on only while its prompts are ones that were already answered.";

const form = $("#forking form");
const readers = new WeakMap(); // from a change's fieldset to the function that reads it
let parent = null;
let starting = false;

function setStarting(now) {
  starting = now;
  $("#start").disabled = starting || !token();
  write($("#start"), starting ? "Starting…" : "Run the branch");
  write($("#forking .close"), starting ? "Hide" : "Cancel");
}

function input({ type, options, min, max, required, default: usual }) {
  const known = `${usual ?? ""}`;
  if (type === "choice" || type === "boolean") {
    const choices = (options ?? ["true", "false"]).map((choice) => new Option(choice, choice));
    return el("select", { required }, new Option(known && `(${known})`, ""), choices);
  }
  // Plain text, even for numbers: the server checks what was typed, and says what is wrong with it.
  const limits = [min != null && `from ${min}`, max != null && max < 1e9 && `up to ${max}`].filter(
    Boolean,
  );
  const hints = [known && `default ${known}`, limits.join(" ")].filter(Boolean).join(", ");
  return el("input", {
    required,
    placeholder: hints || (type === "value" ? "a Python value" : type),
  });
}

/** The fields of one control, and a function that reads them as a change. */
function fieldsOf({ name, doc, is_call, takes_period, fields, unit }) {
  const inputs = fields.map((field) => input({ ...field, required: field.required || !is_call }));
  const within = unit === "money" ? currencyOf(parent) : unit === "count" ? "" : unit;
  const title = ({ name }) => words(name) + (within ? ` (${within})` : "");
  const labels = fields.map((field, i) => el("label", title(field), inputs[i]));
  const until = takes_period && el("input", { placeholder: is_call ? "optional" : "for good" });
  const nodes = [
    doc ? el("p.note", doc.replaceAll("`", "")) : null,
    el("div.fields", labels, until && el("label", "Until", until)),
  ];
  const reader = () => {
    const typed = fields.map((field, i) => [field.name, inputs[i].value]);
    const values = Object.fromEntries(typed.filter(([, text]) => text.trim()));
    return { name, values, until: (until && until.value.trim()) || null };
  };
  return { nodes, reader };
}

function addChange() {
  const group = (label, isCall) => {
    const own = parent.controls.filter((control) => control.is_call === isCall);
    return (
      own.length > 0 &&
      el(
        "optgroup",
        { label },
        own.map(({ name, label }) => new Option(label || name, name)),
      )
    );
  };
  const groups = [group("Interventions", true), group("Parameters", false)];
  const select = el("select", { ariaLabel: "Change" }, new Option("Choose a change…", ""), groups);
  const header = el(
    "header",
    select,
    link("Remove", () => box.remove()),
  );
  const box = el("fieldset", header);
  select.onchange = () => {
    const control = parent.controls.find(({ name }) => name === select.value);
    const { nodes = [], reader } = control ? fieldsOf(control) : {};
    while (header.nextSibling) header.nextSibling.remove();
    box.append(...nodes.filter(Boolean));
    box.ariaLabel = select.value;
    readers.set(box, reader);
  };
  $("#changes").append(box);
  select.focus();
}

function begin() {
  setMode({ playing: false, live: false });
  const { info } = state.run;
  // The last form's changes are kept for another try, unless they are another scenario's.
  if (parent?.scenario !== info.scenario) fill($("#changes"));
  parent = info;
  const at = floorTo(timeIn(state.run), info.pulse > DAY ? info.pulse : 1);
  const further = info.pulse > DAY ? 12 * info.pulse : 7 * DAY;
  form.elements.at.value = whenText(at, info);
  form.elements.until.value = whenText(at < info.until ? info.until : at + further, info);
  form.elements.future.value = 0;
  $("#add-change").hidden = !info.controls.length;
  const unpaid = info.uses_model && !state.listing.may_spend;
  tell($("#fork-hint"), token() ? unpaid && NO_BUDGET : NO_TOKEN);
  tell($("#fork-error"), null);
  setStarting(starting);
  $("#forking").showModal();
  if (info.controls.length && !$("#changes").childElementCount) addChange();
}

function refuse(field, message) {
  field.ariaInvalid = true;
  field.focus();
  throw new Error(message);
}

function read() {
  const { at, until, future } = form.elements;
  for (const field of form.elements) field.ariaInvalid = null;
  if (mayBeMonths(at.value))
    refuse(at, `“${at.value}” is ambiguous. Write mo for months, or m for minutes.`);
  if (parseWhen(at.value, parent) === null)
    refuse(at, `“${at.value}” is not a time. Write one such as 2d12h.`);
  if (!/^\d*$/.test(future.value.trim())) refuse(future, "A future is a whole number, from 0 up.");
  const blank = form.querySelector(":required:invalid");
  if (blank) {
    const label = blank.parentNode.firstChild.textContent.toLowerCase();
    refuse(
      blank,
      `Fill in “${label}” for ${blank.closest("fieldset").ariaLabel}, or remove that change.`,
    );
  }
  return {
    run: parent.id,
    at: parseWhen(at.value, parent),
    until: until.value.trim() || parent.until,
    future: Number(future.value),
    changes: [...$("#changes").children].flatMap((box) => readers.get(box)?.() ?? []),
  };
}

form.onsubmit = async (event) => {
  event.preventDefault();
  setStarting(true);
  tell($("#fork-error"), null);
  try {
    const asked = read();
    const { run } = await post("fork", asked);
    // Values are checked by the fork's own process, so the form stays until that has started.
    await expect(run, asked.run, asked.at);
    $("#forking").close();
  } catch (error) {
    if ($("#forking").open) tell($("#fork-error"), error.message);
    else complain(error);
  }
  setStarting(false);
};

$("#fork").onclick = begin;
$("#add-change").onclick = addChange;

const stoppable = () => branches().findLast(({ info }) => jobOf(info.id)?.running);

on("opened listing", () => ($("#stop").hidden = !token() || !stoppable()));
$("#stop").onclick = () => stop(stoppable().info.id).catch(complain);
