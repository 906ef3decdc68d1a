"""What a fit says of itself: which parameters it pins down, what it misses, how it forecasts."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import stats
from statsmodels.tsa.stattools import levinson_durbin

from econevents.analysis.emulators import Floats
from econevents.analysis.likelihoods import least_variance
from econevents.analysis.matching import Matching
from econevents.engine.times import DAY
from econevents.runs.fits import FitPlan, Forecast, ParameterFit, Range, SeriesFit, Target

_UNMOVED = 0.75
"""A parameter whose interval keeps this share of its width is not identified."""
_TIED, _LONG_RIDGE = 0.75, 0.25
_FEWEST_FOR_LAGS = 8


def parameter_fits(
    ranges: Mapping[str, Range], draws: Floats, best: Mapping[str, float]
) -> dict[str, ParameterFit]:
    """`draws` has a column for each parameter."""
    shares = np.array([each.share_of(x) for each, x in zip(ranges.values(), draws.T, strict=True)])
    ends = np.quantile(shares, [0.025, 0.975], axis=1)
    widths, found = np.minimum(1, (ends[1] - ends[0]) / 0.95), {}
    for own, name in enumerate(ranges):
        low, median, high = np.quantile(draws[:, own], [0.025, 0.5, 0.975], method="nearest")
        found[name] = fit = ParameterFit(
            best=best[name],
            median=median,
            low=low,
            high=high,
            width=widths[own],
            status="identified",
        )
        # Two that only trade off run along a ridge until a range ends it.
        ties = {
            other: _explained(shares[other], shares[own])
            for other in range(len(ranges))
            if other != own and max(widths[own], widths[other]) > _LONG_RIDGE
        }
        if ties and ties[other := max(ties, key=ties.__getitem__)] > _TIED:
            fit.status = "only jointly"
            fit.note = _joint({list(ranges)[n]: draws[:, n] for n in sorted([own, other])})
        elif gap := _gap(draws[:, own], ranges[name]):
            fit.status = "several values"
            fit.note = f"{name} fits below {gap[0]:.4g} and above {gap[1]:.4g}, but not between."
        elif fit.width > _UNMOVED:
            fit.status, fit.note = "not identified", "The data say little or nothing of it."
        elif side := _edge(shares[own], ranges[name]):
            fit.note = f"{name} presses against the {side} of its range, and may lie beyond."
    return found


def _explained(by: Floats, values: Floats) -> float:
    """The share of the variance of `values` that a curve in `by` accounts for."""
    terms = np.vander(by - by.mean(), 5)
    left = values - terms @ np.linalg.lstsq(terms, values)[0]
    return float(1 - left.var() / values.var()) if np.ptp(values) else 0.0


def _joint(pair: Mapping[str, Floats]) -> str:
    """Name the combination that the data fix, if it is a plain one."""
    ours, theirs = pair.values()
    forms = {"sum": (ours, theirs), "difference": (ours, -theirs)}
    if (ours > 0).all() and (theirs > 0).all():
        logs = np.log(ours), np.log(theirs)
        forms |= {"product": logs, "ratio": (logs[0], -logs[1])}
    left = {form: (a + b).var() / (a.var() + b.var()) for form, (a, b) in forms.items()}
    form = min(left, key=left.__getitem__)
    what = f"the {form}" if left[form] < 0.1 else "a combination"
    return f"The data tell only {what} of {' and '.join(pair)}."


def _gap(draws: Floats, within: Range) -> tuple[float, float] | None:
    """The widest stretch that the middle 95% of the draws leave out, if it is wide."""
    ordered = np.sort(draws)[len(draws) // 40 : -len(draws) // 40]
    low, high = ordered[(at := int(np.diff(ordered).argmax())) : at + 2]
    return (low, high) if high - low - within.whole > 0.1 * (within.high - within.low) else None


def _edge(shares: Floats, within: Range) -> str:
    """Where the draws are densest at an end, the end has cut them off."""
    reach = 0.1 * float(np.ptp(np.quantile(shares, [0.025, 0.975])))
    sides = {"bottom": shares < reach, "top": shares > 1 - reach}
    return next(
        (side for side, near in sides.items() if near.mean() > 0.2 and not within.whole), ""
    )


def bands(plan: FitPlan, matching: Matching, draws: Floats) -> tuple[Floats, dict[str, SeriesFit]]:
    """Each target's mean and 95% band, and how each series is met. `draws` are in the unit cube."""
    values, given, scale = matching.data.values, matching.data.errors, matching.scale
    fitted, likelihood = np.array([not each.held_out for each in plan.targets]), matching.likelihood
    means, seen = matching.mean(draws), scale.back(values)
    centre = scale.back(means.mean(axis=0))
    errors, wrong = np.nan_to_num(given), plan.discrepancy * np.abs(centre) / scale.unit_at(centre)
    errors[fitted], wrong[fitted] = likelihood.errors, likelihood.discrepancy
    for rows in map(np.array, plan.series().values()):
        if fitted[last := rows[max(0, fitted[rows].sum() - 1)]]:  # what was found holds later too
            later = rows[~fitted[rows]]
            errors[later] = np.where(np.isnan(given[later]), errors[last], errors[later])
            wrong[later] = np.maximum(wrong[later], wrong[last] * likelihood.missed.any())
    luck, count = (matching.residuals**2).mean(axis=0), len(matching.residuals)
    noise = np.sqrt(luck + errors**2 + least_variance(matching.reach, values))
    random, unit = np.random.default_rng(0), scale.unit_at(seen)
    scores = stats.t.ppf((random.permutation(len(draws)) + 0.5) / len(draws), count)
    spread = means + np.outer(scores, np.sqrt(noise**2 + wrong**2))
    table = np.array([centre, *scale.back(np.quantile(spread, [0.025, 0.975], axis=0))]).T

    least = np.minimum(matching.bounds[0], means.min(axis=0)) - 4 * noise
    most = np.maximum(matching.bounds[1], means.max(axis=0)) + 4 * noise
    tests, found = zip(likelihood.p_values, likelihood.missed, strict=True), {}
    for name, places in plan.series().items():
        if not (own := [place for place in places if fitted[place]]):
            found[name] = SeriesFit(status="held out")
            continue
        p, missed = next(tests)
        beyond = [place for place in own if not least[place] <= values[place] <= most[place]]
        found[name] = SeriesFit(
            status="out of reach" if beyond and missed else "missed" if missed else "met",
            p=p,
            miss=_size(seen[own] - centre[own]),
            luck=_size((np.sqrt(luck) * scale.unit_at(centre))[own]),
            error=_size((errors * unit)[own]),
            discrepancy=_size((wrong * unit)[own]),
            beyond=beyond,
        )
    return table, found


def forecasts(plan: FitPlan, table: Floats) -> dict[str, Forecast]:
    """The model's forecast of each series that has held-out values, beside three that need none."""
    found = {}
    for name, places in plan.series().items():
        past = [plan.targets[place] for place in places if not plan.targets[place].held_out]
        if not (later := places[len(past) :]):
            continue
        targets, (means, lows, highs) = [plan.targets[place] for place in later], table[later].T
        values = np.array([target.value for target in targets])
        rivals = {
            "naive": np.full(len(later), past[-1].value) if past else None,
            "seasonal": _a_year_before(past, targets),
            "autoregressive": _autoregression(past, targets),
        }
        found[name] = Forecast(
            count=len(later),
            inside=int(((lows <= values) & (values <= highs)).sum()),
            model=_size(values - means),
            **{k: None if each is None else _size(values - each) for k, each in rivals.items()},
        )
    return found


def _a_year_before(past: Sequence[Target], later: Sequence[Target]) -> Floats | None:
    """The latest fitted value for the same time of year, if each has one."""
    found = []
    for target in later:
        years = [((target.end - each.end) / (365.25 * DAY), each.value) for each in past]
        same = [value for gap, value in years if gap > 0.9 and abs(gap - round(gap)) < 0.02]
        if not same:
            return None
        found.append(same[-1])
    return np.array(found)


def _autoregression(past: Sequence[Target], later: Sequence[Target]) -> Floats | None:
    """By Yule and Walker, which cannot explode, with lags by AIC. A gap is filled by a line."""
    if len(past) < _FEWEST_FOR_LAGS:
        return None
    ends = np.array([target.end for target in (*past, *later)])
    gaps = np.diff(ends)
    steps = np.r_[0, np.maximum(1, np.rint(gaps / np.median(gaps))).astype(int).cumsum()]
    known, wanted = steps[: len(past)], steps[len(past) :]
    history = np.interp(np.arange(known[-1] + 1), known, [target.value for target in past])
    if not np.ptp(history):
        return np.full(len(later), history[-1])
    count, mean = len(history), history.mean()
    _, _, _, variances, slopes = levinson_durbin(history - mean, min(12, count // 4))
    lags = 1 + np.argmin(count * np.log(variances[1:]) + 2 * np.arange(1, len(variances)))
    path = list(history - mean)
    while len(path) <= wanted[-1]:
        path.append(slopes[1 : lags + 1, lags] @ path[: -lags - 1 : -1])
    forecast: Floats = mean + np.array(path)[wanted]
    return forecast


def _size(values: Floats) -> float:
    return float(np.sqrt((values**2).mean()))
