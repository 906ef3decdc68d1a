"""Effects under drawn parameters: what luck does, what assumptions do, and which of them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.polynomial import Polynomial
from scipy import stats

from econevents.analysis.estimates import EXACT, TIED, TOO_FEW, paired
from econevents.analysis.outcomes import WHOLE
from econevents.runs.studies import REFIT, Plan, Replication, StudyFolder

DRAWN_COLUMNS = ["range_low", "range_high", "sd_luck", "sd_assumptions", "same_sign"]
DRIVER_COLUMNS = ["contrast", "metric", "parameter", "share", "at_lowest", "at_highest", "flips_at"]
_Z = stats.norm.ppf(0.975)


def drawn(pairs: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """As `paired`, for replications that each have a `draw`, by an analysis of variance.

    The interval covers luck alone, as seen within draws. The range is that of the draws' own
    effects, with their luck taken out and the interval's put in, so it is never the narrower.
    """
    table = paired(pairs, by).set_index(list(by))
    if table.empty:
        return table.reindex(columns=[*table, *DRAWN_COLUMNS]).reset_index()
    rows = pairs.assign(effect=pairs["treated"] - pairs["control"])
    each = rows.groupby([*by, "draw"], sort=False)["effect"].agg(["mean", "count", "var"])
    means, counts, variances = (each[name].unstack("draw").reindex(table.index) for name in each)
    freedom = (counts - 1).clip(lower=0).sum(axis=1).replace(0, np.nan)
    luck = (variances * (counts - 1)).sum(axis=1) / freedom
    size = table[["control", "treated", "estimate"]].abs().max(axis=1)
    luck = luck.mask(np.sqrt(luck) <= 1e-12 * size, 0.0)
    estimate, error = table["estimate"], np.sqrt(luck / table["n"])
    margin = error * stats.t.ppf(0.975, freedom)

    varies, is_exact = (
        table["note"] == "",
        rows.groupby(list(by))["exact"].all().reindex(table.index),
    )
    has_luck = varies & (luck > 0)
    for end, side in (("low", -1), ("high", 1)):
        table[end] = table[end].mask(varies, (estimate + side * margin).where(has_luck | is_exact))
    p = pd.Series(2 * stats.t.sf((estimate / error).abs(), freedom), table.index)
    table["p"] = table["p"].mask(varies, p.where(has_luck))
    notes = np.select([luck.isna(), is_exact], [TOO_FEW, EXACT], TIED)
    table["note"] = table["note"].mask(varies & ~has_luck, pd.Series(notes, table.index))

    spread = means.var(axis=1).where(varies, 0.0).where(means.count(axis=1) > 1)
    assumed = (spread - luck * (1 / counts.where(counts > 0)).mean(axis=1)).clip(lower=0)
    scale = np.sqrt((assumed + (margin / _Z) ** 2) / spread).mask(spread == 0, 0.0)
    effects = means.sub(means.mean(axis=1), axis=0).mul(scale, axis=0).add(estimate, axis=0)
    known = effects.dropna(how="all")
    # This rule alone puts a further draw inside as often as it says, given 39 draws or more.
    ends = np.nanquantile(known, [0.025, 0.975], axis=1, method="weibull").reshape(2, -1)
    table["range_low"] = np.fmin(pd.Series(ends[0], known.index).reindex(table.index), table["low"])
    table["range_high"] = np.fmax(
        pd.Series(ends[1], known.index).reindex(table.index), table["high"]
    )
    table["sd_luck"], table["sd_assumptions"] = np.sqrt(luck), np.sqrt(assumed)
    agree = (effects.mul(np.sign(estimate), axis=0) > 0).sum(axis=1) / effects.count(axis=1)
    table["same_sign"] = agree.where(estimate != 0)
    return table.reset_index()


def final_values(folder: StudyFolder, group: str = WHOLE) -> pd.DataFrame:
    """Each arm's last readings: a column for each arm, and a row by metric and replication."""
    readings = folder.readings()
    last = readings[(readings["time"] == folder.plan.until) & (readings["group"] == group)]
    keys = ["metric", *Replication._fields, "arm"]
    wide = last.groupby(keys, sort=False)["value"].mean().astype(float).unstack("arm", sort=False)
    return wide.reindex(columns=list(folder.plan.arms))


def draws_of(rows: pd.Index, plan: Plan) -> list[int]:
    """The draw of each row of an index that has seeds and futures."""
    seeds, futures = (rows.get_level_values(name) for name in Replication._fields)
    return [plan.draw_of(Replication(*each)) for each in zip(seeds, futures, strict=True)]


def effects_by_draw(folder: StudyFolder) -> Iterator[tuple[str, str, pd.Series]]:
    """For each contrast between arms and each metric, each draw's mean effect at the end."""
    plan, wide = folder.plan, final_values(folder)
    for contrast, weights in plan.contrasts.items():
        if len(weights) > 1:
            effects = _weighted(wide, weights).dropna()
            for metric, own in effects.groupby(level="metric", sort=False):
                yield contrast, str(metric), own.groupby(np.array(draws_of(own.index, plan))).mean()


def _weighted(wide: pd.DataFrame, weights: Mapping[str, float]) -> pd.Series:
    return (wide[list(weights)] * pd.Series(weights)).sum(axis=1, skipna=False)


class Driver(NamedTuple):
    parameter: str
    share: float
    """Of the variance between draws, beyond what stronger drivers account for."""
    curve: Polynomial
    """The effect against it, with the other drivers at their means."""


def drivers(draws: pd.DataFrame, effects: pd.Series) -> list[Driver]:
    """By forward selection of a quadratic in each parameter, while one adds more than chance."""
    values, draws = effects.to_numpy(), draws.loc[effects.index]
    draws = draws.loc[:, (draws.nunique() > 1) & (draws.columns != REFIT)]
    total = left = ((values - values.mean()) ** 2).sum()
    if total <= 1e-18 * (values**2).sum():
        return []
    degree, shares = 1 + (len(values) >= 10), dict[str, float]()
    while others := [name for name in draws.columns if name not in shares]:
        if (freedom := len(values) - 1 - degree * (len(shares) + 1)) < 1:
            break
        tried = {name: _additive(draws[[*shares, name]], values, degree)[1] for name in others}
        best = min(tried, key=tried.__getitem__)
        score = (left - tried[best]) / degree / max(tried[best] / freedom, 1e-12 * total)
        if (
            stats.f.sf(score, degree, freedom) > 0.05 / len(others)
            or left - tried[best] < 0.005 * total
        ):
            break
        shares[best], left = (left - tried[best]) / total, tried[best]
    degree += len(values) >= 12 * len(shares) + 8
    curves = _additive(draws[list(shares)], values, degree)[0] if shares else []
    return [Driver(*each) for each in zip(shares, shares.values(), curves, strict=True)]


def _additive(draws: pd.DataFrame, values: Any, degree: int) -> tuple[list[Polynomial], float]:
    """A curve for each column, each through the mean, and the sum of squares that they leave."""
    lows, highs = draws.min().to_numpy(), draws.max().to_numpy()
    scaled = 2 * (draws.to_numpy(float) - lows) / (highs - lows) - 1
    terms = scaled[:, :, None] ** np.arange(1, degree + 1)
    means = terms.mean(axis=0)
    centred = (terms - means).reshape(len(values), -1)
    slopes = np.linalg.lstsq(centred, values - values.mean())[0]
    curves = [
        Polynomial([values.mean() - own @ mean, *own], (low, high))
        for own, mean, low, high in zip(slopes.reshape(-1, degree), means, lows, highs, strict=True)
    ]
    return curves, float(((values - values.mean() - centred @ slopes) ** 2).sum())


def flip(driver: Driver, effects: pd.Series) -> float:
    """The lowest value at which the curve changes sign, if the draws' effects have both signs."""
    roots: Any = driver.curve.trim(1e-9 * np.abs(driver.curve.coef).max()).roots()
    low, high = driver.curve.domain
    inside = [root.real for root in roots if not root.imag and low <= root.real <= high]
    return float(min(inside)) if inside and effects.min() < 0 < effects.max() else np.nan


def driver_table(folder: StudyFolder) -> pd.DataFrame:
    """What `assumptions.csv` holds."""
    draws = pd.DataFrame(folder.plan.draws)
    rows = [
        (contrast, metric, *each[:2], *each.curve(each.curve.domain), flip(each, effects))
        for contrast, metric, effects in effects_by_draw(folder)
        for each in drivers(draws, effects)
    ]
    return pd.DataFrame(rows, columns=DRIVER_COLUMNS)
