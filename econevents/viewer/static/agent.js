// The panel of one agent at the time on show.

import { get, paced } from "./api.js";
import { showCall } from "./call.js";
import { $, complain, el, fill, link } from "./dom.js";
import { alike, moment, number, percent, words } from "./format.js";
import { branches, on, pick, state, timeIn } from "./state.js";

const panel = $("#agent");
const folded = new Set(); // titles that the user has shut, which stay so as time moves
let drawn = null;

const heading = (name, unit) => (unit && unit !== "share" ? `${words(name)}, ${unit}` : words(name));

function show(value, branch, unit = "", figure = number) {
  if (value == null) return "–";
  if (typeof value === "number") return (unit === "share" ? percent : figure)(value);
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

function table({ columns, units, rows }, branch) {
  const numeric = columns.map(
    (name, i) => name !== "time" && rows.some((row) => typeof row[i] === "number"),
  );
  const figures = columns.map((_, i) => alike(rows.map((row) => row[i])));
  const cell = (value, i) => {
    if (columns[i] === "time" && value != null)
      return el("td.time", moment(value, branch.info, true));
    const tag = numeric[i] ? "td.number" : value?.length > 24 ? "td.prose" : "td";
    return el(tag, show(value, branch, units[columns[i]], figures[i]));
  };
  const head = el(
    "tr",
    columns.map((name, i) => el(numeric[i] ? "th.number" : "th", heading(name, units[name]))),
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

function decision({ time, action, arguments: given, refusal, problem, key }, { info }) {
  return el(
    "li",
    el(
      "p",
      el("span", el("small", moment(time, info, true)), " ", words(action || "no action")),
      key && link("Prompt and reply", () => showCall(info.id, key).catch(complain)),
    ),
    given && given !== "{}" ? el("p.note", given) : null,
    refusal && el("p.failed", `Refused: ${refusal.replaceAll("_", " ")}`),
    problem && el("p.failed", problem),
  );
}

/** A column for each time at which the run counted its agents, less what is known for now. */
function recorded({ counted, now, units }, branch) {
  const told = ["kind", "name", "lon", "lat", ...Object.keys(now)]; // by the heading or the map
  const names = new Set(counted.flatMap(({ attributes }) => Object.keys(attributes)));
  const rows = [...names]
    .filter((name) => !told.includes(name))
    .map((name) => {
      const values = counted.map(({ attributes }) => show(attributes[name], branch, units[name]));
      return el(
        "tr",
        el("td", heading(name, units[name])),
        values.map((value) => el("td.number", value)),
      );
    });
  const times = counted.map(({ time }) => el("th.number", moment(time, branch.info)));
  const head = el("thead", el("tr", el("th", "Recorded at"), times));
  return rows.length > 0 && section("Attributes", el("table", head, el("tbody", rows)));
}

function draw(agent, branch) {
  const { id, kind, name, attributes, now, units, sections, decisions } = agent;
  const facts = Object.entries(now).map(([label, value]) =>
    el("div", el("dt", heading(label, units[label])), el("dd", show(value, branch, units[label]))),
  );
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
    facts.length > 0 && el("dl", facts),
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
    recorded(agent, branch),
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
  const where = state.run.info.kind === "charts" ? "Search" : "Click the map, or search";
  fill(panel, el("p.note", state.picked ? "Loading…" : `${where} for someone above.`));
});
on("time tab picked", refresh);
