// Opening runs, keeping up with those under way, and keeping the view in the address.

import { get, paced, post, sleep } from "./api.js";
import { $, complain, tell } from "./dom.js";
import { HOUR } from "./format.js";
import { Places } from "./places.js";
import { branches, emit, jobOf, listed, nameOf, reached, setMode, setTime } from "./state.js";
import { state, underWay } from "./state.js";

let opening = 0; // counts calls of `open`, so that a slow one cannot overtake a later one
const listings = { asked: 0, shown: 0 }; // counts those of `list` likewise
const reported = new Set(); // the runs whose early end needs no more telling
let awaited = null; // a fork that has nothing to show yet

async function load(run) {
  // In turn, so that the rest reaches at least as far as the time that `info` gives.
  const info = await get("run", { run });
  const [{ metrics }, policies] = await Promise.all(
    ["metrics", "policies"].map((view) => get(view, { run })),
  );
  return { name: nameOf(run), info, metrics, policies };
}

async function branchOf(run) {
  const branch = branches().find(({ info }) => info.id === run) ?? (await load(run));
  if (branch.info.kind === "streets" && !branch.map) {
    const [map, named] = await Promise.all([get("map", { run }), get("places", { run })]);
    Object.assign(branch, { map, places: new Places(map, named) });
  }
  return branch;
}

/** Midnight shows an empty town, so streets open in the morning. */
function firstTime({ info }) {
  return listed(info.id).forked_at || (info.kind === "streets" ? 9 * HOUR : info.time);
}

export async function open(id, otherId = null, time = null) {
  const turn = ++opening;
  const compared = otherId !== id && listed(otherId);
  const [run, other] = await Promise.all([branchOf(id), compared ? branchOf(otherId) : null]);
  if (turn !== opening) return;
  if (time == null && state.run?.info.scenario === run.info.scenario) time = state.time;
  Object.assign(state, { run, other });
  if (!branches().includes(state.picked?.branch)) state.picked = null;
  const live = time == null && underWay(run);
  state.time = Math.min(live ? run.info.time : (time ?? firstTime(run)), reached());
  $("#problem").hidden = true;
  emit("opened");
  setMode({ playing: false, live });
}

/** Open a fork beside its parent as soon as it has anything to show. Fails if it does not start. */
export function expect(run, parent, at) {
  tell($("#progress"), `Starting ${run}…`);
  return new Promise((resolve, reject) => {
    awaited = { run, parent, at, resolve, reject };
    refresh();
  });
}

/** Start a job other than a fork. The listing has it by the time that this returns. */
export async function start(action, body) {
  await post(action, body);
  reported.delete(body.run);
  await list();
  refresh();
}

export const resume = (run, until = null) => start("resume", { run, until });

export async function stop(run) {
  await post("stop", { run });
  refresh();
}

async function welcome() {
  const { run, parent, at, resolve, reject } = awaited;
  const job = jobOf(run);
  // A fork first catches up with its parent, and has nothing of its own to show until then.
  if (!(listed(run)?.time >= at) && (!job || job.running)) return;
  awaited = null;
  tell($("#progress"), null);
  if (!listed(run)) return reject(new Error(job?.error ?? `${run} did not start.`));
  await open(run, parent, at).then(resolve, reject);
  setMode({ live: true });
}

async function list() {
  const turn = ++listings.asked;
  const listing = await get("runs");
  if (turn < listings.shown) return;
  listings.shown = turn;
  if (JSON.stringify(listing) !== JSON.stringify(state.listing)) {
    state.listing = listing;
    emit("listing");
  }
}

async function catchUp() {
  await list();
  if (awaited) await welcome();
  if (!state.run && state.listing.runs.length) await openAddress();
  for (const branch of branches()) {
    const { id, time, status, until } = branch.info;
    // A run writes as it goes only while someone asks after it, which the listing does not.
    const now = listed(id)?.status === "running" ? await get("run", { run: id }) : listed(id);
    if (now && (now.time !== time || now.status !== status || now.until !== until)) {
      Object.assign(branch, await load(id));
      emit("grown");
    }
    const error = jobOf(id)?.error;
    if (error && !reported.has(id)) {
      reported.add(id);
      complain(new Error(`${id} ended early. ${error}`));
    }
  }
  if (state.live) {
    setTime(state.run.info.time);
    if (!underWay(state.run)) setMode({ live: false });
  }
}

const refresh = paced(catchUp, 100);

async function openAddress() {
  const query = new URLSearchParams(location.search);
  const { runs } = state.listing;
  const asked = query.get("run");
  const first = runs.find((run) => !run.study && !listed(run.parent)) ?? runs[0];
  const time = Number.parseInt(query.get("time"), 10);
  await open((listed(asked) ?? first).id, query.get("other"), time >= 0 ? time : null);
  if (asked && !listed(asked)) complain(new Error(`There is no run ${asked} in this folder.`));
}

// Paced, since browsers refuse more than a few changes of address in a second.
export const remember = paced(async () => {
  const query = new URLSearchParams({ run: state.run.info.id });
  if (state.other) query.set("other", state.other.info.id);
  if (!state.live) query.set("time", Math.floor(state.time));
  history.replaceState(null, "", `?${query}`);
}, 400);

/** Ask every second while something on show is running, and now and then for runs made elsewhere. */
export async function watch() {
  refresh();
  for (let second = 1; ; second++) {
    await sleep(1000);
    const hasJobs = state.listing?.jobs.some((job) => job.running);
    const busy = awaited || hasJobs || branches().some(underWay);
    if (!document.hidden && (busy || second % 10 === 0)) refresh();
  }
}
