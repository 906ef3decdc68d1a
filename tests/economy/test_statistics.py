"""The town's headline figures equal what its tables give."""

import pandas as pd
import pytest

import econevents as ee

RESIDENTS = 30


@pytest.fixture(scope="module")
def town():
    """Grants reshuffle wealth, and the second sends some back to their first fifth."""
    do = ["grant(2500, 8)@1d12h", "grant(2500, 22)@3d12h", "grant(4000, 6)@9d2h"]
    sim = ee.Simulation("town", map="generated", seed=1, residents=RESIDENTS, arrivals_per_hour=0.5)
    return sim.fork(do=do).run("9d13h")


@pytest.fixture(scope="module")
def accounts(town):
    return town.table("accounts").set_index("account")


@pytest.fixture(scope="module")
def legs(town):
    return town.table("transactions")


def readings(town, metric):
    """At each midnight after the start, and at the end."""
    rows = town.table("metrics").query("metric == @metric and time > 0")
    found = dict(zip(rows["time"], rows["value"], strict=True)) | {town.time: town.metrics[metric]}
    assert len(found) == 10
    return found


def balances(accounts, legs, time):
    past = legs[legs["time"] < time]
    got, paid = (past.groupby(side)["amount"].sum() for side in ("payee", "payer"))
    return accounts["opening"].add(got, fill_value=0).sub(paid, fill_value=0)


def test_velocity_is_a_weeks_sales_at_a_yearly_rate_over_the_towns_money(town, accounts, legs):
    local = accounts["sector"].isin(["resident", "business"])
    sales = legs[legs["kind"] == "purchase"]
    for time, velocity in readings(town, "velocity").items():
        # The earliest midnight that is no more than a week ago.
        since = next(day for day in range(0, time, ee.DAY) if time - day <= 7 * ee.DAY)
        sold = sales["amount"][sales["time"].between(since, time, inclusive="left")].sum()
        years = (time - since) / ee.DAY / 365
        assert velocity == pytest.approx(sold / years / balances(accounts, legs, time)[local].sum())


def test_leakage_is_what_the_town_pays_to_outsiders_but_for_tax(town, accounts, legs):
    payer, payee = (legs[side].map(accounts["sector"]) for side in ("payer", "payee"))
    leaves = legs["payee"].map(accounts["outside"]).astype(bool) & (payee != "government")
    leaving = legs[payer.isin(["resident", "business"]) & leaves]
    outsiders = {"suppliers", "landlords", "utilities", "outside workers", "outside owners"}
    assert set(payee[leaving.index]) == outsiders
    for time, leakage in readings(town, "leakage").items():
        assert leakage == pytest.approx(leaving["amount"][leaving["time"] < time].sum() / 100)


def test_quintile_mobility_counts_all_who_were_ever_in_another_fifth(town, accounts, legs):
    agents = town.table("baseline").set_index("agent")
    residents = agents.index[agents["kind"] == "resident"]
    holder = accounts["owner"].map(agents["owner"]).fillna(accounts["owner"])

    def fifths(time):
        wealth = balances(accounts, legs, time).groupby(holder).sum()[residents]
        return pd.qcut(wealth, 5, labels=False)

    first, ever = pd.qcut(agents["wealth"][residents], 5, labels=False), set()
    for time, mobility in readings(town, "quintile_mobility").items():
        elsewhere = set(residents[fifths(time) != first])
        new = elsewhere - ever
        ever |= elsewhere
        assert mobility == pytest.approx(len(ever) / RESIDENTS)
    assert new, "someone must move after the last midnight"
    assert elsewhere < ever, "and someone must have moved back"
