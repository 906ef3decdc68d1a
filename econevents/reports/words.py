"""Numbers, times and names, as a reader would write them."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date

from econevents.engine.times import DAY, HOUR, MINUTE, MONTH, WEEK, date_at, seconds
from econevents.runs.reading import MetricInfo, RunInfo

YEAR = 12 * MONTH
MISSING = "\N{EN DASH}"
_MINUS = "\N{MINUS SIGN}"
_MOST_DECIMALS = 6
_PLAIN_UNITS = ("count", "share", "index", "ratio", "correlation")
_UNITS = {"year": YEAR, "day": DAY, "hour": HOUR, "minute": MINUTE, "second": 1}
_PERIODS = {size: unit for unit, size in _UNITS.items()} | {WEEK: "week", MONTH: "month"}
START_DATE = ContextVar[date | None]("START_DATE", default=None)


@contextmanager
def dated(start: date | None) -> Iterator[None]:
    """Within this, moments and time axes are written as dates, if there is a `start`."""
    token = START_DATE.set(start)
    try:
        yield
    finally:
        START_DATE.reset(token)


def decimals(values: Iterable[float]) -> int:
    """One number of decimals for figures that are read together, set by the largest."""
    known = [abs(value) for value in values if math.isfinite(value)]
    if all(value % 1 == 0 for value in known) or max(known) >= 1000:
        return 0
    return 2 if max(known) >= 10 else max(3, 2 - math.floor(math.log10(max(known))))


def number(value: float, places: int | None = None, *, signed: bool = False) -> str:
    if not math.isfinite(value):
        return MISSING
    places = decimals([value]) if places is None else places
    text = f"{abs(value):,.{min(places, 300)}f}"
    if not text.strip("0."):
        return "0" if places > _MOST_DECIMALS else text
    if places > _MOST_DECIMALS:
        text = re.sub("e-0?", f"e{_MINUS}", f"{abs(value):.2e}")
    return (_MINUS if value < 0 else "+" if signed else "") + text


def between(low: float, high: float, places: int | None = None) -> str:
    """An interval, or nothing if there is none."""
    places = decimals([low, high]) if places is None else places
    return f"{number(low, places)} to {number(high, places)}" if math.isfinite(low) else ""


def percent(part: float, whole: float, *, signed: bool = False) -> str:
    if not (whole > 0 and math.isfinite(part)):
        return MISSING
    return number(100 * part / whole, 1, signed=signed) + "%"


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else number(value, 3)


def cost(usd: float | None) -> str:
    return "an unknown cost" if usd is None else f"${usd:,.4f}"


def compact(value: float) -> str:
    """A tick's label, such as 12.5k."""
    sizes = ((1e12, "tn"), (1e9, "bn"), (1e6, "M"), (1e3, "k"))
    size, suffix = next((each for each in sizes if abs(value) >= each[0]), (1, ""))
    return f"{round(value / size, 12) + 0.0:.7g}{suffix}".replace("-", _MINUS)


def several(noun: str) -> str:
    if re.search("[^aeiou]y$", noun):
        return noun[:-1] + "ies"
    return noun + ("es" if noun.endswith(("s", "x", "sh", "ch")) else "s")


def count(amount: int, noun: str, plural: str = "") -> str:
    return f"{amount:,} {noun if amount == 1 else plural or several(noun)}"


def duration(time: int) -> str:
    terms = []
    for unit, size in _UNITS.items():
        whole, time = divmod(time, size)
        if whole:
            terms.append(count(whole, unit))
    return " ".join(terms) or "0 seconds"


def moment(time: int) -> str:
    if start := START_DATE.get():
        then = date_at(start, time)
        return f"on {then.day} {then:%B %Y}" + (f" at {then:%H:%M}" if time % DAY else "")
    return f"after {duration(time)}" if time else "at the start"


def span(time: int) -> str:
    """From the start. Beside dates, a year of 360 days would mislead."""
    ends = (moment(each).removeprefix("on ") for each in (0, time))
    return " to ".join(ends) if START_DATE.get() else duration(time)


def per(period: int) -> str:
    return f"per {_PERIODS.get(period) or duration(period)}"


def heading(name: str, doc: str = "") -> str:
    """`vat_paid` as "Vat paid", or as "VAT paid" if its doc spells it so."""
    capitals = {"GDP", "MPC", *re.findall("[A-Z]{2,}", doc)}
    text = " ".join(w.upper() if w.upper() in capitals else w for w in name.split("_"))
    return text[:1].upper() + text[1:]


def intervention(text: str, fork: int) -> tuple[str, str]:
    """`price=6@2d..5d` as what it does and when. One that comes with its fork needs no time."""
    what, _, period = text.rpartition("@")
    start, *end = map(seconds, period.split(".."))
    when = "" if start == fork else f" {moment(start)}"
    if end:
        when += f"{when and ','} for {duration(end[0] - start)}"
    if followed := re.fullmatch(r"(\w+)=series\(['\"](.*)['\"], '\w+'\)", what):
        return f"{followed[1]} following {followed[2]}", when
    return re.sub(r"^(\w+)(\*?=)", r"\1 \2 ", what), when


def money_unit(info: RunInfo) -> str:
    # XXX is ISO 4217's code for no currency.
    return "units of money" if info.currency in ("", "XXX") else info.currency


def unit_text(unit: str, info: RunInfo) -> str:
    """What to write beside a figure. A plain number needs nothing."""
    return money_unit(info) if unit == "money" else "" if unit in _PLAIN_UNITS else unit


def metric_unit(metric: MetricInfo, info: RunInfo) -> str:
    return unit_text("money" if metric.money else metric.unit, info)


def label(parameter: str, info: RunInfo) -> str:
    declared = info.roles.parameters.get(parameter)
    return (declared and declared.label) or heading(parameter)


def reference(metric: MetricInfo, info: RunInfo) -> tuple[float, str] | None:
    """Where a metric's chart has a line, and what that line is."""
    if not isinstance(name := metric.reference, str):
        return None if name is None else (name, "")
    changes = [text for fork in info.lineage for text in fork["interventions"]]
    when = ", at the start" * any(text.startswith((f"{name}=", f"{name}*=")) for text in changes)
    value = info.params.get(name)
    return (value, label(name, info) + when) if isinstance(value, int | float) else None
