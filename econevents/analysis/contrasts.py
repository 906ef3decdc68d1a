"""A study's estimates. The replication is the unit of every one of them."""

import gc
import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from hashlib import sha256

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.multitest import multipletests

from econevents.analysis.assumptions import DRAWN_COLUMNS, drawn
from econevents.analysis.curves import quadratic, standardised, without_ties
from econevents.analysis.estimates import SIDES, TIED, TOO_FEW, paired, replications_needed, student
from econevents.analysis.groups import COUNTS
from econevents.analysis.nulls import exact_until
from econevents.analysis.outcomes import WHOLE, Outcomes
from econevents.runs.reading import with_dates
from econevents.runs.seals import file_seal
from econevents.runs.studies import READING_COLUMNS, Plan, Replication, StudyFolder

FIRST_COLUMNS = [
    *("contrast", "metric", "group", "time", "estimate", "low", "high", "p", "p_adjusted", "n"),
    *("control", "treated", "ratio", "ratio_low", "ratio_high"),
    *("p_permutation", "cliffs_delta", "n_needed"),
]
COLUMNS = [*FIRST_COLUMNS, "note", "unpaired", *COUNTS]
_KEYS = ["metric", "group", "time"]
_TERMS = ("a", "b", "r_squared")
# Some spreadsheets begin a cell at a semicolon, a tab or a line's end, even inside these quotes.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\n]))(?=[ \t"]*[=+\-@\uff1d\uff0b\uff0d\uff20])|^(?=\t)""")

_latest: dict[bytes, pd.DataFrame] = {}

Weights = Mapping[str, float]
Estimator = Callable[[pd.DataFrame, Sequence[str]], pd.DataFrame]


def estimate(
    readings: pd.DataFrame,
    contrasts: Mapping[str, Weights],
    precision: float = 0.1,
    unit: str = "seed",
) -> pd.DataFrame:
    """Each contrast, a weighted sum of arms, for each metric, group and time.

    Futures of one seed share a town, so they are averaged first unless they are the `unit`.
    """
    if readings.empty:
        return pd.DataFrame(columns=COLUMNS)
    wide = _by_arm(readings)
    tables = [_estimate(wide, weights, precision, unit) for weights in contrasts.values()]
    return _adjusted(tables, contrasts).reindex(columns=COLUMNS)


def estimate_study(folder: StudyFolder) -> pd.DataFrame:
    """What `effects.csv` holds. Each contrast compares the agents that all of its own arms have."""
    # One command may write the table, print it and plot it, and each asks for it.
    if (table := _latest.get(key := _contents(folder))) is None:
        table = _estimated(folder)
        for old in [*_latest][:-1]:  # a choice has a second study, which confirms it
            _latest.pop(old, None)
        _latest[key] = table
    return table.copy()


def _contents(folder: StudyFolder) -> bytes:
    """A hash of the plan, and of every file that the estimates are made from."""
    plan = folder.plan
    tables = ("agents", "baseline", *(plan.treated or ())[:1])
    digest = sha256(plan.model_dump_json().encode())
    for path in sorted(folder.path.glob("runs/*/future-*/**/*")):
        is_read = path.parent.name in tables or path.suffix in (".json", ".txt")
        if path.is_file() and (is_read or path.name == "readings.parquet"):
            digest.update(f"{path.relative_to(folder.path)} {file_seal(path)}".encode())
    return digest.digest()


def _estimated(folder: StudyFolder) -> pd.DataFrame:
    plan, readings = folder.plan, folder.readings()
    columns = COLUMNS + DRAWN_COLUMNS * bool(plan.draws)
    if not (used := folder.used()):
        return pd.DataFrame(columns=columns)
    rows: dict[str, list[tuple[object, ...]]] = {name: [] for name in plan.contrasts}
    counts: dict[str, list[dict[str, object]]] = {name: [] for name in plan.contrasts}
    for each in used:
        outcomes = Outcomes(plan, folder.runs(each))
        for name, weights in plan.contrasts.items():
            rows[name] += [(*row, *each) for row in outcomes.rows(list(weights))]
            counts[name] += outcomes.counts(weights)
    stored = _by_arm(readings[~is_outcome(readings, outcomes, plan)])
    order = pd.Index(readings["metric"].unique())
    draws, tables = _draws(folder), []
    for name, weights in plan.contrasts.items():
        own = _by_arm(pd.DataFrame(rows[name], columns=[*READING_COLUMNS, *Replication._fields]))
        wide = pd.concat([part for part in (stored, own) if len(part)] or [stored])
        exact = exact_until(folder, weights)
        table = _estimate(wide, weights, plan.precision, plan.unit, exact, draws)
        if counts[name]:
            totals = pd.DataFrame(counts[name]).groupby(_KEYS, sort=False).sum(min_count=1)
            table = _with_counts(table, totals / len(used))
        place = order.get_indexer(pd.Index(table["metric"])) % (len(order) + 1)
        tables.append(table.iloc[np.argsort(place, kind="stable")])
    fits = [without_ties(fit) for fit in _quadratics(readings, plan)]
    table = _adjusted(tables, plan.contrasts)
    if fits:
        curves = pd.concat(fits).reset_index()
        table = pd.concat([table, curves.assign(p_adjusted=_holm(curves["p"]))], ignore_index=True)
    table = with_dates(table.reindex(columns=columns), folder.start_date)
    return table.assign(caveat=" ".join(caveats)) if (caveats := folder.caveats) else table


def _draws(folder: StudyFolder) -> dict[int, int]:
    plan = folder.plan
    return {getattr(each, plan.unit): plan.draw_of(each) for each in folder.used() if plan.draws}


def mean_effects(folder: StudyFolder, metrics: Collection[str]) -> pd.DataFrame:
    """Each contrast of these metrics' means since the fork, to which one reading is no guide.

    Only times that all of its arms have count. A metric with just one has no mean.
    """
    plan, readings, found = folder.plan, folder.readings(), {}
    rows = readings[readings["metric"].isin(metrics) & (readings["time"] > plan.at)]
    wide = _by_arm(rows[rows["group"] == WHOLE])
    for name, weights in plan.contrasts.items():
        shared = wide.reindex(columns=[*weights]).dropna().melt(ignore_index=False).reset_index()
        shared = shared[shared.groupby("metric")["time"].transform("nunique") > 1]
        if len(shared):
            found[name] = _by_arm(shared.assign(time=plan.until))
    return _further(folder, found)


def multipliers(folder: StudyFolder, total: str, per: str) -> pd.DataFrame:
    """For each contrast that moves `per` in every replication: its effect on `total` over that."""
    plan, readings, found = folder.plan, folder.readings(), {}
    last = readings[(readings["time"] == plan.until) & (readings["group"] == WHOLE)]
    above, below = (_by_arm(last[last["metric"] == x].assign(metric=total)) for x in (total, per))
    for name, weights in plan.contrasts.items():
        if len(weights) > 1 and weights.keys() <= {*above} & {*below}:
            moved = sum((w * below[arm] for arm, w in weights.items()), 0 * below.iloc[:, 0])
            if (moved > 0).all() or (moved < 0).all():
                found[name] = above.div(moved, axis=0)
    return _further(folder, found)


def _further(folder: StudyFolder, readings: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Estimates beyond those of `effects.csv`, from readings by arm for each contrast."""
    plan, draws = folder.plan, _draws(folder)
    tables = [
        _estimate(
            wide, weights, plan.precision, plan.unit, exact_until(folder, weights), draws
        ).assign(contrast=name)
        for name, wide in readings.items()
        for weights in [plan.contrasts[name]]
    ]
    found = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
    return found.reindex(columns=COLUMNS + DRAWN_COLUMNS * bool(plan.draws))


def as_first_released(folder: StudyFolder) -> pd.DataFrame:
    """The estimates of econevents 0.1.0, faults and all, to check the files that it wrote."""
    plan, readings = folder.plan, folder.readings()
    if readings.empty:
        return pd.DataFrame(columns=FIRST_COLUMNS)
    wide = readings.groupby([*_KEYS, plan.unit, "arm"], sort=False)["value"].mean().unstack("arm")
    tables = [
        _contrast(wide.reindex(columns=list(weights)).dropna(), weights, plan.precision, student)
        for weights in plan.contrasts.values()
    ]
    fits = [fit.reset_index() for fit in _quadratics(readings, plan)]
    table = pd.concat([_adjusted(tables, plan.contrasts), *fits], ignore_index=True)
    return table.reindex(columns=FIRST_COLUMNS)


def is_outcome(readings: pd.DataFrame, outcomes: Outcomes, plan: Plan) -> pd.Series:
    """Which readings are means of agents' outcomes."""
    return readings["metric"].isin(outcomes.names) & (readings["time"] == plan.until)


def is_quadratic(table: pd.DataFrame, plan: Plan) -> pd.Series:
    """Which estimates are of the fitted quadratic. No pairs went into them."""
    return is_level(table, plan) & table["metric"].isin(_TERMS) & table["unpaired"].isna()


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


def _by_arm(readings: pd.DataFrame) -> pd.DataFrame:
    keys = [*_KEYS, *Replication._fields, "arm"]
    return readings.groupby(keys, sort=False)["value"].mean().astype(float).unstack("arm")


def _estimate(
    wide: pd.DataFrame,
    weights: Weights,
    precision: float,
    unit: str,
    exact_until: float = -1,
    draws: Mapping[int, int] | None = None,
) -> pd.DataFrame:
    """`draws` gives the draw of each seed or future, if parameters were drawn."""
    arms = wide.reindex(columns=list(weights)).dropna(how="all")
    is_whole = arms.notna().all(axis=1)
    # Futures are paired before they are averaged, since an arm may lack a reading in some.
    means = arms[is_whole].groupby(level=[*_KEYS, unit], sort=False).mean()

    def estimator(pairs: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
        pairs = pairs.assign(exact=pairs["time"] <= exact_until)
        return drawn(pairs.assign(draw=pairs[unit].map(draws)), by) if draws else paired(pairs, by)

    table = _contrast(means, weights, precision, estimator)
    if draws:  # these would take the differences between draws for luck
        table = table.drop(columns=["p_permutation", "n_needed"], errors="ignore")
    unpaired = (~is_whole).groupby(level=_KEYS, sort=False).sum().rename("unpaired")
    return _with_counts(table.drop(columns="unpaired"), unpaired.to_frame())


def _with_counts(table: pd.DataFrame, counts: pd.DataFrame) -> pd.DataFrame:
    """What could not be compared at all gets a row too, with the counts that say why."""
    table = table.set_index(_KEYS)
    table = table.reindex(table.index.append(counts.index).unique()).join(counts)
    table = table.fillna({"n": 0, "unpaired": 0, "note": TOO_FEW})
    return table.astype({"n": int}).reset_index()


def _adjusted(tables: Iterable[pd.DataFrame], contrasts: Mapping[str, Weights]) -> pd.DataFrame:
    named = [
        table.assign(contrast=name, is_level=len(weights) == 1)
        for table, (name, weights) in zip(tables, contrasts.items(), strict=True)
    ]
    table = pd.concat([each for each in named if len(each)] or named, ignore_index=True)
    family = [table["is_level"], table["time"], table["group"] == WHOLE]
    gc.freeze()  # or statsmodels would sweep the whole heap for garbage, once for each family
    try:
        return table.assign(p_adjusted=table.groupby(family)["p"].transform(_holm))
    finally:
        gc.unfreeze()


def _quadratics(readings: pd.DataFrame, plan: Plan) -> Iterator[pd.DataFrame]:
    if plan.quadratic and len(readings):
        for arm, points in standardised(readings, *plan.quadratic).groupby("arm", sort=False):
            if len(fit := quadratic(points).rename_axis("metric")):
                yield fit.assign(contrast=str(arm), group=WHOLE, time=plan.until)


def _contrast(
    wide: pd.DataFrame, weights: Weights, precision: float, estimator: Estimator
) -> pd.DataFrame:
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
    table = estimator(pairs, _KEYS).set_index(_KEYS)
    if len(weights) == 1:
        return table.drop(columns=SIDES).reset_index()
    if is_pair:
        table = table.join(_ratios(pairs, estimator))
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
    return _without_spread(table).reset_index() if "note" in table else table.reset_index()


def _without_spread(table: pd.DataFrame) -> pd.DataFrame:
    """Blank what tied differences cannot tell, and what rounding alone would decide."""
    tied = table["note"] == TIED
    zero = tied & (table["estimate"] == 0)
    for name, rows in (("n_needed", tied), ("ratio_low", zero), ("ratio_high", zero)):
        if name in table:
            table[name] = table[name].mask(rows)
    if "p_permutation" in table:
        table["p_permutation"] = table["p_permutation"].mask(
            zero & table["cliffs_delta"].notna(), 1.0
        )
    return table


def _ratios(pairs: pd.DataFrame, estimator: Estimator) -> pd.DataFrame:
    """Geometric means of the paired ratios, so that the ratios of factors multiply exactly."""
    positive = (pairs[SIDES] > 0).all(axis=1)
    usable = pairs[positive.groupby([pairs[key] for key in _KEYS]).transform("all").astype(bool)]
    logs = estimator(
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
