"""How two runs differ, and the first event at which they part."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from econevents.engine.times import time_text
from econevents.runs.environment import TOLERANCE
from econevents.runs.reading import Run

# These describe a run, where the other tables list its events.
DESCRIPTIVE = {"accounts", "stocks", "agents", "baseline", "metrics", "pulses"}


@dataclass(frozen=True)
class Divergence:
    """The earliest row that differs. It is None in a run whose table had ended by then."""

    time: int
    table: str
    first: dict[str, Any] | None
    second: dict[str, Any] | None

    def __str__(self) -> str:
        rows = [
            ", ".join(f"{k}={v}" for k, v in row.items() if v is not None) if row else "nothing"
            for row in (self.first, self.second)
        ]
        return (
            f"at {time_text(self.time)}, in {self.table}:\n  first:  {rows[0]}\n  second: {rows[1]}"
        )


@dataclass(frozen=True)
class Comparison:
    time: int
    """When the metrics were read: the last time at which both runs have them."""
    metrics: pd.DataFrame
    divergence: Divergence | None
    """None if the two are the same for as long as both ran."""

    @property
    def _parting(self) -> str:
        return f"They part {self.divergence}" if self.divergence else "They never part."

    def __repr__(self) -> str:
        return f"At {time_text(self.time)}:\n{self.metrics.to_string(index=False)}\n{self._parting}"

    def _repr_html_(self) -> str:
        names = zip(self.metrics["metric"], self.metrics["unit"], strict=True)
        labels = [f"{name}[{unit}]" if isinstance(unit, str) else name for name, unit in names]
        table = self.metrics[["first", "second", "difference"]].set_axis(labels)
        same = table["difference"] == 0
        html = f"<p><b>Two runs at {time_text(self.time)}</b></p>"
        if not same.all():
            html += table[~same].to_html(float_format=_figure, na_rep="", border=0)
        if same.any():
            html += f"<p>The same in both: {escape(', '.join(table.index[same]))}.</p>"
        html += f'<p style="white-space: pre-wrap">{escape(self._parting)}</p>'
        # Without these classes, Jupyter sets what lies between two dollar signs as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'


def _figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def compare(first: Run, second: Run) -> Comparison:
    first.require_closed()
    second.require_closed()
    tables = first.table("metrics"), second.table("metrics")
    time = int(max(set(tables[0]["time"]) & set(tables[1]["time"]), default=0))
    a, b = (table[table["time"] == time].drop(columns="time") for table in tables)
    metrics = side_by_side(a, b, ["metric", "unit"], ("first", "second"))
    metrics["difference"] = metrics["second"] - metrics["first"]
    return Comparison(time, metrics, first_divergence(first, second))


def side_by_side(
    first: pd.DataFrame, second: pd.DataFrame, keys: list[str], names: tuple[str, str]
) -> pd.DataFrame:
    """Join two tables' `value` columns under two names, keeping the rows in their order."""
    joined = pd.concat([first[keys], second[keys]]).drop_duplicates()
    for table, name in zip((first, second), names, strict=True):
        joined = joined.merge(table[[*keys, "value"]].rename(columns={"value": name}), "left", keys)
    return joined


def first_divergence(first: Run, second: Run) -> Divergence | None:
    """The pulses' digests tell where to look, so only one pulse of each table is read.

    A change can also move no money and add no row, and show in the metrics or the agents alone.
    """
    end = min(first.info.time, second.info.time)
    pulses = first.table("pulses").merge(second.table("pulses"), on="time")
    agreed = pulses["time"][pulses["digest_x"] == pulses["digest_y"]]
    start = int(agreed.max()) if len(agreed) else 0
    names = {*first.table_names(), *second.table_names()} - DESCRIPTIVE
    names -= {name for run in (first, second) for name in run.info.roles.tables_for("notes")}
    found = earliest(first, second, names, start, min(end, start + first.info.pulse))
    return found or next(filter(None, _quiet(first, second, names, end)), None)


def _quiet(first: Run, second: Run, names: set[str], end: int) -> Iterator[Divergence | None]:
    """Differences that stay out of the digest, in what both runs have measured."""
    a, b = (run.table("metrics") for run in (first, second))
    keys = ["time", "metric"]
    shared = a[keys].drop_duplicates().merge(b[keys].drop_duplicates())
    yield first_difference("metrics", a.merge(shared), b.merge(shared), TOLERANCE)
    names &= {*first.table_names()} & {*second.table_names()}
    yield earliest(first, second, names - {"transactions", "goods", "actions"}, 0, end, TOLERANCE)
    for name in ("agents", "accounts") if first.info.time == second.info.time else ():
        a, b = (run.table(name) for run in (first, second))
        columns = a.columns.intersection(b.columns)
        yield first_difference(name, a[columns], b[columns], TOLERANCE)


def earliest(
    first: Run, second: Run, names: Iterable[str], start: int, end: int, tolerance: float = 0
) -> Divergence | None:
    found = [
        first_difference(
            name, _rows(first, name, start, end), _rows(second, name, start, end), tolerance
        )
        for name in sorted(names, key=lambda name: (name != "transactions", name))
    ]
    return min(filter(None, found), key=lambda divergence: divergence.time, default=None)


def _rows(run: Run, name: str, start: int, end: int) -> pd.DataFrame:
    return run.table(name, start, end) if name in run.table_names() else pd.DataFrame()


def first_difference(
    name: str, first: pd.DataFrame, second: pd.DataFrame, tolerance: float = 0
) -> Divergence | None:
    count = min(len(first), len(second))
    index = 0
    if first.columns.equals(second.columns):
        a, b = (table.head(count).reset_index(drop=True) for table in (first, second))
        cells = (a == b) | (a.isna() & b.isna())
        for column in a.select_dtypes("float").columns.intersection(
            b.select_dtypes("float").columns
        ):
            cells[column] |= np.isclose(a[column], b[column], tolerance, tolerance)
        same = cells.all(axis=1)
        index = count if same.all() else int(np.argmin(same))
    rows = [
        json.loads(table.iloc[[index]].to_json(orient="records", double_precision=15))[0]
        if index < len(table)
        else None
        for table in (first, second)
    ]
    times = [row["time"] for row in rows if row]
    return Divergence(min(times), name, *rows) if times else None
