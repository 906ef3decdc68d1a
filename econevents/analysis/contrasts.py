"""A study's estimates. The replication is the unit of every one of them."""

import gc
import math
import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.multitest import multipletests

from econevents.analysis.curves import quadratic, standardised
from econevents.analysis.estimates import paired, replications_needed
from econevents.runs.studies import Plan, StudyFolder

COLUMNS = [
    *("contrast", "metric", "group", "time", "estimate", "low", "high", "p", "p_adjusted", "n"),
    *("control", "treated", "ratio", "ratio_low", "ratio_high"),
    *("p_permutation", "cliffs_delta", "n_needed"),
]
_KEYS = ["metric", "group", "time"]
WHOLE = "all"
# Some spreadsheets begin a cell at a semicolon, a tab or a line's end, even inside these quotes.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\n]))(?=[ \t"]*[=+\-@\uff1d\uff0b\uff0d\uff20])|^(?=\t)""")


def estimate(
    readings: pd.DataFrame,
    contrasts: Mapping[str, Mapping[str, float]],
    precision: float = 0.1,
    unit: str = "seed",
) -> pd.DataFrame:
    """Each contrast, a weighted sum of arms, for each metric, group and time.

    Futures of one seed share a town, so they are averaged first unless they are the `unit`.
    """
    if readings.empty:
        return pd.DataFrame(columns=COLUMNS)
    wide = readings.groupby([*_KEYS, unit, "arm"], sort=False)["value"].mean().unstack("arm")
    tables = [
        _contrast(wide.reindex(columns=list(weights)).dropna(), weights, precision).assign(
            contrast=name, is_level=len(weights) == 1
        )
        for name, weights in contrasts.items()
    ]
    table = pd.concat([each for each in tables if len(each)] or tables, ignore_index=True)
    family = [table["is_level"], table["time"], table["group"] == WHOLE]
    gc.freeze()  # or statsmodels would sweep the whole heap for garbage, once for each family
    try:
        table["p_adjusted"] = table.groupby(family)["p"].transform(_holm)
    finally:
        gc.unfreeze()
    return table.reindex(columns=COLUMNS)


def estimate_study(folder: StudyFolder) -> pd.DataFrame:
    plan = folder.plan
    unit = "seed" if plan.seeds > 1 else "future"
    readings = folder.readings()
    tables = [estimate(readings, plan.contrasts, plan.precision, unit)]
    if plan.quadratic and len(readings):
        for arm, points in standardised(readings, *plan.quadratic).groupby("arm", sort=False):
            if len(fit := quadratic(points).rename_axis("metric").reset_index()):
                tables.append(fit.assign(contrast=str(arm), group=WHOLE, time=plan.until))
    return pd.concat(tables, ignore_index=True)


def is_last(table: pd.DataFrame) -> pd.Series:
    """Which rows are at the last time that their metric and group have."""
    return table["time"] == table.groupby(["metric", "group"])["time"].transform("max")


def is_level(table: pd.DataFrame, plan: Plan) -> pd.Series:
    """Which estimates are of one arm alone."""
    return table["contrast"].isin([name for name, arms in plan.contrasts.items() if len(arms) == 1])


def headline(table: pd.DataFrame, plan: Plan) -> pd.DataFrame:
    """The estimates for all agents: contrasts, and arms' levels for metrics with none."""
    table = table[(table["group"] == WHOLE) & table["estimate"].notna()]
    level = is_level(table, plan)
    return table[~level | ~table["metric"].isin(table["metric"][~level])]


def _contrast(wide: pd.DataFrame, weights: Mapping[str, float], precision: float) -> pd.DataFrame:
    pairs = pd.DataFrame(
        {
            side: sum((sign * w * wide[arm] for arm, w in weights.items() if sign * w > 0), 0.0)
            for side, sign in (("control", -1), ("treated", 1))
        },
        index=wide.index,
    ).reset_index()
    is_pair = sorted(weights.values()) == [-1, 1]
    if not is_pair and math.isclose(sum(weights.values()), 0, abs_tol=1e-9):
        # From differences between arms, so that rounded weights make no effect out of none.
        first = wide[next(iter(weights))]
        change = sum((w * (wide[arm] - first) for arm, w in weights.items()), 0 * first)
        pairs["treated"] = pairs["control"] + change.to_numpy()
    table = paired(pairs, _KEYS).set_index(_KEYS)
    if len(weights) == 1:
        return table.drop(columns=["control", "treated"]).reset_index()
    if is_pair:
        table = table.join(_ratios(pairs))
    last = pairs[is_last(pairs)]
    tests = {
        key: _tests(rows["control"].to_numpy(), rows["treated"].to_numpy(), precision)
        for key, rows in last.groupby(_KEYS, sort=False)
        if len(rows) > 1
    }
    if tests:
        columns = ["p_permutation", "cliffs_delta", "n_needed"]
        index = pd.MultiIndex.from_tuples(tests, names=_KEYS)
        table = table.join(pd.DataFrame(list(tests.values()), index, columns))
    return table.reset_index()


def _ratios(pairs: pd.DataFrame) -> pd.DataFrame:
    """Geometric means of the paired ratios, so that the ratios of factors multiply exactly."""
    positive = (pairs[["control", "treated"]] > 0).all(axis=1)
    usable = pairs[positive.groupby([pairs[key] for key in _KEYS]).transform("all").astype(bool)]
    logs = paired(
        usable.assign(control=np.log(usable["control"]), treated=np.log(usable["treated"])), _KEYS
    )
    ratios = logs.set_index(_KEYS)[["estimate", "low", "high"]].clip(upper=700).apply(np.exp)
    return ratios.set_axis(["ratio", "ratio_low", "ratio_high"], axis=1)


def _tests(control: np.ndarray, treated: np.ndarray, precision: float) -> list[float]:
    differences = treated - control
    flips = stats.permutation_test(
        (differences,), np.mean, permutation_type="samples", vectorized=True, rng=0
    )
    delta = np.sign(np.subtract.outer(treated, control)).mean()
    needed = replications_needed(differences.std(ddof=1), precision * abs(differences.mean()))
    return [float(flips.pvalue), float(delta), needed]


def _holm(p: pd.Series) -> pd.Series:
    known = p.dropna()
    adjusted = multipletests(known, method="holm")[1] if len(known) > 1 else known
    return pd.Series(adjusted, known.index).reindex(p.index)


def as_csv(table: pd.DataFrame) -> bytes:
    """With an apostrophe before any text that a spreadsheet would take for a formula."""
    safe = table.copy()
    for name in safe.columns:
        if not pd.api.types.is_numeric_dtype(safe[name]):
            safe[name] = safe[name].astype(str).map(_inert, na_action="ignore")
    safe = safe.rename(columns=_inert)
    return safe.to_csv(index=False, float_format="%.12g", lineterminator="\n").encode()


def _inert(text: object) -> str:
    # The CSV writer would leave a lone carriage return unquoted, and it would begin a row.
    return _FORMULA.sub("'", re.sub(r"\r\n?", "\n", str(text)))
