"""Difference in differences, as an observer of one history would estimate it.

A panel has the columns `unit`, `time`, `value` and `treated`. Estimates are by least squares with
effects of unit and time. Intervals compare whole units' changes, so a unit's errors may be
correlated over time in any way.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from econevents.analysis.randomisation import Floats, infer_gap
from econevents.engine.errors import InputError, unknown

if TYPE_CHECKING:
    import pandas as pd

    from econevents.analysis.sources import HasTables

_NEEDED = ["unit", "time", "value", "treated"]
_RESULTS = ["estimate", "low", "high", "p"]


def panel_of(run: HasTables, metric: str) -> pd.DataFrame:
    """A metric that is read by agent, as `unit`, `time`, `value` and the unit's attributes."""
    readings = run.table("metrics").dropna(subset="unit")
    if (rows := readings[readings["metric"] == metric]).empty:
        raise unknown("metric by unit,", metric, set(readings["metric"]))
    agents = run.table("baseline").set_index("agent").drop(columns=[*rows], errors="ignore")
    return rows[["unit", "time", "value"]].join(agents, on="unit").reset_index(drop=True)


def difference_in_differences(panel: pd.DataFrame, start: int) -> pd.Series:
    """The treated's change from `start` on, less the others': `estimate`, `low`, `high`, `p`.

    The 95% interval is by randomisation inference, and holds for even one treated unit if it is
    no noisier than the others. With too few units for that (under 20, if one is treated) it
    assumes normal errors. It is unbounded if the units' changes show no noise at all.
    """
    import pandas as pd

    values, counts, treated, _, after, rounding = _grid(panel, start)
    early, late = counts[:, ~after].sum(axis=1), counts[:, after].sum(axis=1)
    both = (early > 0) & (late > 0)
    _check_enough(treated[both], "both before `start` and after")
    dose = _residuals(np.outer(treated, after).astype(float), counts)
    outcome = _residuals(values, counts)
    if (variation := np.sum(counts * dose**2)) < 1e-9:
        raise InputError(
            "The treated and the other units are not seen at the same times, so an effect cannot "
            "be told from a change over time. Give both groups common times around `start`."
        )
    estimate = np.sum(counts * dose * outcome) / variation
    errors = (counts * (outcome - estimate * dose))[both]
    early, late, treated = early[both], late[both], treated[both]
    changes = errors[:, after].sum(axis=1) / late - errors[:, ~after].sum(axis=1) / early
    # These are the weights that least squares gives to the units' changes.
    weights = early * late / (early + late)
    found = infer_gap(changes + estimate * treated, weights, treated, rounding)
    return pd.Series([estimate, *found], _RESULTS, name="after")


def event_study(panel: pd.DataFrame, start: int) -> pd.DataFrame:
    """The same gap at each time, against the last time before `start`, whose own row is zero.

    Each interval is for its own time, and rests on the units seen at both times. The estimate is
    NaN at a time when either group is absent.
    """
    import pandas as pd

    values, counts, treated, times, after, rounding = _grid(panel, start)
    reference = int(np.sum(~after)) - 1
    seen = counts > 0
    _check_enough(
        treated[seen[:, reference]], f"at {times[reference]}, the last time before `start`"
    )
    paths = [_path(values[group], counts[group], reference) for group in (treated, ~treated)]
    rows = []
    for time, estimate in enumerate(paths[0] - paths[1]):
        if time == reference:
            rows.append((0.0, 0.0, 0.0, 1.0))
            continue
        both = seen[:, time] & seen[:, reference]
        changes = values[both, time] - values[both, reference]
        weights = 1 / (1 / counts[both, time] + 1 / counts[both, reference])
        low, high, p = infer_gap(changes, weights, treated[both], rounding)
        # In a panel with gaps the estimate also draws on other units, and so can lie outside.
        rows.append((estimate, np.fmin(low, estimate), np.fmax(high, estimate), p))
    return pd.DataFrame(rows, times.rename("time"), _RESULTS)


class _Grid(NamedTuple):
    """A panel with a row for each unit and a column for each time."""

    values: Floats
    """The mean of a cell's readings, or 0 if it has none."""
    counts: Floats
    treated: NDArray[np.bool_]
    times: pd.Index
    after: NDArray[np.bool_]
    rounding: float
    """Differences below this may come from arithmetic alone."""


def _grid(panel: pd.DataFrame, start: int) -> _Grid:
    import pandas as pd

    rows = _readings(panel)
    (unit, units), (time, times) = pd.factorize(rows["unit"]), pd.factorize(rows["time"], sort=True)
    times = pd.Index(times.tolist())
    try:
        after = np.asarray(times >= start)
    except TypeError:
        raise InputError(
            f"`start` is {start!r}, which cannot be compared with times such as {times[0]!r}. "
            "Give both in seconds, as `ee.seconds('3d')` does."
        ) from None
    marked, treated = rows["treated"].to_numpy(bool), np.zeros(len(units), dtype=bool)
    treated[unit[marked]] = True
    if (mixed := treated[unit] != marked).any():
        raise InputError(
            f"The unit {units[unit[mixed][0]]} is treated in some rows and not in others. "
            "Mark a treated unit at all its times: `start` says when the treatment begins."
        )
    if len(np.unique(2 * marked + after[time])) < 4:
        raise InputError("A panel needs treated and other units, both before `start` and after.")
    totals, counts = np.zeros((2, len(units), len(times)))
    np.add.at(totals, (unit, time), rows["value"].to_numpy())
    np.add.at(counts, (unit, time), 1)
    values = totals / np.maximum(counts, 1)
    return _Grid(values, counts, treated, times, after, 1e-12 * np.abs(values).max())


def _readings(panel: pd.DataFrame) -> pd.DataFrame:
    """The rows that have a value, once the columns are known to make sense."""
    import pandas as pd

    for name in _NEEDED:
        if (found := [*panel.columns].count(name)) != 1:
            raise InputError(
                f"The panel has {found or 'no'} columns named `{name}`. It needs one each of "
                f"{', '.join(_NEEDED)}: add, rename or drop a column, or use `reset_index()`."
            )
    rows = panel[_NEEDED].dropna(subset="value")
    if blank := [name for name in _NEEDED if rows[name].isna().any()]:
        raise InputError(f"The panel's `{blank[0]}` is missing in some rows. Fill or drop them.")
    if odd := [mark for mark in rows["treated"].unique() if mark not in (0, 1)]:
        raise InputError(f"The panel's `treated` holds '{odd[0]}'. Use True and False, or 1 and 0.")
    numbers = pd.to_numeric(rows["value"], errors="coerce").astype(float)
    if not (finite := np.isfinite(numbers)).all():
        raise InputError(
            f"The panel's `value` holds '{rows['value'][~finite].iloc[0]}'. "
            "Use finite numbers, or NaN for a missing reading."
        )
    return rows.assign(value=numbers)


def _check_enough(treated: NDArray[np.bool_], when: str) -> None:
    if len(treated) < 3 or treated.all() or not treated.any():
        raise InputError(
            f"No 95% interval is possible from {treated.sum()} treated and {(~treated).sum()} "
            f"other units seen {when}. Telling an effect from noise takes one of each, and three "
            "in all. Add units, or fork the run and use `ee.effect`."
        )


def _demeaned(values: Floats, counts: Floats) -> Floats:
    means = np.sum(counts * values, axis=1, keepdims=True) / counts.sum(axis=1, keepdims=True)
    return np.asarray(values - means)


def _time_effects(values: Floats, counts: Floats) -> tuple[Floats, NDArray[np.int32]]:
    """By least squares beside units' effects; and which times' effects can be compared.

    Taking out each unit's mean stands for its effect, which leaves an equation for each time.
    """
    from scipy.sparse.csgraph import connected_components

    shared = counts.T @ (counts / counts.sum(axis=1, keepdims=True))
    _, linked = connected_components(shared > 0, directed=False)
    # Times that units link have effects only relative to one another. This makes them sum to 0.
    equations = np.diag(counts.sum(axis=0)) - shared + np.equal.outer(linked, linked)
    return np.linalg.solve(equations, np.sum(counts * _demeaned(values, counts), axis=0)), linked


def _residuals(values: Floats, counts: Floats) -> Floats:
    return _demeaned(values - _time_effects(values, counts)[0], counts)


def _path(values: Floats, counts: Floats, reference: int) -> Floats:
    """A group's level at each time, less its level at the reference."""
    effects, linked = _time_effects(values, counts)
    return np.where(linked == linked[reference], effects - effects[reference], np.nan)
