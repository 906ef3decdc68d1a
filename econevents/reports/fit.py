"""A fit as one HTML file, made from its folder's data alone."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from econevents.analysis.likelihoods import FEWEST_FOR_SCATTER
from econevents.engine.files import write_file
from econevents.engine.times import DAY
from econevents.reports import style, words
from econevents.reports.blocks import Card, Cards, Cell, Finding, Opening, Section, Table, embedded
from econevents.reports.changes import range_text, value_text
from econevents.reports.opening import MOST_FINDINGS, place_of
from econevents.reports.page import render
from econevents.reports.plots import make_panels
from econevents.reports.units import quantity
from econevents.reports.words import MISSING, heading, number
from econevents.runs.fits import FitFolder, Range, Target
from econevents.runs.reading import RunInfo
from econevents.runs.seals import stamped

_KEY = [("model, with its band", style.BLUE), ("fitted", style.INK), ("held out", style.RED)]
_MONTHS = {28: "month", 29: "month", 30: "month", 31: "month", 365: "year", 366: "year"}
_MONTHS |= dict.fromkeys(range(89, 93), "quarter")


def verdict(folder: FitFolder) -> Iterator[str]:
    """What a reader must know before using the fit, in sentences."""
    found = folder.findings
    yield from folder.base().info.caveats
    if found.missed:
        yield (
            f"Misfit: the model misses {', '.join(found.missed)} by more than its luck and the "
            "data's errors allow. The intervals are widened for that, and may still be wrong."
        )
    else:
        yield "The model meets the data, within its luck and their errors."
    if far := [name for name, each in found.series.items() if each.status == "out of reach"]:
        yield f"No parameters in these ranges come near some values of {', '.join(far)}."
    yield from _weak_tests(folder)
    if vague := [k for k, each in found.parameters.items() if each.status == "not identified"]:
        yield f"Not identified, as the data say little or nothing of them: {', '.join(vague)}."
    notes = (each.note for each in found.parameters.values() if each.status != "not identified")
    yield from filter(None, dict.fromkeys(notes))
    if scores := found.forecasts.values():
        inside, count = (sum(getattr(each, key) for each in scores) for key in ("inside", "count"))
        rivals = [(s.model, {s.naive, s.seasonal, s.autoregressive} - {None}) for s in scores]
        wins = [all(ours < (x or 0) for x in theirs) for ours, theirs in rivals if theirs]
        yield f"The 95% bands hold {inside} of {words.count(count, 'held-out value')}." + (
            f" The model beats every simple forecast in {sum(wins)} of {len(wins)} series."
        ) * bool(wins)
    if found.failed_runs:
        yield (
            f"{words.count(found.failed_runs, 'run')} failed, and the parameters near them are "
            f"ruled out. The first was {found.first_failure}"
        )


def _weak_tests(folder: FitFolder) -> Iterator[str]:
    exact, loose = [], []
    for name, places in folder.info.series().items():
        if fitted := [each for n in places if not (each := folder.info.targets[n]).held_out]:
            lacks_errors = any(each.se is None for each in fitted)
            exact += [name] * (lacks_errors and len(fitted) < FEWEST_FOR_SCATTER)
            size = max(abs(each.value) + 3 * (each.se or 0) for each in fitted)
            loose += [name] * ((folder.findings.series[name].luck or 0) > size > 0)
    if exact:
        yield f"Taken as exact, with no `se` and too few values to estimate it: {', '.join(exact)}."
    if loose:
        yield (
            f"Runs differ by more than the data's own size, so these hardly test the model: "
            f"{', '.join(loose)}. Narrower ranges or more runs may help."
        )


def bands_of(folder: FitFolder) -> pd.DataFrame:
    """A row for each target. Its `time` is when its period begins."""
    info = folder.info
    rows = [
        (each.series, each.start, each.end, each.value, each.se, *band, each.held_out)
        for each, band in zip(info.targets, folder.findings.bands, strict=True)
    ]
    columns = ["series", "time", "end", "value", "se", "model", "low", "high", "held_out"]
    return pd.DataFrame(rows, columns=columns).astype({"se": float})


def reading(targets: Sequence[Target], info: RunInfo) -> str:
    """What a series' values were taken to be, such as `total of a month`."""
    first = targets[0]
    metric = info.metric_definitions.get(first.metric.partition("[")[0])
    lengths = {target.end - target.start for target in targets}
    if metric is None or lengths == {0}:
        return "at each time" if lengths == {0} else "at each period's end"
    names = {_MONTHS.get(x // DAY) if not x % DAY else None for x in lengths}
    period = f"a {names.pop()}" if len(names) == 1 and None not in names else "each period"
    if period == "each period" and len(lengths) == 1:
        period = words.duration(*lengths)
    return f"{'total' if metric.cumulative else 'mean'} of {period}"


def plot_fit(folder: FitFolder) -> Figure:
    bands, info = bands_of(folder), folder.base().info
    note = "Dots are data, red if held out. The model's band should hold 95% of them"
    names = list(folder.info.series())
    figure, axes = make_panels(names, f"Fit of {info.scenario}", note, 2.3)
    with words.dated(info.start_date):
        for ax, name in zip(axes, names, strict=True):
            _draw_series(ax, bands[bands["series"] == name])
    return figure


def _draw_series(ax: Axes, rows: pd.DataFrame) -> None:
    along = (rows["time"] + rows["end"]) / 2
    if len(rows) > 1:
        ax.fill_between(along, rows["low"], rows["high"], color=style.BLUE, alpha=0.2, lw=0)
    else:
        ax.vlines(along, rows["low"], rows["high"], color=style.BLUE, alpha=0.25, lw=12)
    marker = "_" if len(rows) == 1 else ""
    ax.plot(along, rows["model"], color=style.BLUE, lw=1.2, marker=marker, ms=12)
    colours = np.where(rows["held_out"], style.RED, style.INK)
    ax.scatter(along, rows["value"], 7, colours, linewidths=0, zorder=3, clip_on=False)
    style.tidy(ax)
    start, end = int(rows["time"].min()), int(rows["end"].max())
    if len(rows) > 1:
        style.time_axis(ax, start, end + max(1, (end - start) // 25))
    else:
        ax.set_xticks(along, [words.moment(end) if start == end else words.duration(end - start)])


@style.own_settings()
def write_fit_report(folder: FitFolder) -> Path:
    info = folder.base().info
    with words.dated(info.start_date):
        sections = [_data(folder, info), _parameters(folder), _pairs(folder), _forecast(folder)]
        page = render(
            "fit.html",
            info=folder.info,
            opening=_opening(folder, sections[0]),
            verdict=list(verdict(folder)),
            sections=[section for section in sections if section.blocks],
        )
    write_file(folder.path / "report.html", stamped(page, folder.info.seal))
    return folder.path / "report.html"


def _opening(folder: FitFolder, data: Section) -> Opening:
    """Whether it fits, the parameters that the data say most of, and the series that fits worst."""
    found, base = folder.findings, folder.base()
    findings = []
    for name, each in sorted(found.parameters.items(), key=lambda pair: pair[1].width):
        median, low, high = (float(f"{x:.3g}") for x in (each.median, each.low, each.high))
        value, span = value_text(name, median, base.info), range_text(name, low, high, base.info)
        findings.append(Finding(words.label(name, base.info), value, span, each.status))
    series = [found.series[name] for name in folder.info.series()]
    worst = min(range(len(series)), key=lambda at: (series[at].p is None, series[at].p))
    cards = next(block for block in data.blocks if isinstance(block, Cards))
    missed = f"misses {len(found.missed)} of {len(series)} series" if found.missed else ""
    setting = "Medians, and 95% of the draws. The picture is of the series that fits least well."
    return Opening(
        place_of(base),
        f"The model {missed or 'meets the data'}",
        setting,
        findings[:MOST_FINDINGS],
        cards.cards[worst],
        cards.key,
    )


def _figure(value: float | None) -> str:
    return MISSING if value is None else number(value)


def _data(folder: FitFolder, info: RunInfo) -> Section:
    plan, bands, cards, rows = folder.info, bands_of(folder), [], list[list[Cell | str]]()
    for name, places in plan.series().items():
        targets, found = [plan.targets[place] for place in places], folder.findings.series[name]
        metric = info.metric_definitions.get(targets[0].metric.partition("[")[0])
        unit = words.metric_unit(metric, info) if metric and not targets[0].per else ""
        figure = style.card_figure(2.1)
        _draw_series(figure.add_subplot(), bands.iloc[places])
        style.fit_labels(figure)
        title = quantity(name, info).title if name == targets[0].metric else heading(name)
        cards.append(Card(title, embedded(figure), unit))
        beyond = f"{len(found.beyond)} of {len(places)} values" * (found.status == "out of reach")
        is_estimated = found.error is not None and any(target.se is None for target in targets)
        rows.append(
            [
                Cell(title, reading(targets, info)),
                Cell(found.status, beyond),
                _figure(found.miss),
                _figure(found.luck),
                Cell(_figure(found.error), "estimated" * is_estimated),
                _figure(found.discrepancy),
                MISSING if found.p is None else words.p_value(found.p),
            ]
        )
    note = (
        "Each figure is a root mean square, in the series' own unit. Luck includes the emulator's "
        "error. Discrepancy is what is "
        "allowed for the model's being wrong. p is the chance that a right model would miss by as "
        "much. A value is out of reach if no run came near it."
    )
    columns = ["Series", "Result", "Miss", "Luck", "Data's error", "Discrepancy", "p"]
    lead = (
        "The band should hold 95% of the data. It covers the parameters, the model's luck, the "
        "data's errors and any discrepancy."
    )
    key = _KEY[: 2 + (plan.hold_out_from is not None)]
    return Section("Data and model", lead, [Cards(cards, key), Table("", columns, rows, note, 2)])


def _parameters(folder: FitFolder) -> Section:
    draws, cards, rows = folder.draws(), [], list[list[Cell | str]]()
    for name, found in folder.findings.parameters.items():
        within = folder.info.ranges[name]
        cards.append(Card(name, _histogram(draws[name], within), caption=found.note))
        places = 0 if within.whole else words.decimals([found.high - found.low])
        low, median, high, best = (
            number(x, places) for x in (found.low, found.median, found.high, found.best)
        )
        before = f"{words.compact(within.low)} to {words.compact(within.high)}"
        after = Cell(median, f"{low} to {high}")
        rows.append([name, found.status, before, after, best, f"{found.width:.0%}"])
    columns = ["Parameter", "Result", "Before", "After", "Best", "Width kept"]
    note = "After the fit: the median of the draws, and 95% of them. All are in draws.csv."
    key = [("before", style.GREY), ("after", style.BLUE)]
    lead = "Before the fit, every value in a parameter's range was as likely as any other."
    return Section("Parameters", lead, [Cards(cards, key), Table("", columns, rows, note, 2)])


def _histogram(draws: pd.Series, within: Range) -> str:
    figure, pad = style.card_figure(), within.whole / 2
    ax, ends = figure.add_subplot(), (within.low - pad, within.high + pad)
    ax.fill_between(ends, 1 / (ends[1] - ends[0]), color=style.GREY, alpha=0.6, lw=0)
    bins = within.levels if 0 < within.levels <= 60 else 40
    ax.hist(draws, bins, range=ends, density=True, color=style.BLUE, alpha=0.7)
    style.tidy(ax)
    ax.set(xlim=ends, yticks=[])
    ax.xaxis.set_major_formatter(style.short_labels())
    figure.subplots_adjust(left=0.05)
    return embedded(figure)


def _pairs(folder: FitFolder) -> Section:
    draws, ranges, cards = folder.draws(), folder.info.ranges, []
    tied = [k for k, each in folder.findings.parameters.items() if each.status == "only jointly"]
    ties = draws.corr("spearman").abs()
    partners = (sorted([name, str(ties[name].drop(name).idxmax())]) for name in tied)
    for x, y in dict.fromkeys(map(tuple, partners)):
        figure = style.card_figure(2.4)
        ax = figure.add_subplot()
        ax.scatter(draws[x], draws[y], 4, style.BLUE, alpha=0.3, linewidths=0)
        style.tidy(ax)
        ax.set(xlim=(ranges[x].low, ranges[x].high), ylim=(ranges[y].low, ranges[y].high))
        style.label_x(ax, x)
        cards.append(Card(f"{y} against {x}", embedded(figure)))
    lead = "Each dot is a draw. More of the same data will not tell these apart: other kinds may."
    return Section("Parameters that trade off", lead, [Cards(cards)] if cards else [])


def _forecast(folder: FitFolder) -> Section:
    rows = [
        [
            heading(name),
            f"{each.inside} of {each.count}",
            *map(_figure, (each.model, each.naive, each.seasonal, each.autoregressive)),
        ]
        for name, each in folder.findings.forecasts.items()
    ]
    columns = ["Series", "In the band", "Model", "Last value", "A year before", "Autoregression"]
    lead = (
        f"The data were cut {words.moment(folder.info.hold_out_from or 0)}, and the later ones "
        "not fitted. The figures are root mean squared errors, so less is better."
    )
    note = "The model is given any series and changes of the later period, and the others are not."
    return Section("The forecast", lead, [Table("", columns, rows, note)] if rows else [])
