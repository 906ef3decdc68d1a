// Where everyone is at any second, from windows of trips that are fetched ahead of the clock.

import { get, paced } from "./api.js";
import { HOUR } from "./format.js";

const WINDOW = 3 * HOUR;
const AHEAD = 2;
const SCATTER_M = 5;
const RETRY_MS = 5000;

/** A fixed step aside for each person, so that a crowd at one node is more than one dot. */
function scatter(id) {
  let hash = 2166136261;
  for (const letter of id) hash = Math.imul(hash ^ letter.charCodeAt(0), 16777619);
  hash = Math.imul(hash ^ (hash >>> 15), 2246822519) >>> 0;
  const angle = hash % 628;
  const distance = SCATTER_M * Math.sqrt((hash >>> 16) / 65536);
  return { dx: distance * Math.cos(angle), dy: distance * Math.sin(angle) };
}

function peopleOf({ standing, trips, gone }) {
  const people = new Map();
  const person = (id) => {
    if (!people.has(id)) {
      const [kind] = id.split("-");
      const leaves = gone[id] ?? Infinity;
      const node = standing[id] ?? null;
      people.set(id, { id, kind, node, leaves, trips: [], x: 0, y: 0, trip: null, ...scatter(id) });
    }
    return people.get(id);
  };
  Object.keys(standing).forEach(person);
  for (const trip of trips) if (trip.path.length) person(trip.agent).trips.push(trip);
  return [...people.values()];
}

/** The distance to each node of a path. */
function measure(path, nodes) {
  const along = new Float64Array(path.length);
  for (let i = 1; i < path.length; i++) {
    const [from, to] = [nodes[path[i - 1]], nodes[path[i]]];
    along[i] = along[i - 1] + Math.hypot(to[0] - from[0], to[1] - from[1]);
  }
  return along;
}

/** Set a person's `x`, `y` and current `trip`. False if they are not in town. */
function locate(person, time, nodes) {
  const trip = person.trips.findLast(({ start }) => start <= time);
  if (time >= person.leaves || (!trip && person.node === null)) return false;
  let from = nodes[trip ? trip.path.at(-1) : person.node];
  let to = from;
  let part = 0;
  person.trip = trip && time < trip.end && trip.path.length > 1 ? trip : null;
  if (person.trip) {
    const along = (trip.along ??= measure(trip.path, nodes));
    const walked = (along.at(-1) * (time - trip.start)) / (trip.end - trip.start);
    let i = 1;
    while (along[i] < walked && i < along.length - 1) i++;
    from = nodes[trip.path[i - 1]];
    to = nodes[trip.path[i]];
    part = (walked - along[i - 1]) / (along[i] - along[i - 1] || 1);
  }
  person.x = from[0] + part * (to[0] - from[0]) + person.dx;
  person.y = from[1] + part * (to[1] - from[1]) + person.dy;
  return true;
}

export class Traffic {
  #windows = new Map();
  #wanted = 0;
  #ahead = 0;
  #retryAt = 0;
  #load = paced(() => this.#fetchMissing(), 0);
  onload = null; // set by whichever pane now shows the branch

  constructor(branch) {
    this.branch = branch;
  }

  /** The last second of a run belongs to the window that it ends. */
  #index(time) {
    return Math.max(0, Math.floor(Math.min(time, this.branch.info.time - 1) / WINDOW));
  }

  #end(index) {
    return Math.min((index + 1) * WINDOW, this.branch.info.time);
  }

  /** A window fetched while the run was still inside it counts as missing once the run goes on. */
  #missing() {
    const last = Math.min(this.#wanted + this.#ahead, this.#index(Infinity));
    for (let index = this.#wanted; index <= last; index++) {
      if (this.#windows.get(index)?.end !== this.#end(index)) return index;
    }
    return null;
  }

  async #fetchMissing() {
    for (let index; Date.now() >= this.#retryAt && (index = this.#missing()) !== null;) {
      const query = { run: this.branch.info.id, start: index * WINDOW, end: this.#end(index) };
      const answer = await get("window", query).catch((error) => {
        this.#retryAt = Date.now() + RETRY_MS;
        throw error;
      });
      this.#windows.set(index, { end: query.end, people: peopleOf(answer) });
      for (const kept of this.#windows.keys()) {
        if (Math.abs(kept - this.#wanted) > AHEAD + 1) this.#windows.delete(kept);
      }
      this.onload();
    }
  }

  /** Fetch what this time needs and, during play, what comes next. */
  want(time, playing) {
    this.#wanted = this.#index(time);
    this.#ahead = playing ? AHEAD : 0;
    if (this.#missing() !== null) this.#load();
  }

  ready(time) {
    if (this.#windows.has(this.#index(time))) return true;
    this.#load();
    return false;
  }

  /** Everyone in town, or null until the window has come. */
  at(time) {
    const { info, map } = this.branch;
    const now = Math.min(time, info.time);
    const people = this.#windows.get(this.#index(now))?.people;
    return people?.filter((person) => locate(person, now, map.nodes)) ?? null;
  }
}
