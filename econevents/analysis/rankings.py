"""A study's arms in order of its objective, with the chance that each is the best."""

import numpy as np
import pandas as pd

from econevents.analysis.assumptions import draws_of, final_values
from econevents.analysis.contrasts import estimate_study
from econevents.analysis.emulators import Floats
from econevents.analysis.outcomes import WHOLE
from econevents.runs.studies import Objective, Plan, StudyFolder, is_noise_floor

COLUMNS = ["rank", "arm", "estimate", "low", "high", "chance_best", "cost", "within_budget"]
_SIMULATED = 20_000


def ranking(folder: StudyFolder) -> pd.DataFrame:
    """What `ranking.csv` holds. Each figure is against the control, which is ranked too.

    Arms within the budget come first. It is empty until two replications can be compared.
    """
    plan, goal = folder.plan, folder.plan.objective
    table = _paired(folder, goal) if goal and folder.used() else pd.DataFrame()
    if goal is None or table.empty or table.index.unique(plan.unit).size < 2:
        return pd.DataFrame(columns=COLUMNS)
    arms, cost = list(table["gain"].columns), table["cost"].mean().to_numpy()
    gains, costs = np.split(_possible(table, plan), 2, axis=1)
    scores = np.where(costs <= goal.limit, gains * goal.sign, -np.inf)
    tops = scores == scores.max(axis=1, keepdims=True)
    effects = estimate_study(folder).set_index(["contrast", "metric", "group", "time"]).sort_index()
    keys = [(f"{arm} vs {plan.control}", goal.metric, goal.group, plan.until) for arm in arms]
    figures = ["estimate", "low", "high", *["range_low", "range_high"] * bool(plan.draws)]
    ranked = effects.reindex(keys)[figures].set_axis(pd.Index(arms, name="arm"))
    ranked.loc[plan.control] = 0.0
    ranked = ranked.assign(
        chance_best=(tops / tops.sum(axis=1, keepdims=True)).mean(axis=0),
        cost=cost if goal.cost else np.nan,
        within_budget=cost <= goal.limit,
    )
    order = np.lexsort([-goal.sign * ranked["estimate"], ~ranked["within_budget"]])
    ranked = ranked.iloc[order].reset_index()
    ranked.insert(0, "rank", range(1, len(ranked) + 1))
    return ranked


def _paired(folder: StudyFolder, goal: Objective) -> pd.DataFrame:
    """Each arm's gain and cost in each replication."""
    plan, parts = folder.plan, dict[str, pd.DataFrame]()
    arms = [arm for arm in plan.arms if not is_noise_floor(arm)]
    for part, metric, group in (("gain", goal.metric, goal.group), ("cost", goal.cost, WHOLE)):
        wide = final_values(folder, group)[arms]
        wide = wide[wide.index.get_level_values("metric") == metric].droplevel("metric")
        parts[part] = wide.sub(wide[plan.control], axis=0) if metric else 0 * parts["gain"]
    return pd.concat(parts, axis=1).dropna()


def _possible(table: pd.DataFrame, plan: Plan) -> Floats:
    """What the true gains and costs may be: Student's t about their mean, plus a draw's part."""
    by_unit = table.groupby(level=plan.unit)
    draws = pd.Series(draws_of(table.index, plan) if plan.draws else 0, table.index)
    draws, units = draws.groupby(level=plan.unit).first(), by_unit.mean()
    by_draw, random = units.groupby(draws), np.random.default_rng(0)
    means, lucks = by_draw.mean().to_numpy(), (units - by_draw.transform("mean")).to_numpy()
    freedom = max(1, len(units) - len(means))
    errors = random.normal(size=(_SIMULATED, len(units))) @ lucks
    errors /= np.sqrt(len(units) * random.chisquare(freedom, (_SIMULATED, 1)))
    own = _without_luck(
        means - means.mean(axis=0), lucks / np.sqrt(freedom * len(units) / len(means))
    )
    possible: Floats = units.to_numpy().mean(axis=0) + errors + np.resize(own, errors.shape)
    return possible


def _without_luck(deviations: Floats, lucks: Floats) -> Floats:
    """Shrink draws' deviations until their covariance lacks that of their luck, lucks' * lucks."""
    scale = np.abs(deviations).max(axis=0)
    if len(deviations) < 2 or not scale.any():
        return 0 * deviations
    root = np.sqrt(len(deviations) - 1)
    left, sizes, right = np.linalg.svd(deviations / np.where(scale, scale, 1), full_matrices=False)
    left, sizes, right = (each[..., sizes > 1e-9 * sizes[0]] for each in (left, sizes, right.T))
    white = (lucks / np.where(scale, scale, 1)) @ right / sizes * root
    shares, ways = np.linalg.eigh(white.T @ white)
    kept = (ways * np.sqrt((1 - shares).clip(min=0))) @ ways.T
    shrunk: Floats = (left @ kept * sizes) @ right.T * scale
    return shrunk


def finalists(ranked: pd.DataFrame) -> list[str]:
    """The winner and the runner-up, among the arms within the budget."""
    return [str(arm) for arm in ranked["arm"][ranked["within_budget"].astype(bool)][:2]]
