import numpy as np
import pandas as pd
import pytest

import econevents as ee
from econevents.analysis import difference_in_differences, event_study


def test_difference_in_differences_and_its_event_study():
    luck = np.random.default_rng(0)
    panel = pd.DataFrame(
        [(u, t, u < 20) for u in range(60) for t in range(8)], columns=["unit", "time", "treated"]
    )
    effect = 5 * (panel["treated"] & (panel["time"] >= 4))
    panel["value"] = panel["unit"] + panel["time"] ** 2 + effect + luck.normal(0, 0.5, len(panel))
    fit = difference_in_differences(panel, 4)
    means = panel.groupby(["treated", panel["time"] >= 4])["value"].mean().unstack()
    assert fit["estimate"] == pytest.approx(means.diff().diff(axis=1).iloc[1, 1])
    assert 4.6 < fit["low"] < fit["estimate"] < fit["high"] < 5.4
    assert [*event_study(panel, 4)["estimate"]] == pytest.approx([0] * 4 + [5] * 4, abs=0.5)
    with pytest.raises(ee.InputError, match="both before"):
        difference_in_differences(panel, 0)
