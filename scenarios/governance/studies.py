"""The paper's difference in differences, where the river left and where it came closer."""

import pandas as pd

import econevents as ee
from econevents import Arm, Study
from econevents.analysis import difference_in_differences, panel_of
from econevents.studies import compare_wordings

from .plain import ALONE_KM, SHIFTING_ROWS

SETTLED = ee.seconds("3y")
"""The far villages have dug their canals by then."""


def effect(panel: pd.DataFrame, start: int) -> float:
    return float(difference_in_differences(panel, start)["estimate"])


def estimates(run: ee.Simulation, control: ee.Simulation) -> dict[str, float]:
    """Villages by the old bed lose the river, and those east of them gain it."""
    shift = ee.seconds(f"{run.world.params.shift_year + 1}y")
    if run.time < shift:
        raise ee.InputError("The study ends before shift_year does. Give a later --until.")
    results: dict[str, float] = {}
    for outcome in ("state", "canal", "tribute"):
        panel = panel_of(run, f"{outcome}_in").query("time >= @SETTLED")
        panel["treated"] = panel["row"].isin(SHIFTING_ROWS)
        left, reached = panel[panel["x_km"].abs() < ALONE_KM], panel[panel["x_km"] > ALONE_KM]
        results |= {
            f"{outcome}_if_left": effect(left, shift),
            f"{outcome}_if_closer": effect(reached, shift),
        }
        if outcome == "state":
            results |= {
                f"state_if_left_and_{k}": effect(rows, shift) for k, rows in left.groupby("group")
            }
            before = pd.concat([left, reached]).query("time < @shift")
            gaps = before.groupby("treated")["value"].mean()
            results |= {
                "placebo": effect(before, (SETTLED + shift) // 2),
                "gap_before": gaps.diff().iloc[-1],
            }
    return results


UNITS = {"tribute_*": "money", "*": "share"}

shift = Study(
    "shift",
    "States, canals and tribute after the river moves, with a knock-out in which rain is enough.",
    arms={
        "no shift": Arm("river_shifts=False"),
        "shift": Arm(),
        "shift, rain is enough": Arm(dry_yield=1),
    },
    until="14y",
    seeds=10,
    outcomes=["states", "tribute_paid", "migrations"],
    measure=estimates,
    units=UNITS,
)

shifting = Study(
    "shifting",
    arms={"shift": Arm()},
    until="14y",
    outcomes=["states"],
    measure=estimates,
    units=UNITS,
)
STUDIES = [
    shift,
    compare_wordings(shifting, "historical", telltales=["Mesopotamia", "Sumer", "Iraq"]),
]
