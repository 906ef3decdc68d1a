"""How two runs differ, and the first event at which they part."""

from __future__ import annotations

import json
from dataclasses import dataclass
from html import escape
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from econevents.engine.times import time_text
from econevents.runs.audit import Check
from econevents.runs.environment import differences
from econevents.runs.reading import Run

# These describe a run, where the other tables list its events.
_DESCRIPTIVE = {"accounts", "stocks", "agents", "baseline", "metrics", "pulses"}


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
    """The pulses' digests tell where to look, so only one pulse of each table is read."""
    end = min(first.info.time, second.info.time)
    pulses = first.table("pulses").merge(second.table("pulses"), on="time")
    agreed = pulses["time"][pulses["digest_x"] == pulses["digest_y"]]
    start = int(agreed.max()) if len(agreed) else 0
    return _earliest(first, second, start, min(end, start + first.info.pulse))


def _earliest(first: Run, second: Run, start: int, end: int) -> Divergence | None:
    names = {*first.table_names(), *second.table_names()} - _DESCRIPTIVE
    found = [
        first_difference(name, _rows(first, name, start, end), _rows(second, name, start, end))
        for name in sorted(names, key=lambda name: (name != "transactions", name))
    ]
    return min(filter(None, found), key=lambda divergence: divergence.time, default=None)


def _rows(run: Run, name: str, start: int, end: int) -> pd.DataFrame:
    return run.table(name, start, end) if name in run.table_names() else pd.DataFrame()


def first_difference(name: str, first: pd.DataFrame, second: pd.DataFrame) -> Divergence | None:
    count = min(len(first), len(second))
    index = 0
    if first.columns.equals(second.columns):
        a, b = (table.head(count).reset_index(drop=True) for table in (first, second))
        same = ((a == b) | (a.isna() & b.isna())).all(axis=1)
        index = count if same.all() else int(np.argmin(same))
    rows = [
        json.loads(table.iloc[[index]].to_json(orient="records"))[0] if index < len(table) else None
        for table in (first, second)
    ]
    times = [row["time"] for row in rows if row]
    return Divergence(min(times), name, *rows) if times else None


def replay_check(run: Run, again: Run) -> Check:
    """Whether a replay gave the run's digest, and the very rows that its folder holds."""
    divergence = None
    # A span at a time, between checkpoints, to bound the memory. This also finds edited rows.
    times = sorted({0, *(mark.time for mark in run.marks), run.info.time + 1})
    for start, end in pairwise(times):
        divergence = divergence or _earliest(run, again, start, end)
    ours, theirs = run.table("metrics"), again.table("metrics")
    # A later release may measure more.
    theirs = theirs[theirs["metric"].isin(run.info.metric_definitions)]
    divergence = divergence or first_difference("metrics", ours, theirs)
    ours, theirs = run.table("agents"), again.table("agents")
    shared = ours.columns.intersection(theirs.columns)
    divergence = divergence or first_difference("agents", ours[shared], theirs[shared])
    if divergence is None and run.info.digest == again.info.digest:
        return Check("replay", True, f"the same rows, and the same digest {run.info.digest[:12]}")
    causes = [*differences(run.info), *run.info.notes] or [
        "versions and platform are the same. If the files were not edited, the scenario uses luck "
        "other than self.random(…), such as the `random` module or the order of a set, or "
        "one of its metrics changes state"
    ]
    where = f"the run (first) and its replay (second) part {divergence}" if divergence else ""
    return Check("replay", False, f"{where or 'the digests differ'}\n  Why: {'; '.join(causes)}.")
