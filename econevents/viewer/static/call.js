// All that a model was sent for one decision, and its reply.

import { get } from "./api.js";
import { $, el, fill } from "./dom.js";

const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value, null, 2));

function tool({ function: { name, description, ...rest } }) {
  return el(
    "li",
    el("p", el("code", name), " ", description),
    el("details", el("summary.note", "Its arguments, as sent"), el("pre", asText(rest))),
  );
}

export async function showCall(run, key) {
  const { model, request, reply } = await get("call", { run, key });
  const { messages, tools = [], ...settings } = request;
  fill(
    $("#call > div"),
    el("p.note", model),
    messages.map(({ role, content }) => [el("h3.kicker", role), el("pre", asText(content))]),
    el("h3.kicker", "Reply"),
    el("pre.reply", reply),
    tools.length > 0 && [el("h3.kicker", "Tools on offer"), el("ul", tools.map(tool))],
    el("h3.kicker", "The rest of the request"),
    el("pre", asText(settings)),
  );
  $("#call").showModal();
}
