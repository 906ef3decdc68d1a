"""The paper's measures, computed from a run's tables as its authors would."""

from __future__ import annotations

from math import nan
from typing import TYPE_CHECKING

import econevents as ee
from econevents.analysis import event_study

if TYPE_CHECKING:
    import pandas as pd

PAISA = 100
SPENDING = ["purchase", "vat", "bills"]


def margins(run: ee.Simulation, control: ee.Simulation) -> dict[str, float]:
    """Revenue is exactly the businesses that sold anything, times the revenue of each."""
    legs = run.table("transactions")
    trading = legs.query("kind == 'purchase'")["payee"].nunique()
    return {
        "businesses_that_traded": trading,
        "revenue_each": run.metrics["revenue"] / trading if trading else nan,
        "pay_from_all_jobs": legs.query("kind in ['wage', 'salary']")["amount"].sum() / PAISA,
    }


def propensities(run: ee.Simulation, control: ee.Simulation) -> dict[str, float | dict[int, float]]:
    """The share of a grant that is spent: by two comparisons within the run, and by the fork."""
    grants = run.table("grants")
    if grants.empty or grants["amount"].iloc[0] < PAISA:
        return {}
    grant, start = grants["amount"].iloc[0] / PAISA, int(grants["time"].iloc[0])
    before, after = (_residents(run, table)["wealth"] for table in ("baseline", "agents"))
    got = before.index.isin(grants["resident"])
    gain, daily = after - before, _daily_spending(run, before.index)
    spent = daily.loc[:, start:].sum(axis=1)
    unspent = _daily_spending(control, before.index).loc[:, start:].sum(axis=1)
    panel = daily.stack().rename("value").reset_index()  # type: ignore[call-overload]
    panel["treated"] = panel["unit"].isin(grants["resident"])
    return {
        "mpc_by_wealth_gap": 1 - (gain[got].mean() - gain[~got].mean()) / grant,
        "mpc_by_spending": (spent[got].mean() - spent[~got].mean()) / grant,
        "mpc_by_fork": (spent - unspent)[got].mean() / grant,
        "daily_spending_gap": dict(event_study(panel, start)["estimate"]),
    }


def _residents(run: ee.Simulation, table: str) -> pd.DataFrame:
    return run.table(table).query("kind == 'resident'").set_index("agent")


def _daily_spending(run: ee.Simulation, residents: pd.Index) -> pd.DataFrame:
    """A row per resident, and a column for the first second of each day."""
    legs = run.table("transactions")
    legs = legs[legs["kind"].isin(SPENDING)]
    who, day = legs["payer"].str.removesuffix(".wallet"), legs["time"] // ee.DAY * ee.DAY
    spent = legs["amount"].groupby([who, day]).sum().unstack(fill_value=0) / PAISA
    return spent.reindex(residents, fill_value=0).rename_axis(index="unit")
