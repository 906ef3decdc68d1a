"""However state is tangled, a fork repeats its parent or a checkpoint refuses a named field."""

import re
import runpy
from collections import Counter
from pathlib import Path
from random import Random

import pytest

import econevents as ee

TANGLE = Path(__file__).parents[1] / "examples" / "tangle.py"
MAKERS = list(runpy.run_path(str(TANGLE))["MAKERS"])


def plan_of(seed):
    """At each of three pulses, make values out of earlier ones."""
    luck = Random(seed)
    return [
        (luck.randint(0, 2), luck.choice(MAKERS), *(luck.randint(0, 5) for _ in range(3)))
        for _ in range(luck.randint(4, 14))
    ]


def outcome(plan):
    try:
        sim = ee.Simulation(TANGLE, plan=plan).run("90m").run("4h")
    except ee.ScenarioError as error:
        named = re.match(r"Tangle\.(pool|newest)|Person\.|world\.notice|The event for", str(error))
        return "refused" if named and "unsound" in str(plan) else repr(error)
    return "exact" if sim.fork("90m").run().digest == sim.digest else "differs"


@pytest.mark.parametrize("seeds", [range(15), pytest.param(range(15, 80), marks=pytest.mark.slow)])
def test_a_fork_is_exact_or_refused_by_name(seeds):
    outcomes = Counter(outcome(plan_of(seed)) for seed in seeds)
    print(outcomes)
    assert outcomes.keys() == {"exact", "refused"}
    assert outcomes["exact"] > 0.6 * len(seeds)
