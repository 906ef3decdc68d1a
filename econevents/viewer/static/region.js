// A map of places: a region's settlements and routes, or agents on a grid or in their homes.

import { get, paced } from "./api.js";
import { frame } from "./camera.js";
import { colouringOf } from "./colouring.js";
import { $, disc, el, fill, swatch } from "./dom.js";
import { clamp, floorTo, moment, words } from "./format.js";
import { Ground } from "./ground.js";
import { nearest } from "./pane.js";
import { state, timeIn } from "./state.js";

const ROUTES = { river: "#56b4e9", canal: "#0072b2", sea: "#009e73" };
const ROAD = "#b9bec4";
const HOME_M = 14;

let shown = [];

/** What the reader must know so as not to take one moment's picture for another's. */
function caveats(scenes) {
  const { region, branch, streets } = scenes.at(-1);
  const { routes, routes_at, placed_at, counted_at } = region;
  const when = (time) => moment(time, branch.info);
  const notes = [
    routes.some(({ kind }) => kind !== "river") && "Dashed: under half its condition",
    routes.length > 0 &&
      routes_at > timeIn(branch) &&
      `Routes are faint, as they are first known at ${when(routes_at)}`,
    streets && (streets.attribution || (streets.fictional && "A fictional town")),
  ];
  // A branch counts its agents at the fork, where its parent does not.
  const each = (scene) => `${when(scene.region.placed_at)} in ${scene.branch.name}`;
  const differ = scenes.some((scene) => (scene.region.placed_at ?? placed_at) !== placed_at);
  return [
    counted_at && el("b.when", `As of ${differ ? scenes.map(each).join(", but ") : when(placed_at)}`),
    counted_at && el("span", "Who is where is recorded only as a run begins and ends"),
    ...notes.filter(Boolean).map((note) => el("span", note)),
  ];
}

const refresh = paced(async () => {
  const scenes = shown;
  await Promise.all(scenes.map((scene) => scene.fetch()));
  if (!scenes[0].pane.node.isConnected) return;
  const regions = scenes.map((scene) => scene.region);
  frame(scenes.at(-1).outline);
  const colouring = colouringOf(regions);
  const kinds = new Set(regions.flatMap(({ routes }) => routes.map((route) => route.kind)));
  fill(
    $("#legend"),
    colouring.legend,
    [...kinds].map((kind) => swatch(ROUTES[kind] ?? ROAD, words(kind), "line")),
    caveats(scenes),
  );
  for (const scene of scenes) {
    scene.colouring = colouring;
    scene.pane.repaint();
  }
}, 100);

export class Region {
  region = { settlements: [], routes: [], values: {} };
  #asked = null;
  #ground = null;

  constructor(branch, pane) {
    this.branch = branch;
    this.pane = pane;
  }

  static update(scenes) {
    shown = scenes;
    refresh();
  }

  async fetch() {
    const { id, pulse, plane, has_streets, time: end, status } = this.branch.info;
    if (plane === "map" && has_streets && !this.streets) {
      this.streets = await get("map", { run: id });
      this.#ground = new Ground(this.streets, () => this.pane.repaint());
    }
    // Nothing is recorded within a pulse, unless the run ends there. As it grows, so may a scale.
    const now = timeIn(this.branch);
    const time = now === end ? now : floorTo(now, pulse);
    const asked = `${time} ${end} ${status}`;
    if (asked === this.#asked) return;
    this.region = await get("region", { run: id, time });
    this.#asked = asked;
    // The first places seen frame the picture, so that it holds still as agents move.
    if (!this.outline?.length) this.outline = this.region.settlements.map(({ x, y }) => [x, y]);
  }

  /** Half the width of a place's mark. */
  #radius(view) {
    const { plane } = this.branch.info;
    if (plane === "grid") return 0.45 * view.scale;
    if (plane === "map") return this.streets ? clamp((HOME_M * view.scale) / 2, 2.5, 9) : 3;
    const room = Math.min(view.width, view.height) / Math.sqrt(this.region.settlements.length);
    return clamp(room / 9, 4, 14);
  }

  drawStill(context, view) {
    if (!this.colouring) return;
    const { region } = this;
    const radius = this.#radius(view);
    const areSettlements = this.branch.info.plane === "region";
    this.#ground?.draw(context, view);
    this.#drawRoutes(context, view);
    Object.assign(context, { lineWidth: 1, strokeStyle: "#5f6771" });
    for (const place of region.settlements) {
      const [x, y] = [view.x(place.x), view.y(place.y)];
      context.fillStyle = this.colouring.colour(region, place);
      if (areSettlements) {
        disc(context, x, y, radius);
        context.fill();
        context.stroke();
      } else {
        context.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
      }
    }
    if (areSettlements) this.#drawNames(context, view, radius);
  }

  #drawRoutes(context, view) {
    const { routes, routes_at } = this.region;
    context.globalAlpha = routes_at > timeIn(this.branch) ? 0.35 : 1;
    for (const { kind, x1, y1, x2, y2, condition } of routes) {
      const sound = clamp(condition ?? 1, 0, 1);
      context.strokeStyle = ROUTES[kind] ?? ROAD;
      context.lineWidth = kind in ROUTES ? 1.2 + 2 * sound : 1;
      context.setLineDash(sound < 0.5 ? [4, 4] : []);
      context.beginPath();
      context.moveTo(view.x(x1), view.y(y1));
      // A sea route bows aside, since straight it would hide the towns between its ports.
      const bow = kind === "sea" ? 0.3 : 0;
      const [x, y] = [
        (x1 + x2) / 2 + bow * Math.abs(y2 - y1),
        (y1 + y2) / 2 + bow * Math.abs(x2 - x1),
      ];
      context.quadraticCurveTo(view.x(x), view.y(y), view.x(x2), view.y(y2));
      context.stroke();
    }
    context.setLineDash([]);
    context.globalAlpha = 1;
  }

  /** A name is left out where it would cover a settlement or another name. Zooming makes room. */
  #drawNames(context, view, radius) {
    const { settlements } = this.region;
    const spots = settlements.map(({ x, y }) => ({ x: view.x(x), y: view.y(y) }));
    const taken = spots.map(({ x, y }) => ({ left: x - radius, right: x + radius, y }));
    Object.assign(context, { font: "11px system-ui, sans-serif", lineWidth: 3, lineJoin: "round" });
    Object.assign(context, { fillStyle: "#22272e", strokeStyle: "#f8f7f4" });
    settlements.forEach(({ id, name }, i) => {
      const [text, { x, y }] = [name || id, spots[i]];
      const { width } = context.measureText(text);
      const covers = (start) => (box) =>
        box.left < start + width && box.right > start && Math.abs(box.y - y) < 13;
      const fits = (at) => at >= 0 && at + width <= view.width && !taken.some(covers(at));
      const left = [x + radius + 3, x - radius - 3 - width].find(fits);
      if (left === undefined) return;
      taken.push({ left, right: left + width, y });
      context.strokeText(text, left, y + 4);
      context.fillText(text, left, y + 4);
    });
  }

  drawMoving(context, view) {
    const picked = this.region.settlements.find(({ id }) => id === state.picked?.id);
    if (!picked) return;
    Object.assign(context, { lineWidth: 2, strokeStyle: "#22272e" });
    disc(context, view.x(picked.x), view.y(picked.y), 1.2 * this.#radius(view) + 4);
    context.stroke();
  }

  find(point, view, reach) {
    const found = nearest(this.region.settlements, point, view, reach + this.#radius(view));
    if (!found || !this.colouring) return null;
    const lines = [found.name || found.id, found.group, this.colouring.reading(this.region, found)];
    return { id: found.id, text: lines.filter(Boolean).join("\n") };
  }
}
