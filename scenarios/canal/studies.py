"""Cao and Chen's estimate on our towns, the counterfactuals of Eco3S, and the knock-outs."""

from typing import Any

import numpy as np
import pandas as pd

import econevents as ee
from econevents import Arm, Study
from econevents.analysis import difference_in_differences, event_study, panel_of
from econevents.studies import compare_wordings


def shock_of(run: ee.Simulation) -> int:
    """The first reading after the sea route opens, or would have."""
    shock = ee.seconds(f"{run.world.params.sea_route_year + 1}y")
    if run.time < shock:
        raise ee.InputError("The study ends before sea_route_year does. Give a later --until.")
    return shock


def readings(run: ee.Simulation, metric: str) -> pd.DataFrame:
    return panel_of(run, metric).query("time > 0")


def onsets(run: ee.Simulation) -> pd.DataFrame:
    panel = readings(run, "onsets_per_million")
    return panel.assign(rose=panel["value"] > 0, value=np.arcsinh(panel["value"]))


def effect(panel: pd.DataFrame, treated: pd.Series, start: int) -> float:
    return float(difference_in_differences(panel.assign(treated=treated), start)["estimate"])


def estimates(run: ee.Simulation, control: ee.Simulation) -> dict[str, float]:
    """The paper's estimand: asinh of onsets per million, on canal times after."""
    panel, shock = onsets(run), shock_of(run)
    on_canal, later = panel["group"] == "canal", panel["time"] >= shock
    beta = effect(panel, on_canal, shock)
    return {
        "beta": beta,
        "beta_over_mean": beta / mean if (mean := panel["value"].mean()) else np.nan,
        "placebo": effect(panel[~later], on_canal, shock // 2 + 1),
        "gap_before": panel["value"][on_canal & ~later].mean()
        - panel["value"][~on_canal & ~later].mean(),
        "risings_on_the_canal": panel["rose"][on_canal & later].mean(),
        "risings_inland": panel["rose"][~on_canal & later].mean(),
        "peak": panel.groupby("time")["rose"].sum().max(),
    }


def with_patterns(run: ee.Simulation, control: ee.Simulation) -> dict[str, Any]:
    """And the patterns that the paper found beside its main estimate."""
    panel, shock = onsets(run), shock_of(run)
    on_canal, away = panel["group"] == "canal", panel["to_canal_km"]
    canal, inland = panel[on_canal], panel[~on_canal]
    jobless, soldiers = readings(run, "jobless_in"), readings(run, "soldiers_in")
    path = event_study(panel.assign(treated=on_canal), shock)["estimate"]
    return estimates(run, control) | {
        "event_study": dict(zip(path.index, path, strict=True)),
        "long_less_short_canal": effect(canal, canal["canal_km"] > 80, shock),
        "most_less_fewest_markets": effect(
            canal[canal["markets"] != 2], canal["markets"] == 3, shock
        ),
        "within_150_km_less_beyond": effect(inland, away < 150, shock),
        "to_250_km_less_beyond": effect(inland[inland["to_canal_km"] > 150], away < 250, shock),
        "on_joblessness": effect(jobless, jobless["group"] == "canal", shock),
        "on_garrisons": effect(soldiers, soldiers["group"] == "canal", shock),
    }


OUTCOMES = ["rebellions", "canal_traffic", "unemployment"]
NO_SEA = "sea_route=False"

rebellion = Study(
    "rebellion",
    "The difference in differences between canal and inland towns, as the sea route opens.",
    arms={"no sea route": Arm(NO_SEA), "sea route": Arm()},
    until="15y",
    seeds=20,
    outcomes=OUTCOMES,
    measure=with_patterns,
    units={"risings_*": "share"},
)

counterfactuals = Study(
    "counterfactuals",
    "Three other histories, forked as the sea route is about to open.",
    arms={
        "as it was": Arm(),
        "no sea route": Arm(NO_SEA),
        "efficient upkeep": Arm("upkeep_efficiency=2"),
        "no climate shocks": Arm("climate_shocks=0"),
    },
    at="6y",
    until="15y",
    seeds=20,
    outcomes=OUTCOMES,
    measure=estimates,
    units={"risings_*": "share"},
)

ablation = Study(
    "ablation",
    "The same history without councils, without talk, and without the link from trade to jobs.",
    arms={
        "whole": Arm(),
        "no council": Arm(council_rule="alone"),
        "no network": Arm(talk=False),
        "no link from trade to jobs": Arm(trade_makes_jobs=False),
    },
    until="15y",
    seeds=20,
    outcomes=OUTCOMES,
    measure=estimates,
    units={"risings_*": "share"},
)

wording = compare_wordings(ablation, "historical", telltales=["China", "Qing", "Grand Canal"])

STUDIES = [rebellion, counterfactuals, ablation, wording]
