// Where the map is looked at from. There is one camera, so two branches pan and zoom as one.

import { clamp } from "./format.js";
import { emit } from "./state.js";

const TAP_PX = 6;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

// Zoom 1 fits `home` to a pane, whatever its size.
export const camera = { x: 0, y: 0, zoom: 1, home: { x: 0, y: 0, width: 1, height: 1 } };

export function fit() {
  Object.assign(camera, { x: camera.home.x, y: camera.home.y, zoom: 1 });
  emit("camera");
}

export function centre([x, y]) {
  Object.assign(camera, { x, y });
  emit("camera");
}

/** Look at these points, but for a share at each edge. The view of a map already on show is kept. */
export function frame(points, trimmed = 0) {
  if (!points.length) return;
  const [[west, east], [south, north]] = [0, 1].map((axis) => {
    const sorted = Float64Array.from(points, (point) => point[axis]).sort();
    const skip = Math.floor(trimmed * sorted.length);
    return [sorted[skip], sorted.at(-1 - skip)];
  });
  const least = Math.max(east - west, north - south) / 4 || 500;
  const home = {
    x: (west + east) / 2,
    y: (south + north) / 2,
    width: Math.max(east - west, least),
    height: Math.max(north - south, least),
  };
  if (JSON.stringify(home) === JSON.stringify(camera.home)) return;
  camera.home = home;
  fit();
}

/** The projection for a pane of this size. North is up. */
export function lens({ width, height }) {
  const { home, zoom } = camera;
  const scale = 0.86 * zoom * Math.min(width / home.width, height / home.height);
  const left = width / 2 - camera.x * scale;
  const top = height / 2 + camera.y * scale;
  return { width, height, scale, left, top, x: (x) => left + x * scale, y: (y) => top - y * scale };
}

function pan(size, right, down) {
  const { scale } = lens(size);
  camera.x -= right / scale;
  camera.y += down / scale;
  emit("camera");
}

/** Zoom, keeping still the point under (x, y). */
export function zoom(size, factor, x = size.width / 2, y = size.height / 2) {
  const [right, down] = [x - size.width / 2, y - size.height / 2];
  pan(size, -right, -down);
  camera.zoom = clamp(camera.zoom * factor, 0.2, 100);
  pan(size, right, down);
}

/** Steer by mouse, fingers and keys on a canvas. `pane` has a size, and hears of taps and hovers. */
export function steer(canvas, pane) {
  const pointers = new Map();
  let travelled = 0;

  // One finger or two: their middle pans, and their distance zooms.
  const grip = () => {
    const [a, b = a] = pointers.values();
    return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, spread: Math.hypot(a.x - b.x, a.y - b.y) };
  };
  const place = (event) => ({ x: event.offsetX, y: event.offsetY });

  canvas.onpointerdown = (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    travelled = pointers.size ? Infinity : 0;
    pointers.set(event.pointerId, place(event));
    pane.hover(null);
  };
  canvas.onpointermove = (event) => {
    if (!pointers.has(event.pointerId)) return pane.hover(place(event));
    const before = grip();
    pointers.set(event.pointerId, place(event));
    const now = grip();
    travelled += Math.hypot(now.x - before.x, now.y - before.y);
    pan(pane, now.x - before.x, now.y - before.y);
    if (before.spread && now.spread) zoom(pane, now.spread / before.spread, now.x, now.y);
  };
  canvas.onpointerup = (event) => {
    if (!pointers.delete(event.pointerId) || travelled > TAP_PX) return;
    pane.tap(place(event), event.pointerType === "touch");
  };
  canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
  canvas.onpointerleave = () => pane.hover(null);

  const wheel = (event) => {
    event.preventDefault();
    // A trackpad's pinch arrives as small steps of the wheel with Ctrl held.
    const steps = event.deltaY * (event.deltaMode ? 0.05 : event.ctrlKey ? 0.01 : 0.002);
    zoom(pane, Math.exp(-clamp(steps, -0.5, 0.5)), event.offsetX, event.offsetY);
  };
  canvas.addEventListener("wheel", wheel, { passive: false });

  canvas.onkeydown = (event) => {
    const arrow = event.shiftKey && ARROWS[event.key];
    if (event.ctrlKey || event.metaKey) return;
    if (arrow) pan(pane, 60 * arrow[0], 60 * arrow[1]);
    else if (event.key === "+" || event.key === "=") zoom(pane, 1.5);
    else if (event.key === "-") zoom(pane, 1 / 1.5);
    else if (event.key !== "Enter") return;
    event.preventDefault();
    pane.aim(event.key === "Enter");
  };
  canvas.onfocus = () => canvas.matches(":focus-visible") && pane.aim(false);
  canvas.onblur = () => pane.hover(null);
}
