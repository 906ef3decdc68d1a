// One branch's map: a canvas for what stands still, under one for what moves.
//
// A scene (streets or a region) fills it. It has `drawStill` and `drawMoving`, which take a context
// and a lens, and `find`, which gives the { id, text } near a point. If it has streets, it also has
// `placeAt`, which gives the place there, with its text.

import { lens, steer } from "./camera.js";
import { blank, el, write } from "./dom.js";
import { clamp, moment } from "./format.js";
import { pick, state, touch } from "./state.js";

const LABEL =
  "Map. Shift and the arrows pan, plus and minus zoom, and Enter chooses what is in the middle.";
const [MOUSE_PX, FINGER_PX, KEYS_PX] = [9, 20, 150];

export class Pane {
  width = 0;
  height = 0;
  hovered = null; // the place under the pointer
  #stale = true;
  #frame = null;

  constructor(branch, Scene) {
    this.branch = branch;
    this.still = el("canvas");
    this.moving = el("canvas", { tabIndex: 0, role: "application", ariaLabel: LABEL });
    this.name = el("p.name");
    this.tip = el("p.tip", { ariaLive: "polite" });
    this.node = el(
      branch === state.other ? "div.pane.other" : "div.pane",
      this.still,
      this.moving,
      this.name,
      el("p.credit", credit(branch.map)),
      this.tip,
    );
    this.scene = new Scene(branch, this);
    steer(this.moving, this);
    this.observer = new ResizeObserver(([{ contentRect }]) => {
      this.width = contentRect.width;
      this.height = contentRect.height;
      this.repaint();
    });
    this.observer.observe(this.node);
  }

  close() {
    this.observer.disconnect();
    this.width = 0;
  }

  /** Draw what moves, at the next frame. */
  redraw() {
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = null;
      if (this.width && this.height) this.#draw();
    });
  }

  /** Draw everything, at the next frame. */
  repaint() {
    this.#stale = true;
    this.redraw();
  }

  #draw() {
    const view = lens(this);
    if (this.#stale) this.scene.drawStill(blank(this.still, this.width, this.height), view);
    this.#stale = false;
    this.scene.drawMoving(blank(this.moving, this.width, this.height), view);
    const { info } = this.branch;
    const behind = state.time > info.time ? `, as of ${moment(info.time, info)}` : "";
    write(this.name, state.other ? this.branch.name + behind : "");
  }

  /** An agent goes before the street that it stands on, unless a place is what is wanted. */
  #find(point, reach, placesFirst = state.wanted) {
    const view = lens(this);
    const place = () => this.scene.placeAt?.(point, view, reach);
    return (placesFirst && place()) || this.scene.find(point, view, reach) || place();
  }

  #choose(found) {
    if (found?.id) pick(this.branch, found.id);
    else if (found?.point) touch({ ...found, slackM: MOUSE_PX / lens(this).scale });
  }

  tap(point, byFinger) {
    const found = this.#find(point, byFinger ? FINGER_PX : MOUSE_PX);
    this.#label(point, found);
    this.#choose(found);
  }

  hover(point) {
    this.#label(point, point && this.#find(point, MOUSE_PX));
  }

  /** The keyboard's pointer is the middle of the map. People are found by the search box instead. */
  aim(isChoosing) {
    const middle = { x: this.width / 2, y: this.height / 2 };
    const found = this.#find(middle, KEYS_PX, true);
    this.#label(middle, found);
    if (isChoosing) this.#choose(found);
  }

  #label(point, found) {
    const place = found?.point ? found : null;
    if (place?.street !== this.hovered?.street || place?.zone !== this.hovered?.zone) this.redraw();
    this.hovered = place;
    this.moving.classList.toggle("pointing", Boolean(found?.id ?? found?.street));
    write(this.tip, found?.text ?? "");
    if (!found) return;
    const { offsetWidth, offsetHeight } = this.tip;
    const left = clamp(point.x + 12, 0, this.width - offsetWidth);
    const top = Math.max(0, point.y - offsetHeight - 10);
    this.tip.style.translate = `${left}px ${top}px`;
  }
}

function credit(map) {
  return map?.attribution || (map?.fictional ? "A fictional town" : "");
}

/** The item nearest to a point on the screen, if it is within reach. Items have `x` and `y`. */
export function nearest(items, point, view, reach) {
  let best = null;
  for (const item of items) {
    const distance = Math.hypot(view.x(item.x) - point.x, view.y(item.y) - point.y);
    if (distance <= reach) [best, reach] = [item, distance];
  }
  return best;
}
