"""A fit's tables and figures."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from econevents.publishing.exhibits import (
    Plot,
    Row,
    Table,
    label_y,
    new_axes,
    parameter_unit,
    stored_unit,
)
from econevents.reports import style, words
from econevents.reports.blocks import Cell
from econevents.reports.fit import bands_of, reading
from econevents.reports.units import Quantity, quantity
from econevents.runs.fits import FitFolder, Target
from econevents.runs.reading import RunInfo, with_dates

_PLAIN = Quantity("", "", "measure", False, "")
_OF_PARAMETERS = {
    "unit": "Unit. A share is a fraction",
    "prior_low": "Least value allowed",
    "prior_high": "Greatest value allowed",
    "best": "Value that fits best",
    "median": "Median of the draws",
    "low": "Lower end of 95% of the draws",
    "high": "Upper end of 95% of the draws",
    "width": "Width of that interval, as a share of its width before the fit",
    "status": "Whether the data identify it",
    "note": "Remark",
}
_OF_SERIES = {
    "period": "What each value was taken to be",
    "status": "Whether the model meets it",
    "p": "Chance that a right model would miss by as much",
    "miss": "Root mean square of the data less the fit",
    "luck": "Root mean square of the model's luck and the emulator's error",
    "error": "Root mean square of the data's errors",
    "discrepancy": "Root mean square allowed for the model's being wrong",
}
_OF_FORECASTS = {
    "count": "Values held out",
    "inside": "Held-out values inside the 95% band",
    "model": "Root mean squared error of the model",
    "naive": "Root mean squared error of the last value",
    "seasonal": "Root mean squared error of the value a year before",
    "autoregressive": "Root mean squared error of an autoregression",
}
_OF_OBSERVATIONS = {
    "time": "Second at which its period begins",
    "end": "Second at which its period ends",
    "value": "Observed value",
    "se": "Its standard error",
    "model": "The model's mean",
    "low": "Lower end of the band for 95% of observations",
    "high": "Upper end of the band for 95% of observations",
    "held_out": "Whether it was forecast, and not fitted",
}


def _targets(folder: FitFolder) -> dict[str, list[Target]]:
    plan = folder.info
    return {name: [plan.targets[n] for n in places] for name, places in plan.series().items()}


def _shown(target: Target, info: RunInfo) -> Quantity:
    return _PLAIN if target.per else quantity(target.metric, info)


def _unit(target: Target, info: RunInfo) -> str:
    return "ratio" if target.per else stored_unit(target.metric, info)


def fit_tables(folder: FitFolder, info: RunInfo) -> Iterator[Table]:
    """`info` gives the names and units."""
    plan, targets = folder.info, _targets(folder)
    yield _parameters(folder, info)
    yield _series(folder, info)
    yield _forecasts(folder, info)
    bands = bands_of(folder)
    bands.insert(1, "unit", [_unit(targets[name][0], info) for name in bands["series"]])
    title = "The observations, with the model's band for each"
    yield Table("observations", title, with_dates(bands, info.start_date), labels=_OF_OBSERVATIONS)
    labels = {name: words.label(name, info) for name in plan.ranges}
    yield Table("draws", "Draws of the fitted parameters", folder.draws(), labels=labels)
    # Why a run failed is left out, since the message may quote a private input.
    runs = [
        {
            "seed": seed,
            **trial.params,
            "failed": bool(trial.failure),
            "digest": " ".join(trial.digests),
        }
        for seed in range(plan.runs)
        if (trial := folder.trial(seed))
    ]
    title, failed = "Every run, with the hash of its history", {"failed": "Whether it failed"}
    yield Table("runs", title, pd.DataFrame(runs), labels=labels | failed)


def _parameters(folder: FitFolder, info: RunInfo) -> Table:
    data, rows = [], list[Row]()
    for name, found in folder.findings.parameters.items():
        within, unit = folder.info.ranges[name], parameter_unit(name, info)
        own = {"parameter": name, "unit": unit, "prior_low": within.low, "prior_high": within.high}
        data.append(own | found.model_dump())
        places = 0 if within.whole else words.decimals([found.high - found.low])
        low, median, high, best = (
            words.number(x, places) for x in (found.low, found.median, found.high, found.best)
        )
        before = f"[{words.compact(within.low)}, {words.compact(within.high)}]"
        cell = Cell(words.label(name, info), unit)
        rows.append([cell, found.status, before, median, f"[{low}, {high}]", best])
    noted = (pair for pair in folder.findings.parameters.items() if pair[1].note)
    notes = [f"{words.label(name, info)}: {each.note}" for name, each in noted]
    note = (
        f"By Bayesian history matching, from {folder.info.runs:,} runs. Before the fit, all values "
        f"in a range were equally likely. {' '.join(notes)}"
    )
    columns = ["Parameter", "Result", "Range", "Median", "95% interval", "Best"]
    title, table = "The fitted parameters", pd.DataFrame(data)
    return Table("main", title, table, columns, {"": rows}, note, 2, _OF_PARAMETERS)


def _figures(shown: Quantity, *values: Any) -> list[str]:
    return [words.MISSING if value is None else shown.number(value) for value in values]


def _series(folder: FitFolder, info: RunInfo) -> Table:
    data, rows = [], list[Row]()
    for name, targets in _targets(folder).items():
        found, shown = folder.findings.series[name], _shown(targets[0], info)
        own = {"series": name, "unit": _unit(targets[0], info), "period": reading(targets, info)}
        data.append(own | found.model_dump(exclude={"beyond"}))
        detail = ", ".join(filter(None, [shown.unit(of_difference=True), own["period"]]))
        sizes = _figures(shown, found.miss, found.luck, found.error, found.discrepancy)
        p = words.MISSING if found.p is None else words.p_value(found.p)
        rows.append([Cell(words.heading(name), detail), found.status, *sizes, p])
    note = (
        "Each figure is a root mean square. Luck includes the emulator's error. Discrepancy is "
        "what is allowed for the model's being wrong. p is the chance that a right model would "
        "miss by as much."
    )
    columns = ["Series", "Result", "Miss", "Luck", "Data's error", "Discrepancy", "p"]
    sized = dict.fromkeys(["p", "miss", "luck", "error", "discrepancy"], float)
    title, table = "How well each series is met", pd.DataFrame(data).astype(sized)
    return Table("series", title, table, columns, {"": rows}, note, 2, _OF_SERIES)


def _forecasts(folder: FitFolder, info: RunInfo) -> Table:
    data, rows, targets = [], list[Row](), _targets(folder)
    for name, each in folder.findings.forecasts.items():
        shown = _shown(targets[name][0], info)
        data.append({"series": name, "unit": _unit(targets[name][0], info)} | each.model_dump())
        scores = _figures(shown, each.model, each.naive, each.seasonal, each.autoregressive)
        title = Cell(words.heading(name), shown.unit(of_difference=True))
        rows.append([title, f"{each.inside} of {each.count}", *scores])
    note = (
        f"The data were cut {words.moment(folder.info.hold_out_from or 0)}. The figures are root "
        "mean squared errors. The model is given any later series and events, and the others are "
        "not."
    )
    columns = ["Series", "In the band", "Model", "Last value", "A year before", "Autoregression"]
    table = pd.DataFrame(data, columns=["series", "unit", *_OF_FORECASTS])
    table = table.astype(dict.fromkeys(["naive", "seasonal", "autoregressive"], float))
    return Table("forecasts", "Held-out values", table, columns, {"": rows}, note, 1, _OF_FORECASTS)


def fit_plots(folder: FitFolder, info: RunInfo) -> Iterator[Plot]:
    """Each series against the model's band, and each parameter before and after."""
    bands, draws = bands_of(folder), folder.draws()
    for name, targets in _targets(folder).items():
        yield _band(name, bands[bands["series"] == name], targets, info)
    for name, within in folder.info.ranges.items():
        title, unit = words.label(name, info), parameter_unit(name, info)
        figure, ax = new_axes(title, info.caveats, 2.3)
        low, high = within.low - within.whole / 2, within.high + within.whole / 2
        ax.fill_between(
            [low, high], 1 / (high - low), color=style.GREY, alpha=0.5, lw=0, label="Before"
        )
        bins = within.levels if 0 < within.levels <= 60 else 40
        ax.hist(
            draws[name],
            bins,
            range=(low, high),
            density=True,
            color=style.BLUE,
            alpha=0.7,
            label="After",
        )
        ax.set_xlim(low, high)
        ax.legend(fontsize=8, frameon=False)
        style.label_x(ax, name + f", {unit}" * bool(unit))
        label_y(ax, "Density")
        status = folder.findings.parameters[name].status
        yield Plot(name, f"{title}, before and after the fit: {status}.", figure)


def _band(name: str, rows: pd.DataFrame, targets: list[Target], info: RunInfo) -> Plot:
    shown, along = _shown(targets[0], info), (rows["time"] + rows["end"]) / 2
    figure, ax = new_axes(words.heading(name), info.caveats)
    if len(rows) > 1:
        ax.fill_between(along, rows["low"], rows["high"], color=style.BLUE, alpha=0.2, lw=0)
    else:
        ax.vlines(along, rows["low"], rows["high"], color=style.BLUE, alpha=0.2, lw=12)
    marker = "_" if len(rows) == 1 else ""
    ax.plot(along, rows["model"], color=style.BLUE, lw=1.2, marker=marker, ms=12, label="Model")
    for is_held, label, colour, mark in (
        (0, "Data", style.INK, "o"),
        (1, "Held out", style.RED, "x"),
    ):
        if (own := rows["held_out"] == bool(is_held)).any():
            ax.plot(along[own], rows["value"][own], mark, color=colour, ms=3.5, label=label)
    start, end = int(rows["time"].min()) * (len(rows) > 1), int(rows["end"].max())
    margin = max(1, (end - start) // 25)
    style.time_axis(ax, max(0, start - margin), end + margin)
    ax.yaxis.set_major_formatter(style.short_labels(shown.scale))
    unit = shown.unit(of_difference=bool(targets[0].do)) or _unit(targets[0], info)
    label_y(ax, ", ".join(filter(None, [unit, reading(targets, info)])))
    ax.legend(fontsize=8, frameon=False)
    caption = f"{words.heading(name)}: the data, and the model's band for 95% of observations."
    return Plot(name, caption, figure)
