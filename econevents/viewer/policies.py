"""What policies have done that a map and a timeline can show: closed streets, and payouts."""

from typing import Any

import pandas as pd

from econevents.reports import words
from econevents.reports.positions import has_town, on_map
from econevents.viewer.folders import Served
from econevents.viewer.streets import metres, town_of


def in_effect(run: Served) -> dict[str, Any]:
    """Each of `closures` lists all that is closed from its time on."""
    closures = run.played("closures", end=run.time + 1).reindex(columns=["time", "edges"])
    paid = run.played("payouts", end=run.time + 1).reindex(columns=["time", "recipient", "amount"])
    return {
        "closures": [
            {"time": time, "edges": [int(edge) for edge in str(edges).split() if edge.isdecimal()]}
            for time, edges in zip(closures["time"].tolist(), closures["edges"], strict=True)
        ],
        "payouts": [
            {
                "time": int(rows["time"].iloc[0]),
                "text": f"{_money(run, rows['amount'].sum())} paid to "
                + words.count(rows["recipient"].nunique(), "recipient"),
            }
            for _, rows in paid.groupby("time")
        ],
        "recipients": _recipients(run, paid) if len(paid) and has_town(run) else [],
    }


def _recipients(run: Served, paid: pd.DataFrame) -> list[dict[str, Any]]:
    """Those that have a place, in the order of their first payments."""
    town = town_of(run)
    sites = on_map(run.agents(), run.roles, town)
    first = paid.drop_duplicates("recipient").join(sites, on="recipient", how="inner")
    first = first.sort_values("time", kind="stable")
    return [
        {"id": row["recipient"], "time": row["time"], "first": _money(run, row["amount"])}
        | {"x": x, "y": y}
        for row, (x, y) in zip(
            first.to_dict("records"), metres(town, first[["lon", "lat"]]), strict=True
        )
    ]


def _money(run: Served, minor: int) -> str:
    return f"{words.number(minor / run.info.minor_units)} {words.money_unit(run.info)}"
