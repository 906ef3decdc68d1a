"""A social accounting matrix in, and one out."""

import json
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import econevents as ee
from econevents.analysis import Activity
from econevents.economy import local
from econevents.engine.roles import SocialAccounts
from econevents.runs.matrix import matrix_of
from econevents.tables.matrices import read_matrix

# One activity to a sector and one commodity to a retailer, so adding up loses nothing.
SMALL = """\
Code,amaiz,atrad,cmaiz,ctrad,trc,flab-n,fcap,ent,hhd-r1,hhd-r2,gov,s-i,row,Total
amaiz,,,1000,,,,,,,,,,,1000
atrad,,,,200,,,,,,,,,,200
cmaiz,100,,,,,,,,380,420,100,100,200,1300
ctrad,,,,,200,,,,,,,,,200
trc,,,200,,,,,,,,,,,200
flab-n,500,100,,,,,,,,,,,,600
fcap,400,100,,,,,,,,,,,,500
ent,,,,,,,500,,,,,,,500
hhd-r1,,,,,,400,,,,,,,,400
hhd-r2,,,,,,200,,400,,,,,,600
gov,,,,,,,,100,,80,,,,180
s-i,,,,,,,,,20,100,80,,,200
row,,,100,,,,,,,,,100,,200
Total,1000,200,1300,200,200,600,500,500,400,600,180,200,200,
"""
ALL_LOCAL = {"local_share": 1, "commuters": 0, "absentee_owners": 0, "arrivals_per_hour": 0}


def saved(text, name="sam.csv"):
    Path(name).write_text(text, encoding="utf-8")
    return name


def frame():
    return pd.read_csv(StringIO(SMALL), index_col=0)


def test_solving_out_commodities_and_factors_keeps_the_multiplier(town):
    cells = frame().drop(index="Total", columns="Total").fillna(0)
    shares = (cells / cells.sum()).iloc[:10, :10]
    totals = pd.Series(np.linalg.inv(np.eye(10) - shares)[:, 8], shares.index)
    world = town(accounts=saved(SMALL), household_count=500, **ALL_LOCAL).world
    by_hand = totals["flab-n"] + totals["fcap"]
    assert world.part(local.Structure).shares.unaggregated_multiplier == pytest.approx(by_hand)
    assert world.part(local.SteadyState).multiplier == pytest.approx(by_hand)


def test_kenyas_matrix_is_understood_as_it_is(town, kenya):
    def multiplier(**change):
        sim = town(accounts=kenya, household_count=500, **ALL_LOCAL | change)
        return sim.world.part(local.SteadyState).multiplier

    shares = town(accounts=kenya, household_count=500).world.part(local.Structure).shares
    assert shares.groups[:3] == ["hhd-r1", "hhd-u1", "hhd-r2"]
    assert shares.unaggregated_multiplier == pytest.approx(2.12, abs=0.005)
    assert 2.12 > multiplier() > 1.98 > multiplier(commuters=0.3) > multiplier(local_share=0.5)


@pytest.mark.slow
@pytest.mark.parametrize("local_share", [1, 0.5])
def test_the_simulated_multiplier_is_the_analytic_one(kenya, local_share):
    study = ee.load("local").studies["multiplier"]
    params = {**study.params, "map": "generated:30", "accounts": kenya, "household_count": 1500}
    control, treated = (
        ee.Simulation("local", do=arm.do, **params | {"local_share": local_share}).run(study.until)
        for arm in study.arms.values()
    )
    found = study.measure(treated, control)
    assert found["multiplier"] == pytest.approx(found["analytic_multiplier"], rel=0.05)
    assert found["money_multiplier"] == pytest.approx(found["analytic_multiplier"], rel=0.05)
    assert found["inflation"] == pytest.approx(0, abs=1e-9)


def in_excel():
    frame().to_excel("sam.xlsx", startrow=2, startcol=1)
    return "sam.xlsx"


def with_names():
    table = frame().reset_index()
    table.insert(0, "Account", [f"The {code}, in words" for code in table["Code"]])
    table["Remarks"] = "rough"
    return saved("\ufeffA matrix\n\n" + table.to_csv(index=False) + "\nSource: a survey\n")


@pytest.mark.parametrize(
    "save",
    [
        in_excel,
        with_names,
        frame,
        lambda: frame().iloc[:-1, -2::-1],
        lambda: saved(SMALL.upper().replace(",,", ",-,")),
        lambda: saved(frame().to_csv(sep=";", decimal=",", float_format="%.2f")),
        lambda: saved(frame().to_csv(sep="\t", float_format="{:,.1f}".format)),
    ],
)
def test_a_matrix_reads_the_same_however_it_is_saved(save):
    clean, read = (read_matrix(ee.Table.load(each, {})) for each in (saved(SMALL, "a.csv"), save()))
    assert [code.lower() for code in read.codes] == clean.codes
    assert read.cells.tolist() == clean.cells.tolist()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (frame().T.to_csv(), "seem swapped"),
        (SMALL.replace("380", "880"), "does not balance: hhd-r1 receives 400 and pays 900"),
        (SMALL.replace("380", "38o"), "line 4, column hhd-r1: '38o' is no amount"),
        (SMALL.replace("amaiz", "MAIZE"), 'account_codes={"MAIZE": "MEANING"}'),
        (frame().drop(columns="ent").to_csv(), "a row for 'ent', but no column"),
        (SMALL.replace("hhd-r2", "hhd-r1"), "2 rows for 'hhd-r1'"),
        (SMALL.replace("\ntrc,", "\n,"), "line 6 has no code"),
        ("name,value\na,1\n", "It is no matrix"),
    ],
)
def test_a_bad_matrix_is_refused_with_the_cause(town, text, message):
    with pytest.raises(ee.InputError, match=r"sam\.csv: ") as error:
        town(accounts=saved(text))
    assert message in str(error.value)


def test_the_order_of_known_accounts_does_not_matter(town):
    backwards = frame().iloc[-2::-1, -2::-1]
    a, b = (town(accounts=each, household_count=300).world for each in (backwards, frame()))
    assert a.part(local.Structure).shares.groups == ["hhd-r1", "hhd-r2"]
    multipliers = [world.part(local.SteadyState).multiplier for world in (a, b)]
    assert multipliers[0] == pytest.approx(multipliers[1])


def test_other_codes_can_be_mapped(town):
    codes = {"maize": "farm", "Poor": "households"}
    own = saved(SMALL.replace("amaiz", "MAIZE").replace("hhd-r1", "poor"), "own.csv")
    a = town(accounts=own, account_codes=codes, household_count=300).run("8d")
    b = town(accounts=saved(SMALL), household_count=300).run("8d")
    assert a.metrics == b.metrics


def test_a_runs_matrix_balances_and_gives_its_value_added(usual):
    matrix = Activity(usual).social_accounts()
    assert matrix.sum(axis=0).tolist() == pytest.approx(matrix.sum(axis=1).tolist())
    assert (matrix >= 0).all(axis=None)
    assert matrix.loc["labour"].sum() == pytest.approx(usual.metrics["wages"])
    factors = matrix.loc[["labour", "capital"]].sum(axis=None)
    assert factors == pytest.approx(usual.metrics["value_added"], rel=0.02)
    assert {"matrix", "identity"} <= {check.name for check in usual.verify().checks if check.ok}


def test_the_matrix_does_not_balance_if_the_tables_disagree(usual):
    legs = usual.table("transactions")
    matrix = matrix_of(legs[legs["kind"] != "pension"], usual.table("accounts"), SocialAccounts())
    assert (matrix.sum(axis=0) != matrix.sum(axis=1))["government"]


def test_a_runs_matrix_can_be_read_back(town, usual):
    Activity(usual).social_accounts().to_csv("own.csv")
    again = town(accounts="own.csv", local_share=1, commuters=0, absentee_owners=0)
    multipliers = [sim.world.part(local.SteadyState).multiplier for sim in (again, usual)]
    assert multipliers[0] == pytest.approx(multipliers[1], rel=0.05)


@pytest.mark.parametrize(
    ("metric", "check"), [("value_added", "money metrics"), ("value_added_by_income", "identity")]
)
def test_verify_recomputes_value_added(town, metric, check):
    town("tax(rate=0.1, use='spend')", "public_works()", out="run").run("8d13h")
    assert ee.Simulation.open("run").verify()
    info = json.loads(Path("run/run.json").read_text())
    info["metrics"][metric] += 0.1
    Path("run/run.json").write_text(json.dumps(info))
    assert check in [c.name for c in ee.Simulation.open("run").verify().checks if not c.ok]


def test_the_report_shows_the_matrix(town):
    page = town(map="generated:30").run("2d").report().read_text(encoding="utf-8")
    assert all(text in page for text in ("Social accounts", "divided by 0.1", "default: assumed"))
