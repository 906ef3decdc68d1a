"""A run as a whole: what it is, its metrics, its region, its follow graph and its events."""

from collections import Counter
from datetime import date
from math import inf
from typing import Any

import pandas as pd

from econevents.reports.positions import has_town, on_plane
from econevents.reports.words import heading, metric_unit, money_unit, reference
from econevents.runs.roles import TableRole
from econevents.viewer.folders import Served
from econevents.viewer.timeline import marks

_MOST_UNITS, _MOST_TIES, _MOST_EVENTS = 8, 1500, 60
_TOO_BUSY_FOR_A_FEED = {
    *("trips", "journeys", "whereabouts", "closures", "routes"),
    *("stress", "decisions", "follows", "memories", "notes"),
}


def describe(run: Served) -> dict[str, Any]:
    info = run.info
    has_map = has_town(run) and run.roles.tables_for("trips")
    has_region = run.roles.tables_for("routes") and len(on_plane(run.agents(), run.roles, "region"))
    first_day = info.params.get("start_date")
    return info.model_dump(
        include={"scenario", "seed", "status", "until", "pulse", "currency", "controls"}
    ) | {
        "id": run.root.id_of(run.path),
        "time": run.time,
        "start_date": info.start_date and info.start_date.isoformat(),
        "start_weekday": date.fromisoformat(first_day).weekday() if has_map and first_day else None,
        "kind": "streets" if has_map else "region" if has_region else "charts",
        "has_follows": bool(run.roles.tables_for("follows")),
        "uses_model": bool(info.params.get("model") or info.llm.calls or info.llm.inherited_calls),
        "by_stand_in": bool(info.caveats),
        "marks": marks(run),
    }


def metrics(run: Served) -> dict[str, Any]:
    """Every reading, since the page needs exact ones for its periods and its cursor."""
    rows, series = run.rows("metrics"), []
    for name, readings in rows.groupby("metric", sort=False) if len(rows) else ():
        units = readings.groupby(readings["unit"].fillna(""), sort=False)
        info = run.info.metric_definitions.get(str(name))
        if info is None or len(units) > _MOST_UNITS:
            continue
        for unit, each in units:
            title = heading(str(name), info.doc) + (f": {unit}" if unit else "")
            series.append(
                info.model_dump(exclude={"kinds", "less", "per"})
                | {"name": f"{name}[{unit}]" if unit else name, "title": title}
                | {"unit_text": metric_unit(info, run.info), "line": reference(info, run.info)}
                | {column: each[column].tolist() for column in ("time", "value")}
            )
    return {"metrics": sorted(series, key=lambda each: not each["leads"])}


def region(run: Served, time: int) -> dict[str, Any]:
    towns = on_plane(run.agents(), run.roles, "region").drop(columns="people")
    # A pulse's map and readings are written as it ends.
    pulse = run.info.pulse
    ends = min(time // pulse + 1, max(1, run.time // pulse)) * pulse
    readings = run.rows("metrics", ends, ends + 1)
    readings = readings[readings["unit"].isin(towns.index)]
    return {
        "settlements": records(towns.reset_index(names="id")),
        "routes": records(run.played("routes", ends - 1, ends).drop(columns="time")),
        "values": {
            name: dict(zip(rows["unit"], rows["value"], strict=True))
            for name, rows in readings.groupby("metric")
        },
    }


def follows(run: Served, time: int) -> dict[str, Any]:
    if (rows := run.played("follows", end=time + 1).dropna()).empty:
        return {"edges": [], "total": 0}
    ties = rows.drop_duplicates(["follower", "followed"], keep="last").query("following")
    pairs, followers = ties[["follower", "followed"]].to_numpy().tolist(), Counter(ties["followed"])
    pairs.sort(key=lambda pair: -followers[pair[1]])
    return {"edges": pairs[:_MOST_TIES], "total": len(pairs)}


def events(run: Served, time: int) -> dict[str, Any]:
    """From any table of a scenario's own, so that a new part needs no code here."""
    found: list[dict[str, Any]] = [
        m | {"kind": "intervention", "agent": None} for m in marks(run) if m["time"] <= time
    ]
    for name, table in run.roles.tables.items():
        if table.role in _TOO_BUSY_FOR_A_FEED:
            continue
        recent = run.table(name, max(1, time - 48 * run.info.pulse), time + 1).tail(_MOST_EVENTS)
        for row in records(recent):
            named = (column for column in table.agent_columns() if row.get(column))
            when, actor = row.pop("time"), next(map(row.pop, named), None)
            shown = {k: _brief(run, table, k, v) for k, v in row.items() if v not in (None, "")}
            facts = ", ".join(f"{column} {value}" for column, value in shown.items())
            text = row["text"] if isinstance(row.get("text"), str) else facts
            found.append({"time": when, "kind": name, "text": text, "agent": actor})
    return {"events": sorted(found, key=lambda event: -event["time"])[:_MOST_EVENTS]}


def _brief(run: Served, table: TableRole, column: str, value: Any) -> str:
    if (unit := table.units.get(column)) == "money":
        amount = f"{value / run.info.minor_units:,.2f}".removesuffix(".00")
        return amount if run.info.currency == "XXX" else f"{money_unit(run.info)} {amount}"
    return (
        f"{value:.1%}"
        if unit == "share"
        else f"{value:.3g}"
        if type(value) is float
        else str(value)
    )


def records(rows: pd.DataFrame) -> list[dict[str, Any]]:
    """With None for whatever is missing, since JSON has no NaN and no infinity."""
    plain = rows.astype(object).where(rows.notna() & ~rows.isin([inf, -inf]), None)
    return [{str(k): v for k, v in row.items()} for row in plain.to_dict("records")]
