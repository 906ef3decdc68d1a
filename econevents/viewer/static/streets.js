// Streets, with sellers sized by their takings, and people on their way.

import { get, paced } from "./api.js";
import { frame } from "./camera.js";
import { takers } from "./choosing.js";
import { $, blank, disc, el, fill, swatch } from "./dom.js";
import { HOUR, clamp, currencyOf, floorTo, number, words } from "./format.js";
import { Ground, drawScale } from "./ground.js";
import { Overlay, keyToOverlays } from "./overlay.js";
import { nearest } from "./pane.js";
import { state, timeIn } from "./state.js";
import { Traffic } from "./traffic.js";

const PEOPLE = ["#0072b2", "#d55e00", "#56b4e9", "#cc79a7"];
const INK = "#22272e";
const TAKINGS = "#e69f00";
const GAIN = "#009e73";
const LOSS = "#a0408a";
const IDLE = "#9aa1a9";
const SPRITE_PX = 12;

// Copying a small picture is several times cheaper than filling and outlining a circle.
const sprites = {};
function sprite(tint) {
  if (!sprites[tint]) {
    const context = blank(document.createElement("canvas"), SPRITE_PX, SPRITE_PX);
    for (const [colour, radius] of [
      ["white", 6],
      [tint, 4.7],
    ]) {
      context.fillStyle = colour;
      disc(context, SPRITE_PX / 2, SPRITE_PX / 2, radius);
      context.fill();
    }
    sprites[tint] = context.canvas;
  }
  return sprites[tint];
}

// Each class of walker gets its colour when it is first seen, and keeps it in every pane.
const tints = new Map();
function tintOf(kind) {
  if (!tints.has(kind)) {
    tints.set(kind, PEOPLE[tints.size] ?? INK);
    drawLegend(shown);
  }
  return tints.get(kind);
}

let shown = []; // the scenes on show
let fetched = null;
let keyed = []; // the policies that the legend explains

// A window's takings run to its end, which would show a branch's effect before its fork. So they
// are asked for apart, up to the time on show: to the hour during play, and else to the second.
const refreshTakings = paced(async () => {
  const scenes = shown;
  const now = floorTo(state.time, state.playing ? HOUR : 1);
  const ends = scenes.map(({ branch }) => Math.min(now, branch.info.time));
  if (fetched?.scene === scenes[0] && fetched.ends === `${ends}`) return;
  fetched = { scene: scenes[0], ends: `${ends}` };
  const answers = await Promise.all(
    scenes.map(({ branch }, i) =>
      get("window", { run: branch.info.id, start: ends[i], end: ends[i] }),
    ),
  );
  const [before, after] = answers.map((answer) => answer.takings);
  const largest = answers
    .flatMap((answer) => Object.values(answer.takings))
    .reduce((most, amount) => Math.max(most, amount), 0);
  scenes.forEach((scene, i) => {
    scene.takings = answers[i].takings;
    scene.baseline = after && i === 1 && ends[0] === ends[1] ? before : null;
    scene.largest = largest || 1;
    scene.pane.repaint();
  });
}, 200);

export class Streets {
  takings = {};
  baseline = null; // the other branch's takings, if this pane shows the difference
  largest = 1;
  people = [];

  constructor(branch, pane) {
    this.branch = branch;
    this.pane = pane;
    const { map } = branch;
    this.ground = new Ground(map, () => pane.repaint());
    this.overlay = new Overlay(branch);
    branch.traffic ??= new Traffic(branch);
    branch.traffic.onload = () => pane.redraw();
    // Life is where the sellers are, and a few far ones should not shrink it.
    const many = map.sellers.length >= 20;
    frame(many ? map.sellers.map(({ x, y }) => [x, y]) : map.nodes, 0.02);
  }

  static update(scenes) {
    const isNew = scenes[0] !== shown[0];
    shown = scenes;
    if (isNew) {
      tints.clear();
      scenes[0].branch.map.walkers.forEach(tintOf);
    }
    if (isNew || scenes.some(({ branch }, i) => branch.policies !== keyed[i])) drawLegend(scenes);
    keyed = scenes.map(({ branch }) => branch.policies);
    for (const { branch, overlay, pane } of scenes) {
      branch.traffic.want(state.time, state.playing);
      if (overlay.moveTo(timeIn(branch))) pane.repaint();
    }
    refreshTakings();
  }

  #change(id) {
    return this.baseline ? (this.takings[id] ?? 0) - (this.baseline[id] ?? 0) : 0;
  }

  drawStill(context, view) {
    this.ground.draw(context, view);
    const widest = clamp(26 * view.scale ** 0.7, 4, 28);
    const circle = ({ x, y }, amount, colour, opacity) => {
      disc(context, view.x(x), view.y(y), widest * (0.12 + Math.sqrt(amount / this.largest)));
      context.fillStyle = context.strokeStyle = colour;
      context.globalAlpha = opacity;
      context.fill();
      context.globalAlpha = Math.min(1, 2 * opacity);
      if (amount) context.stroke();
    };
    context.lineWidth = 1;
    for (const seller of this.branch.map.sellers) {
      const amount = Math.max(0, this.takings[seller.id] ?? 0);
      const change = this.#change(seller.id);
      if (Math.abs(change) > 1e-6) circle(seller, Math.abs(change), change > 0 ? GAIN : LOSS, 0.4);
      else if (amount) circle(seller, amount, this.baseline ? IDLE : TAKINGS, 0.3);
      else circle(seller, 0, IDLE, 0.7);
    }
    context.globalAlpha = 1;
    this.overlay.draw(context, view);
    drawScale(context, view);
  }

  drawMoving(context, view) {
    this.overlay.drawChoice(context, view, this.pane.hovered);
    // While a window is on its way, the last crowd stays, faded.
    const people = this.branch.traffic.at(state.time);
    this.people = people ?? this.people;
    const walker = clamp(13 * view.scale ** 0.35, 5, 14);
    for (const walking of [false, true]) {
      const size = walking ? walker : 0.68 * walker;
      context.globalAlpha = (walking ? 1 : 0.75) * (people ? 1 : 0.4);
      for (const { kind, trip, x, y } of this.people) {
        if (Boolean(trip) !== walking) continue;
        const dot = sprite(tintOf(kind));
        context.drawImage(dot, view.x(x) - size / 2, view.y(y) - size / 2, size, size);
      }
    }
    context.globalAlpha = 1;
    if (state.picked) this.#drawPicked(context, view, state.picked.id);
  }

  #drawPicked(context, view, id) {
    const { sellers, nodes } = this.branch.map;
    const isPicked = (item) => item.id === id;
    const picked = this.people.find(isPicked) ?? sellers.find(isPicked);
    if (!picked) return;
    context.strokeStyle = INK;
    context.lineWidth = 1.8;
    disc(context, view.x(picked.x), view.y(picked.y), 9);
    context.stroke();
    if (!picked.trip) return;
    context.beginPath();
    for (const node of picked.trip.path)
      context.lineTo(view.x(nodes[node][0]), view.y(nodes[node][1]));
    context.setLineDash([3, 4]);
    context.stroke();
    context.setLineDash([]);
  }

  placeAt({ x, y }, { left, top, scale }, reach) {
    const place = this.branch.places.at([(x - left) / scale, (top - y) / scale], reach / scale);
    return { ...place, text: this.overlay.label(place) };
  }

  find(point, view, reach) {
    const { map, info } = this.branch;
    const found = nearest([...this.people, ...map.sellers], point, view, reach);
    const paid = this.overlay.recipientNear(point, view, reach);
    if (!found || found.id === paid?.id) return paid;
    if (found.trips) return { id: found.id, text: found.id };
    const change = this.#change(found.id);
    const lines = [
      found.name || words(found.category),
      `${number(this.takings[found.id] ?? 0)} ${currencyOf(info)} in 24 hours`,
      change &&
        `${number(Math.abs(change))} ${change > 0 ? "more" : "less"} than in the other branch`,
    ];
    return { id: found.id, text: lines.filter(Boolean).join("\n") };
  }
}

function drawLegend(scenes) {
  const compared = scenes.length > 1;
  const seller = words(scenes[0]?.branch.map.seller_noun ?? "seller");
  fill(
    $("#legend"),
    [...tints].map(([kind, tint]) => swatch(tint, words(kind))),
    swatch(TAKINGS, `${seller}, by takings in the last 24 hours`),
    compared && [swatch(GAIN, `More in ${state.run.name}`), swatch(LOSS, "Less")],
    swatch(IDLE, compared ? "The same, or none" : "No takings"),
    keyToOverlays(scenes.map(({ branch }) => branch)),
    takers("street").length > 0 && el("span.hint", "Click a street to change it"),
  );
}
