"""However state is tangled, a fork repeats its parent or a checkpoint refuses a named field."""

import re
import runpy
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import econevents as ee

TANGLE = Path(__file__).parents[1] / "examples" / "tangle.py"
MAKERS = list(runpy.run_path(str(TANGLE))["MAKERS"])
small = st.integers(0, 5)
plans = st.lists(
    st.tuples(st.integers(0, 2), st.sampled_from(MAKERS), small, small, small),
    min_size=4,
    max_size=14,
)


def outcome(plan):
    try:
        sim = ee.Simulation(TANGLE, plan=plan).run("90m").run("4h")
    except ee.ScenarioError as error:
        named = re.match(r"Tangle\.(pool|newest)|Person\.|world\.notice|The event for", str(error))
        return "refused" if named and "unsound" in str(plan) else repr(error)
    return "exact" if sim.fork("90m").run().digest == sim.digest else "differs"


@pytest.mark.parametrize("count", [25, pytest.param(1000, marks=pytest.mark.slow)])
def test_a_fork_is_exact_or_refused_by_name(count):
    outcomes = Counter()

    @settings(max_examples=count, phases=[Phase.generate])
    @given(plans)
    def check(plan):
        outcomes[result := outcome(plan)] += 1
        assert result in ("exact", "refused")

    check()
    print(outcomes)
    assert outcomes["exact"] > 0.6 * count
