// The changes in a fork's form, whose fields are made from the scenario's interventions.

import { ask, unitOf } from "./choosing.js";
import { $, el, fill, link } from "./dom.js";
import { currencyOf, words } from "./format.js";

const list = $("#changes");
const readers = new WeakMap(); // from a change's fieldset to the function that reads it
let branch = null;
let present = {}; // each parameter's value at the time of the fork

const namesOf = (unit) =>
  ({ street: branch.places?.streets, zone: branch.places?.zones })[unit]?.map(({ name }) => name);

function input(field, unit) {
  const { type, options, required } = field;
  const names = namesOf(unit);
  const choices = names?.length ? names : type === "boolean" ? ["true", "false"] : options;
  // Plain text, even for numbers: the server checks what was typed, and says what is wrong with it.
  if (!choices) return el("input", { required, autocomplete: "off" });
  return el(
    "select",
    { required },
    new Option("", ""),
    choices.map((each) => new Option(each, each)),
  );
}

/** Say in an empty field what holds if it is left so: a default, or a parameter's present value. */
function hint(node, control, { type, min, max, default: usual }) {
  const known = control.is_call
    ? usual != null && `default ${usual}`
    : control.name in present && `now ${present[control.name]}`;
  if (node.options)
    return (node.options[0].text = known ? `(${control.is_call ? usual : known})` : "");
  const limits = [min != null && `from ${min}`, max != null && max < 1e9 && `up to ${max}`];
  const hints = [known, limits.filter(Boolean).join(" ")].filter(Boolean).join(", ");
  node.placeholder = hints || (type === "value" ? "a Python value" : type);
}

function titleOf({ name }, unit) {
  const said = { money: currencyOf(branch.info), count: "", share: "0.1 is 10%" }[unit] ?? unit;
  return words(name) + (said && said !== name ? ` (${said})` : "");
}

/** The form makes way for the map, and comes back as it was. */
function mapLink(node, unit) {
  if (!(unit === "area" ? branch.places : namesOf(unit)?.length)) return null;
  return link(unit === "area" ? "Draw on the map" : "Choose on the map", async () => {
    $("#forking").close();
    node.value = (await ask(unit)) ?? node.value;
    $("#forking").showModal();
    node.focus();
  });
}

/** The fields of one control, with functions that read them as a change, and renew their hints. */
function fieldsOf(control, values) {
  const { name, doc, is_call, takes_period, fields } = control;
  const inputs = [];
  const cells = fields.map((field) => {
    const unit = unitOf(control, field);
    const node = input({ ...field, required: field.required || !is_call }, unit);
    node.value = values[field.name] ?? "";
    inputs.push(node);
    return el("div", el("label", titleOf(field, unit), node), mapLink(node, unit));
  });
  const until = takes_period && el("input", { placeholder: is_call ? "optional" : "for good" });
  return {
    nodes: [
      doc ? el("p.note", doc.replaceAll("`", "")) : null,
      el("div.fields", cells, until && el("div", el("label", "Until", until))),
    ],
    renew: () => fields.forEach((field, i) => hint(inputs[i], control, field)),
    read() {
      const typed = fields.map((field, i) => [field.name, inputs[i].value]);
      const given = Object.fromEntries(typed.filter(([, text]) => text.trim()));
      return { name, values: given, until: (until && until.value.trim()) || null };
    },
  };
}

/** An empty one, or one that is filled in, as `{ name, values }`. */
export function addChange(proposal = null) {
  const { controls } = branch.info;
  const group = (label, isCall) => {
    const own = controls.filter((control) => control.is_call === isCall);
    const options = own.map(({ name, label }) => new Option(label || words(name), name));
    return own.length > 0 && el("optgroup", { label }, options);
  };
  const groups = [group("Interventions", true), group("Parameters", false)];
  const select = el("select", { ariaLabel: "Change" }, new Option("Choose a change…", ""), groups);
  const header = el(
    "header",
    select,
    link("Remove", () => box.remove()),
  );
  const box = el("fieldset", header);
  const show = (values) => {
    const control = controls.find(({ name }) => name === select.value);
    const reader = control && fieldsOf(control, values);
    while (header.nextSibling) header.nextSibling.remove();
    box.append(...(reader?.nodes.filter(Boolean) ?? []));
    box.ariaLabel = select.value;
    readers.set(box, reader);
    reader?.renew();
  };
  select.onchange = () => show({});
  list.append(box);
  select.focus();
  if (!proposal) return;
  select.value = proposal.name;
  show(proposal.values);
}

export function clearChanges(of) {
  [branch, present] = [of, {}];
  fill(list);
}

const allReaders = () => [...list.children].flatMap((box) => readers.get(box) ?? []);

export const readChanges = () => allReaders().map((reader) => reader.read());

export function showValues(values) {
  present = values;
  for (const reader of allReaders()) reader.renew();
}
