"""Agents' attributes, and the times for which they are known.

A run counts its agents where it begins and where it ends. Between those, an attribute is known only
if a table of `notes` about agents has a further column of its name.
"""

from typing import Any

import pandas as pd

from econevents.engine.columns import TABLE_ROLES
from econevents.viewer.folders import Among, Served


def censuses(run: Served, among: Among | None = None) -> dict[int, pd.DataFrame]:
    """By time, the earlier first. A run under way has only that one."""
    tables = (run.rows(name, among=among) for name in ("baseline", "agents"))
    return {
        int(rows["time"].iloc[0]): rows.drop(columns="time").set_index("agent")
        for rows in tables
        if len(rows)
    }


def in_force(times: list[int], time: int) -> int:
    """The last of `times` that is not after `time`, or else the first."""
    return max((each for each in times if each <= time), default=min(times))


def noted(run: Served, agent: str, time: int) -> dict[str, Any]:
    """The attributes that are known for this very time."""
    found: dict[str, Any] = {}
    for name, table in run.roles.tables_for("notes").items():
        if (subject := table.own_name("subject")) in table.agent_columns():
            rows = run.rows(name, None, time + 1, among={subject: [agent]})
            rows = rows.rename(columns=table.names)
            for column in rows.columns.difference(["time", *TABLE_ROLES["notes"]], sort=False):
                if values := rows[column].dropna().tolist():
                    found[column] = values[-1]
    return found
