// The panel of one agent at the time on show, and a model's prompts and replies.

import { get, paced } from "./api.js";
import { $, complain, el, fill, link } from "./dom.js";
import { moment, number, words } from "./format.js";
import { branches, on, pick, state, timeIn } from "./state.js";

const panel = $("#agent");
const folded = new Set(); // titles that the user has shut, which stay so as time moves
let drawn = null;

function show(value, branch) {
  if (value == null) return "–";
  if (typeof value === "number") return number(value);
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "string") return value;
  if (Array.isArray(value))
    return el(
      "span",
      value.map((item, i) => [i > 0 && ", ", show(item, branch)]),
    );
  if (typeof value.id === "string")
    return link(value.name || value.id, () => pick(branch, value.id));
  return JSON.stringify(value);
}

function table({ columns, rows }, branch) {
  const numeric = columns.map(
    (name, i) => name !== "time" && rows.some((row) => typeof row[i] === "number"),
  );
  const cell = (value, i) => {
    if (columns[i] === "time" && value != null)
      return el("td.time", moment(value, branch.info, true));
    const tag = numeric[i] ? "td.number" : value?.length > 24 ? "td.prose" : "td";
    return el(tag, show(value, branch));
  };
  const head = el(
    "tr",
    columns.map((name, i) => el(numeric[i] ? "th.number" : "th", words(name))),
  );
  return el(
    "table",
    el("thead", head),
    el(
      "tbody",
      rows.map((row) => el("tr", row.map(cell))),
    ),
  );
}

function section(title, content) {
  const details = el("details", { open: !folded.has(title) }, el("summary", title));
  details.append(el("div.scroll", content));
  details.ontoggle = () => folded[details.open ? "delete" : "add"](title);
  return details;
}

const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

async function showCall(run, key) {
  const { model, messages, tools, reply } = await get("call", { run, key });
  fill(
    $("#call > div"),
    el("p.note", model),
    messages.map(({ role, content }) => [el("h3.kicker", role), el("pre", asText(content))]),
    tools.length > 0 && [el("h3.kicker", "Tools on offer"), el("p.note", tools.join(", "))],
    el("h3.kicker", "Reply"),
    el("pre.reply", reply),
  );
  $("#call").showModal();
}

function decision({ time, action, arguments: given, problem, key }, { info }) {
  const details = given && asText(given);
  return el(
    "li",
    el(
      "p",
      el("span", el("small", moment(time, info, true)), " ", words(action || "no action")),
      key && link("Prompt and reply", () => showCall(info.id, key).catch(complain)),
    ),
    details && details !== "{}" ? el("p.note", details) : null,
    problem && el("p.failed", problem),
  );
}

function draw({ id, kind, name, attributes, sections, decisions }, branch) {
  const facts = Object.entries(attributes)
    .filter(([label]) => label !== "lon" && label !== "lat") // the map says it better
    .map(([label, value]) => el("div", el("dt", words(label)), el("dd", show(value, branch))));
  const twin = branches().find((each) => each !== branch);
  fill(
    panel,
    el("p.kicker", [attributes.category ?? kind, name !== id && id].filter(Boolean).join(" · ")),
    el("h2", name || id),
    twin &&
      el(
        "p.note",
        `In ${branch.name}. `,
        link(`See in ${twin.name}`, () => cross(twin, id)),
      ),
    decisions.length > 0 &&
      section(
        "The model’s decisions",
        el(
          "ol",
          decisions.map((each) => decision(each, branch)),
        ),
      ),
    sections
      .filter(({ rows }) => rows.length)
      .map((each) => section(each.title, table(each, branch))),
    facts.length > 0 && section("Attributes, as first recorded", el("dl", facts)),
  );
}

/** An agent of one branch may never have come in the other. */
async function cross(twin, id) {
  try {
    const { agents } = await get("agents", { run: twin.info.id, q: id });
    if (!agents.some((agent) => agent.id === id)) throw new Error(`${id} is not in ${twin.name}.`);
    pick(twin, id);
  } catch (error) {
    complain(error);
  }
}

const refresh = paced(async () => {
  const { picked } = state;
  if (state.tab !== "agent" || !picked) return;
  const { branch, id } = picked;
  const agent = await get("agent", { run: branch.info.id, id, time: timeIn(branch) });
  const content = JSON.stringify(agent);
  if (picked !== state.picked || content === drawn) return;
  // Time moving on should not throw the reader back to the top of a table.
  const scrolls = () => [...panel.querySelectorAll(".scroll")];
  const places = scrolls().map((box) => [box.scrollLeft, box.scrollTop]);
  draw(agent, branch);
  scrolls().forEach((box, i) => places[i] && box.scrollTo(...places[i]));
  drawn = content;
}, 400);

on("opened picked", () => {
  drawn = null;
  const where = state.run.map ? "Click anyone on the map, or search" : "Search";
  fill(panel, el("p.note", state.picked ? "Loading…" : `${where} for someone above.`));
});
on("time tab picked", refresh);
