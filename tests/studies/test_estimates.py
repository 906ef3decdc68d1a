import numpy as np
import pandas as pd
import pytest
from scipy import stats

import econevents as ee
from econevents.analysis import replications_needed
from econevents.analysis.contrasts import as_csv, estimate
from econevents.causal.lineage import Recipe
from econevents.engine.measuring import labelled, measure
from econevents.running import advance_unrecorded
from econevents.studies import calibrate, sensitivity
from econevents.studies.conducting import job_for


def earned(job, seed, arm):
    """What a study's run gives, without the folder that would make 12,000 of them slow."""
    plan, arm_plan = job.plan, job.plan.arms[arm]
    recipe = Recipe(job.scenario, seed, job.params[arm])
    world = recipe.fork(plan.at, arm_plan.do, 1_000_000 * arm_plan.luck).build()
    totals = []
    for time in (plan.at, plan.until):
        advance_unrecorded(world, time)
        totals.append(labelled(measure(world))["earned"])
    return totals[1] - totals[0]


@pytest.mark.slow
def test_intervals_cover_the_truth_and_placebos_seldom_reject(examples):
    job = job_for(examples / "harvest.py", "subsidy", None, None, None, (), {})
    real = ee.run_study(job.scenario, "subsidy", out="one", seeds=2).readings()
    for row in real.query("metric == 'earned' and time == 21600").itertuples():
        assert row.value == earned(job, row.seed, row.arm)

    # Each study is a `group` of its own, with eight seeds that no other has.
    rows = [
        (arm, "earned", str(study), 0, earned(job, 8 * study + seed, arm), seed, 0)
        for study in range(500)
        for seed in range(8)
        for arm in ("plain", "dear", "placebo")
    ]
    readings = pd.DataFrame(rows, columns=[*real.columns])
    contrasts = {name: job.plan.contrasts[f"{name} vs plain"] for name in ("dear", "placebo")}
    table = estimate(readings, contrasts).set_index("contrast")
    dear, placebo, truth = table.loc["dear"], table.loc["placebo"], 3 * 55 * 4
    shares = {
        "covered": ((dear["low"] < truth) & (truth < dear["high"])).mean(),
        "rejected": (placebo["p"] < 0.05).mean(),
        "rejected by permutation": (placebo["p_permutation"] <= 0.05).mean(),
    }
    print(shares)
    assert len(dear) == 500
    assert 0.92 <= shares["covered"] <= 0.98
    assert 0.025 <= shares["rejected"] <= 0.075
    assert 0.025 <= shares["rejected by permutation"] <= 0.075


def readings_of(**arms):
    rows = [
        (arm, metric, "all", 0, value, seed, 0)
        for arm, metrics in arms.items()
        for metric, values in metrics.items()
        for seed, value in enumerate(values)
    ]
    return pd.DataFrame(rows, columns=["arm", "metric", "group", "time", "value", "seed", "future"])


def test_each_statistic():
    a = {"x": [1, 2, 3, 4, 5], "y": [5, 3, 4, 2, 9]}
    b = {"x": [2, 8, 6, 16, 10], "y": [4, 5, 4, 3, 8]}
    x, y = (row for _, row in estimate(readings_of(a=a, b=b), {"c": {"b": 1, "a": -1}}).iterrows())
    assert x["p"] == pytest.approx(stats.ttest_rel(b["x"], a["x"]).pvalue)
    assert (x["p_adjusted"], y["p_adjusted"]) == pytest.approx((2 * x["p"], y["p"]))
    assert x["ratio"] == pytest.approx(stats.gmean([2, 4, 2, 4, 2]))
    assert x["p_permutation"] == 2 / 32
    assert x["cliffs_delta"] == pytest.approx(np.sign(np.subtract.outer(b["x"], a["x"])).mean())


def test_futures_of_one_seed_count_as_one_replication():
    readings = readings_of(a={"x": [0] * 6}, b={"x": [1, 2, 3, 4, 5, 6]})
    nested = readings.assign(future=readings["seed"] % 3, seed=readings["seed"] // 3)
    assert estimate(nested, {"c": {"b": 1, "a": -1}})["n"].item() == 2
    one_town = readings.assign(future=readings["seed"], seed=0)
    assert estimate(one_town, {"c": {"b": 1, "a": -1}}, unit="future")["n"].item() == 6


def test_replications_needed():
    count = replications_needed(sd=10, half_width=2)
    widths = [stats.t.ppf(0.975, n - 1) * 10 / n**0.5 for n in (count - 1, count)]
    assert widths[0] > 2 >= widths[1]


def test_no_label_becomes_a_formula():
    table = pd.DataFrame({"group": ["=1+1", "-x", "fine"], "estimate": [-1.0, 2, 3]})
    assert as_csv(table) == b"group,estimate\n'=1+1,-1\n'-x,2\nfine,3\n"


RANGES = {"price": (5, 25), "bonus": (0, 5), "unused": (0, 1)}


def test_sensitivity_ranks_what_matters(examples):
    morris = sensitivity(examples / "harvest.py", RANGES, "earned", until="3h")["mu_star"]
    assert morris["price"] == pytest.approx(4 * morris["bonus"], rel=0.01)
    assert morris["unused"] == 0
    sobol = sensitivity(
        examples / "harvest.py", RANGES, "earned", until="1h", method="sobol", samples=256
    )
    assert [*sobol["ST"]] == pytest.approx([16 / 17, 1 / 17, 0], abs=0.05)


def test_calibration_finds_the_parameter_and_reports_held_out_moments_apart():
    truth = ee.Simulation("exchange", coins=3, endowment=1).run("2d").metrics
    fit = calibrate(
        "exchange",
        {"coins": (0, 9)},
        {"given": truth["given"]},
        held_out={"gini": truth["gini"]},
        until="2d",
        evaluations=15,
        endowment=1,
    )
    assert fit.params == {"coins": 3}
    assert [*fit.fitted.index, *fit.held_out.index] == ["given", "gini"]
    assert fit.held_out["model"].item() == pytest.approx(truth["gini"], rel=0.25)


class Patchy(ee.Part):
    level: float = ee.param(1)
    silent_seed: int = ee.param(1)

    @ee.metric
    def price(self, world):
        return None if world._luck.seed == self.silent_seed else self.level


@pytest.mark.parametrize("seed", [0, 1])
def test_a_metric_without_a_value_in_one_seed_is_explained(seed):
    given = ee.Scenario(Patchy), {"level": (1, 2)}
    options = {"until": "1h", "seeds": 2, "silent_seed": seed}
    message = f"'price' has no value at 1h with seed {seed} and level=1"
    with pytest.raises(ee.InputError, match=message):
        sensitivity(*given, "price", method="sobol", samples=2, **options)
    with pytest.raises(ee.InputError, match=message):
        calibrate(*given, {"price": 1.5}, **options)
    with pytest.raises(ee.InputError, match="Did you mean 'price'"):
        calibrate(*given, {"prise": 1.5}, **options)
