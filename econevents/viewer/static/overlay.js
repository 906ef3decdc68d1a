// What lies over the streets: zones, closures, who was paid, and the place that is being chosen.

import { disc, swatch } from "./dom.js";
import { clamp, moment } from "./format.js";
import { nearest } from "./pane.js";
import { outline, zoneTitle } from "./places.js";
import { state } from "./state.js";

const CLOSED = "#c1121f";
const PAID = "#f0e442";
const ZONE = "#8a7fb5";
const CHOSEN = "#0072b2";
const INK = "#22272e";

function stroke(context, colour, width, dashes = []) {
  context.lineCap = dashes.length ? "butt" : "round";
  context.lineJoin = "round";
  context.strokeStyle = colour;
  context.lineWidth = width;
  context.setLineDash(dashes);
  context.stroke();
  context.setLineDash([]);
}

const streetWidth = (view) => clamp(6 * view.scale ** 0.5, 3.5, 10);

export class Overlay {
  closure = null; // the one in force
  recipients = []; // those paid so far

  constructor(branch) {
    this.branch = branch;
  }

  /** True if it now looks different. */
  moveTo(time) {
    const { closures, recipients } = this.branch.policies;
    const closure = closures.findLast((each) => each.time <= time);
    const count = recipients.findLastIndex((each) => each.time <= time) + 1;
    if (closure === this.closure && count === this.recipients.length) return false;
    Object.assign(this, { closure, recipients: recipients.slice(0, count) });
    return true;
  }

  draw(context, view) {
    const { places } = this.branch;
    outline(
      context,
      view,
      places.zones.flatMap((zone) => zone.rings),
    );
    stroke(context, ZONE, 1.2, [6, 4]);
    outline(context, view, places.linesOf(this.closure?.edges ?? []));
    stroke(context, CLOSED, streetWidth(view));
    stroke(context, "white", 1, [3, 5]);

    const size = clamp(9 * view.scale ** 0.35, 3.5, 9);
    context.fillStyle = PAID;
    for (const { x, y } of this.recipients) {
      context.beginPath();
      for (const [across, down] of [
        [0, -1],
        [1, 0],
        [0, 1],
        [-1, 0],
      ]) {
        context.lineTo(view.x(x) + size * across, view.y(y) + size * down);
      }
      context.closePath();
      context.fill();
      stroke(context, INK, 1);
    }
  }

  drawChoice(context, view, hovered) {
    const { street, zone, corners } = state.chosen ?? {};
    const lit = state.wanted === "zone" ? hovered?.zone : null;
    context.fillStyle = `${CHOSEN}1c`;
    for (const rings of [
      zone?.rings,
      lit?.rings,
      corners && [[...corners, ...corners.slice(0, 1)]],
    ]) {
      outline(context, view, rings ?? []);
      context.fill("evenodd");
      stroke(context, CHOSEN, 2);
    }
    context.fillStyle = CHOSEN;
    for (const [x, y] of corners ?? []) {
      disc(context, view.x(x), view.y(y), 4.5);
      context.fill();
    }
    const under = ["zone", "area"].includes(state.wanted) ? null : hovered?.street;
    for (const [each, colour] of [
      [under, `${CHOSEN}55`],
      [street, `${CHOSEN}bb`],
    ]) {
      outline(context, view, this.branch.places.linesOf(each?.edges ?? []));
      stroke(context, colour, streetWidth(view) + 2);
    }
  }

  recipientNear(point, view, reach) {
    const found = nearest(this.recipients, point, view, reach);
    if (!found) return null;
    const when = moment(found.time, this.branch.info);
    return { id: found.id, text: `${found.id}\nFirst paid ${found.first}\n${when}` };
  }

  label({ edge, street, zone }) {
    const lines = [street?.name ?? (edge !== null && "A way with no name")];
    if (this.closure?.edges.includes(edge)) {
      const { info, policies } = this.branch;
      const opens = ({ time, edges }) => time > this.closure.time && !edges.includes(edge);
      const end = policies.closures.find(opens);
      lines.push(end ? `Closed until ${moment(end.time, info)}` : "Closed");
    }
    return [...lines, zone && zoneTitle(zone)].filter(Boolean).join("\n");
  }
}

export function keyToOverlays(branches) {
  const any = (has) => branches.some(has);
  return [
    any(({ policies }) => policies.closures.length) && swatch(CLOSED, "Closed", "line"),
    any(({ policies }) => policies.recipients.length) && swatch(PAID, "Recipient", "diamond"),
    any(({ places }) => places.zones.length) && swatch(ZONE, "Zone", "line"),
  ];
}
