// Times and numbers as people read them.

export const MINUTE = 60;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const WEEK = 7 * DAY;
export const MONTH = 30 * DAY;
export const YEAR = 12 * MONTH;

const UNITS = { y: YEAR, mo: MONTH, w: WEEK, d: DAY, h: HOUR, m: MINUTE, s: 1 };
const NAMES = { y: "year", mo: "month", w: "week", d: "day", h: "hour", m: "min", s: "second" };
const TERM = /(\d+)(y|mo|w|d|h|m|s)/g;
const WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
export const floorTo = (value, step) => Math.floor(value / step) * step;

/** A time as the command line writes it, such as 2d12h. */
export function timeText(time, pulse = HOUR) {
  let text = "";
  for (const unit of [...(pulse >= MONTH ? ["y", "mo"] : []), "d", "h", "m", "s"]) {
    if (time >= UNITS[unit]) text += Math.floor(time / UNITS[unit]) + unit;
    time %= UNITS[unit];
  }
  return text || "0";
}

const dateAt = (time, first) => new Date(Date.parse(first) + 1000 * time);

/** The same, or in a run that has dates, a date such as 2020-03-24T08:00. */
export function whenText(time, { pulse, start_date }) {
  if (!start_date) return timeText(time, pulse);
  return dateAt(time, start_date).toISOString().slice(0, 19).replace(/(T00:00)?:00$/, "");
}

/** The inverse of `whenText`, or null. */
export function parseWhen(typed, { start_date }) {
  const date = typed.trim().match(/^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?))?$/);
  if (!(date && start_date)) return parseTime(typed);
  const time = (Date.parse(`${date[1]}T${date[2] ?? "00:00"}Z`) - Date.parse(start_date)) / 1000;
  return time >= 0 ? time : null;
}

/** Whether a capital M could be months. Only its place makes it minutes, as in 1H30M. */
export function mayBeMonths(typed) {
  return /^[^wdhoWDHO]*\dM(?![oO]|\d+[sS]$)/.test(typed.replaceAll(" ", ""));
}

/** The seconds in such a text, or null. */
export function parseTime(typed) {
  if (mayBeMonths(typed)) return null;
  const text = typed.replaceAll(" ", "").toLowerCase();
  if (text === "0") return 0;
  if (!text || text.replace(TERM, "")) return null;
  return [...text.matchAll(TERM)].reduce((sum, [, count, unit]) => sum + count * UNITS[unit], 0);
}

/** A length of time in its largest whole unit, such as "6 hours" or "day". */
export function duration(time) {
  const unit = Object.keys(UNITS).find((name) => time % UNITS[name] === 0) ?? "s";
  const count = time / UNITS[unit];
  return count === 1 ? NAMES[unit] : `${count} ${NAMES[unit]}${unit === "m" ? "" : "s"}`;
}

/** A moment in a run. Days and years count from 0, so that day 3 begins at `3d`. */
export function moment(time, { pulse, start_weekday, start_date }, brief = false) {
  if (start_date) {
    const [weekday, day, month, year, clock] = dateAt(time, start_date).toUTCString().split(" ");
    const date = `${Number(day)} ${month}`;
    if (pulse >= DAY) return `${date} ${year}`;
    return brief ? `${date} ${clock.slice(0, 5)}` : `${weekday} ${date} ${year}, ${clock.slice(0, 5)}`;
  }
  const [year, month, day] = [time / YEAR, (time % YEAR) / MONTH, time / DAY].map(Math.floor);
  if (pulse >= YEAR) return `Year ${year}`;
  if (pulse >= MONTH) return brief ? `${year}y ${month}mo` : `Year ${year}, month ${month}`;
  if (pulse >= DAY) return `Day ${day}`;
  const clock = [(time % DAY) / HOUR, (time % HOUR) / MINUTE]
    .map((part) => String(Math.floor(part)).padStart(2, "0"))
    .join(":");
  if (brief) return `${day}d ${clock}`;
  const weekday = start_weekday == null ? "" : `${WEEKDAYS[(start_weekday + day) % 7]} `;
  return `Day ${day}, ${weekday}${clock}`;
}

const SMALL = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const FULL = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });
const FIXED = new Intl.NumberFormat("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const shortFormats = {}; // making one is slow

/** In few characters, and with a true minus sign, which is harder to miss than a hyphen. */
export function short(value, digits = 3) {
  if (!Number.isFinite(value)) return "–";
  const notation = value && Math.abs(value) < 1e-5 ? "scientific" : "compact";
  const options = { notation, maximumSignificantDigits: digits, signDisplay: "negative" };
  const format = (shortFormats[notation + digits] ??= new Intl.NumberFormat("en", options));
  return format.format(value).replaceAll("-", "−");
}

export const percent = (share, digits = 3) =>
  Number.isFinite(share) ? `${short(100 * share, digits)}%` : "–";
export const number = (value) => (Math.abs(value) < 1 ? SMALL : FULL).format(value || 0);

/** How to write figures that are read down a column, so that their points line up. */
export function alike(values) {
  const fractions = values.filter((value) => Number.isFinite(value) && value % 1);
  return fractions.some((value) => Math.abs(value) >= 1) ? FIXED.format : number;
}

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
// XXX is the code for money that is no country's.
export const currencyOf = ({ currency }) => (currency === "XXX" ? "" : currency);
export const words = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
