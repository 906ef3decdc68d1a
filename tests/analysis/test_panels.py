"""The panel estimators give least squares' estimates, with intervals that hold for few units."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import econevents as ee
from econevents.analysis import difference_in_differences, event_study


def long(values, treated):
    """A panel from a row for each unit, of which the first are treated."""
    values = np.asarray(values)
    unit, time = np.indices(values.shape).reshape(2, -1)
    return pd.DataFrame(
        {"unit": unit, "time": time, "value": values.ravel(), "treated": unit < treated}
    )


def of_changes(changes, treated):
    return long(np.column_stack([np.zeros(len(changes)), changes]), treated)


def noisy(treated=3, units=30):
    return long(np.random.default_rng(0).normal(size=(units, 6)), treated)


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


@pytest.mark.parametrize("treated", [1, 2, 5, 15, 28])
def test_intervals_cover_the_truth_under_skewed_wandering_errors(treated):
    """A small version of benchmarks/panels.py."""
    luck, covered = np.random.default_rng(treated), []
    for _ in range(150):
        values = (luck.lognormal(size=(30, 4)) - 1.65).cumsum(axis=1) * luck.uniform(1, 3, (30, 1))
        values[:treated, 2:] += 7
        fit = difference_in_differences(long(values, treated), 2)
        covered.append(fit["low"] <= 7 <= fit["high"])
        assert (fit["p"] <= 0.05) == (not fit["low"] <= 0 <= fit["high"])
    assert 0.91 <= np.mean(covered) < 1


@pytest.mark.parametrize(("treated", "units"), [(2, 30), (4, 9), (5, 10), (10, 12)])
def test_the_interval_ends_where_scipys_permutation_test_starts_to_reject(treated, units):
    changes = np.random.default_rng(1).lognormal(size=units)

    def size(a, b, axis):
        return abs(stats.ttest_ind(a, b, equal_var=False, axis=axis).statistic)

    def p(effect):
        groups = changes[:treated] - effect, changes[treated:]
        return stats.permutation_test(groups, size, alternative="greater").pvalue

    fit = difference_in_differences(of_changes(changes, treated), 1)
    assert fit["p"] == pytest.approx(p(0))
    assert p(fit["low"] - 1e-4) <= 0.05 < p(fit["low"] + 1e-4)
    assert p(fit["high"] + 1e-4) <= 0.05 < p(fit["high"] - 1e-4)


def test_a_lone_unit_must_stand_out_from_all_the_others():
    # With the effect taken off, a lone change of x is as far from the mean as 14 is when
    # x - x/30 = 14 + x/30.
    fit = difference_in_differences(of_changes([100, *range(-14, 15)], 1), 1)
    assert [*fit] == pytest.approx([100, 85, 115, 1 / 30])


@pytest.mark.parametrize(("treated", "units"), [(1, 10), (3, 6), (300, 600)])
def test_very_few_units_or_very_many_get_students_interval(treated, units):
    changes = np.random.default_rng(2).normal(size=units)
    test = stats.ttest_ind(changes[:treated], changes[treated:])
    fit = difference_in_differences(of_changes(changes, treated), 1)
    assert [*fit][1:] == pytest.approx([*test.confidence_interval(), test.pvalue])


def test_each_time_of_an_event_study_is_the_difference_between_two_times():
    panel = noisy()
    path = event_study(panel, 3)
    assert path.index.name == "time"
    assert path.loc[2].to_dict() == {"estimate": 0, "low": 0, "high": 0, "p": 1}
    for time in (3, 5):
        pair = difference_in_differences(panel[panel["time"].isin([2, time])], 3)
        assert [*path.loc[time]] == pytest.approx([*pair])
    estimate, low, high, p = difference_in_differences(panel[panel["time"].isin([0, 2])], 2)
    assert [*path.loc[0]] == pytest.approx([-estimate, -high, -low, p])


def test_estimates_are_least_squares_despite_gaps_and_repeated_readings():
    panel = noisy(treated=6).sample(200, replace=True, random_state=0).reset_index(drop=True)
    panel["value"] += np.random.default_rng(3).normal(size=len(panel))
    effects = pd.get_dummies(panel[["unit", "time"]].astype(str))

    def regress(*terms):
        design = np.column_stack([*(panel["treated"] & term for term in terms), effects])
        return np.linalg.lstsq(design.astype(float), panel["value"])[0][: len(terms)]

    fit, path = difference_in_differences(panel, 3), event_study(panel, 3).drop(2)
    assert fit["estimate"] == pytest.approx(regress(panel["time"] >= 3)[0])
    assert [*path["estimate"]] == pytest.approx(regress(*(panel["time"] == t for t in path.index)))
    assert fit["low"] < fit["estimate"] < fit["high"]
    assert path["estimate"].between(path["low"], path["high"]).all()


def test_a_time_without_the_treated_has_no_estimate():
    path = event_study(noisy(treated=1).query("unit > 0 or time != 4"), 3)
    assert [*path.loc[4]] == pytest.approx([np.nan, -np.inf, np.inf, 1], nan_ok=True)
    assert np.isfinite(path.drop(4)).all(axis=None)


@pytest.mark.parametrize("estimator", [difference_in_differences, event_study])
def test_the_form_of_a_panel_changes_nothing(estimator):
    panel = noisy(treated=8)
    forms = [
        panel.sample(frac=1, random_state=0),
        panel.assign(unit="shop " + (99 - panel["unit"]).astype(str)),
        panel.assign(treated=panel["treated"].astype(int)),
        panel.assign(treated=panel["treated"].astype(float)),
        panel.assign(value=panel["value"] + 1e4 * panel["unit"]),
        panel.astype(object),
        panel.convert_dtypes(),
        panel.astype({"unit": "category", "time": "category"}),
        panel.set_index(["unit", "time"], drop=False),
        pd.concat([panel, panel]),
        pd.concat([panel, panel.assign(unit=-1, value=np.nan)]),
    ]
    for form in forms:
        np.testing.assert_allclose(estimator(form, 3), estimator(panel, 3), atol=1e-6)


@pytest.mark.parametrize(("effect", "p"), [(0, 1), (5, 1 / 30)])
def test_units_that_all_tie_set_no_bound(effect, p):
    values = np.add.outer(np.arange(30) / 7, np.arange(4) / 3)
    values[0, 2:] += effect
    panel = long(values, 1)
    for fit in (difference_in_differences(panel, 2), event_study(panel, 2).loc[3]):
        assert [*fit] == pytest.approx([effect, -np.inf, np.inf, p])


@pytest.mark.parametrize(("treated", "units"), [(1, 5), (1, 30), (2, 30), (15, 30), (1, 100)])
@pytest.mark.parametrize("others", [[1], [1, -1], [1, 1, 1]])
@pytest.mark.parametrize("effect", [0, 1, 1e9])
def test_units_that_nearly_all_tie_give_no_certainty(treated, units, others, effect):
    changes = [effect] * treated + [0] * (units - treated - len(others)) + others
    fit = difference_in_differences(of_changes(changes, treated), 1)
    assert fit["high"] - fit["low"] > 0.01
    assert fit["p"] > 0
    assert effect or fit["low"] <= 0 <= fit["high"]


@pytest.mark.parametrize("estimator", [difference_in_differences, event_study])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda p: p.drop(columns="treated"), "no columns named `treated`"),
        (lambda p: pd.concat([p, p["value"]], axis=1), "2 columns named `value`"),
        (lambda p: p.assign(treated=p["treated"] & (p["time"] > 0)), "unit 0 is treated in some"),
        (lambda p: p.assign(treated="yes"), "`treated` holds 'yes'"),
        (lambda p: p.assign(treated=p["unit"]), "`treated` holds '2'"),
        (lambda p: p.assign(treated=p["treated"].where(p["unit"] > 0)), "`treated` is missing"),
        (lambda p: p.assign(time=p["time"].where(p["unit"] > 0)), "`time` is missing"),
        (lambda p: p.assign(time=p["time"].astype(str)), "cannot be compared"),
        (lambda p: p.assign(value=np.inf), "`value` holds 'inf'"),
        (lambda p: p.assign(value="much"), "`value` holds 'much'"),
        (lambda p: p.assign(treated=True), "treated and other units"),
        (lambda p: p.iloc[:0], "treated and other units"),
        (lambda p: p.query("unit in [0, 9]"), "No 95% interval .* 1 treated and 1 other"),
        (lambda p: p.query("not treated or (unit == 0) == (time < 2) and time != 2"), "0 treated"),
    ],
)
def test_a_bad_panel_is_refused_with_the_reason(estimator, spoil, message):
    with pytest.raises(ee.InputError, match=message):
        estimator(spoil(noisy()), 3)


def test_groups_that_share_no_time_are_refused():
    with pytest.raises(ee.InputError, match="not seen at the same times"):
        difference_in_differences(noisy().query("treated == (time % 2 == 0)"), 3)
