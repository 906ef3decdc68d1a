"""The first screen of a run's report: where, what changed, what came of it, and one picture."""

from collections.abc import Sequence

from econevents.reports import changes, words
from econevents.reports.arms import Control
from econevents.reports.blocks import Card, Cards, Finding, Opening
from econevents.reports.metrics import differs, key_to_arms, metric_card
from econevents.reports.positions import stored_map
from econevents.reports.series import Readings, Series
from econevents.reports.units import quantity
from econevents.runs.reading import Run

MOST_FINDINGS = 4
_MOST_CHANGES = 3
_ONE_PAIR = (
    "One pair of runs is one draw of luck, and another could change each difference's size or its "
    "sign. The command “econevents effect” runs many pairs, and gives intervals."
)


def place_of(run: Run) -> str:
    """The map and the scenario, as in `Helsinki · town`."""
    town, name = stored_map(run), run.info.scenario
    if town is None:
        return f"A simulated economy · {name}"
    return f"{'A fictional town' if town.fictional else words.heading(town.name)} · {name}"


def listed(texts: Sequence[str]) -> str:
    more = len(texts) - _MOST_CHANGES
    return "; ".join([*texts[:_MOST_CHANGES], *[f"and {more} more"] * (more > 0)])


def opening_of(
    run: Run, readings: Readings, control: Control | None, pictures: Sequence[Cards]
) -> Opening:
    """`pictures` are the model's own, of which a run that stands alone shows the first."""
    info, place, series = run.info, place_of(run), readings.series()
    leads = [each for each in series if each.info.leads] or series
    if control is None or readings.compared_at is None:
        moving = [each for each in leads if each.ours.nunique() > 1 and info.time]
        shown = pictures or [Cards([metric_card(readings, each, None)]) for each in moving[:1]]
        picture, key = (shown[0].cards[0], shown[0].key) if shown else (None, ())
        findings = [_level(readings, each) for each in leads[:MOST_FINDINGS]]
        headline = _changes(run) or f"{words.heading(info.scenario)}: {words.span(info.time)}"
        setting = f"One run, as it stood {words.moment(info.time)}."
        return Opening(place, headline, setting, findings, picture, key)
    moved = [each for each in leads if differs(readings, each)] or [
        each for each in series if differs(readings, each)
    ]
    changed = control.fork or 0
    span = words.duration(readings.compared_at - readings.counted_from)
    # A fork can fall between readings, and figures then count from the one before.
    period = "since the change" if changed == readings.counted_from else f"over {span}"
    findings = [*_multiplier(readings), *(_difference(readings, each, period) for each in moved)]
    setting = (
        f"Beside the {control.name} for {words.duration(readings.compared_at - changed)}, "
        f"beginning {words.moment(changed)}. One pair of runs, so no intervals."
    )
    card: Card | None = metric_card(readings, moved[0], control) if moved else None
    return Opening(
        place,
        (_changes(run) if control.name == "parent" else "") or f"Beside the {control.name}",
        setting + " No metric differs." * (not moved),
        findings[:MOST_FINDINGS],
        card and Card(card.title, card.image, card.unit),
        key_to_arms(readings, control),
        _ONE_PAIR,
    )


def _changes(run: Run) -> str:
    """Those of its last fork."""
    if not (lineage := run.info.lineage):
        return ""
    last, earlier = lineage[-1], changes.texts_of(lineage[:-1])
    texts = []
    for text in last["interventions"]:
        texts.append(changes.describe(text, last["time"], run.info, earlier))
        earlier.append(text)
    texts += [f"Adding {part}" for part in last["parts"]]
    return listed(texts) or "Other luck" * bool(last["future"])


def _level(readings: Readings, series: Series) -> Finding:
    shown, values = quantity(series.name, readings.info), series.ours.dropna()
    if series.info.cumulative or values.nunique() == 1:
        return Finding(
            shown.title, shown.text(values.iloc[-1]), "", "in all" * series.info.cumulative
        )
    mean = f"mean {shown.text(values.mean())}"
    return Finding(shown.title, shown.text(values.iloc[-1]), mean, "at the end")


def _difference(readings: Readings, series: Series, period: str) -> Finding:
    shown, (theirs, ours) = quantity(series.name, readings.info), readings.since_fork(series)
    places = shown.places(theirs, ours)
    arms = [shown.number(x, places) + "%" * shown.is_share for x in (theirs, ours)]
    detail = f"{'total' if series.info.cumulative else 'mean'} {period}"
    if series.info.money and not series.info.cumulative:  # only its doc says for what period
        detail = f"{shown.doc} {detail.capitalize()}".strip()
    difference = shown.text(ours - theirs, difference=True)
    return Finding(shown.title, difference, f"from {arms[0]} to {arms[1]}", detail)


def _multiplier(readings: Readings) -> list[Finding]:
    series, found = {each.name: each for each in readings.series()}, []
    for role in readings.info.roles.multipliers:
        if {role.total, role.per} <= series.keys() and differs(readings, series[role.per]):
            above, below = (readings.ending(series[name]) for name in (role.total, role.per))
            ratio = words.number((above[1] - above[0]) / (below[1] - below[0]))
            found.append(Finding("Multiplier", ratio, "", multiplier_text(role.total, role.per)))
    return found


def multiplier_text(total: str, per: str) -> str:
    return f"{total} from the whole change, per unit {per}".replace("_", " ")
