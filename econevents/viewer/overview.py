"""A run as a whole: what it is, its metrics, its region, its follow graph and its events."""

from collections import Counter
from dataclasses import asdict
from datetime import date
from math import inf, log10
from typing import Any

import pandas as pd

from econevents.reports.positions import has_town
from econevents.reports.units import quantity
from econevents.reports.words import metric_unit, money_unit, number, reference
from econevents.runs.roles import TableRole
from econevents.viewer import planes
from econevents.viewer.folders import Served
from econevents.viewer.timeline import marks

_MOST_UNITS, _MOST_TIES, _MOST_EVENTS = 8, 1500, 60
_TOO_BUSY_FOR_A_FEED = {
    *("trips", "journeys", "whereabouts", "closures", "routes"),
    *("stress", "decisions", "follows", "memories"),
}


def describe(run: Served) -> dict[str, Any]:
    info = run.info
    plane = planes.plane_of(run)
    has_map = not plane and has_town(run) and run.roles.tables_for("trips")
    first_day = info.params.get("start_date")
    return info.model_dump(
        include={"scenario", "seed", "status", "until", "pulse", "currency", "controls"}
    ) | {
        "id": run.root.id_of(run.path),
        "time": run.time,
        "start_date": info.start_date and info.start_date.isoformat(),
        "start_weekday": date.fromisoformat(first_day).weekday() if has_map and first_day else None,
        "kind": "streets" if has_map else "region" if plane else "charts",
        "plane": plane,
        "has_streets": has_town(run),
        "charts": [asdict(chart) for chart in run.roles.charts],
        "has_follows": bool(run.roles.tables_for("follows")),
        "uses_model": bool(info.params.get("model") or info.llm.calls or info.llm.inherited_calls),
        "by_stand_in": bool(info.caveats),
        "marks": marks(run),
    }


def metrics(run: Served) -> dict[str, Any]:
    """Every reading, since the page needs exact ones for its periods and its cursor."""
    rows, series = run.rows("metrics"), []
    names = _names(run, [*rows["unit"].dropna().unique()] if len(rows) else [])
    for name, readings in rows.groupby("metric", sort=False) if len(rows) else ():
        units = readings.groupby(readings["unit"].fillna(""), sort=False)
        info = run.info.metric_definitions.get(str(name))
        if info is None or len(units) > _MOST_UNITS:
            continue
        for unit, each in units:
            title = quantity(
                f"{name}[{names.get(unit, unit)}]" if unit else str(name), run.info
            ).title
            series.append(
                info.model_dump(exclude={"kinds", "less", "per"})
                | {"name": f"{name}[{unit}]" if unit else name, "title": title}
                | {"unit_text": metric_unit(info, run.info), "line": reference(info, run.info)}
                | {column: each[column].tolist() for column in ("time", "value")}
            )
    # The whole comes before its parts, even those that lead.
    return {"metrics": sorted(series, key=lambda each: ("[" in each["name"], not each["leads"]))}


def _names(run: Served, ids: list[str]) -> dict[Any, str]:
    agents = run.rows("baseline", among={"agent": ids}).reindex(columns=["agent", "name"]).dropna()
    return {agent: str(name) for agent, name in agents.to_numpy().tolist() if name}


def region(run: Served, time: int) -> dict[str, Any]:
    places, known = planes.places(run, planes.plane_of(run) or "region", time)
    routes, drawn_at = planes.routes(run, time)
    return {
        "settlements": records(places.reset_index(names="id")),
        "routes": records(routes),
        "routes_at": drawn_at,
        **known,
        **planes.readings(run, places, time),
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
        {"time": mark["time"], "kind": "intervention", "text": mark["words"], "agent": None}
        for mark in marks(run)
        if mark["time"] <= time
    ]
    for name, table in run.roles.tables.items():
        is_about_data = table.role == "notes" and not table.agent_columns()
        if table.role in _TOO_BUSY_FOR_A_FEED or is_about_data:
            continue
        # Prices and notes begin with how things stood, which is no news.
        since = max(int(table.role in ("prices", "notes")), time - 48 * run.info.pulse)
        recent = run.table(name, since, time + 1).tail(_MOST_EVENTS)
        others = recent.columns.intersection(table.agent_columns()[1:])
        names = _names(run, [*{*recent[others].stack().dropna()}]) if len(others) else {}
        for row in records(recent):
            named = (column for column in table.agent_columns() if row.get(column))
            when, actor = row.pop("time"), next(map(row.pop, named), None)
            row |= {column: names.get(row.get(column), row.get(column)) for column in others}
            shown = {k: _brief(run, table, k, v) for k, v in row.items() if v not in (None, "")}
            facts = ", ".join(f"{k.replace('_', ' ')} {value}" for k, value in shown.items())
            said = row.get(table.own_name("note" if table.role == "notes" else "text"))
            text = said if isinstance(said, str) else facts
            found.append({"time": when, "kind": name, "text": text, "agent": actor})
    return {"events": sorted(found, key=lambda event: -event["time"])[:_MOST_EVENTS]}


def _brief(run: Served, table: TableRole, column: str, value: Any) -> str:
    if (unit := table.units.get(column)) == "money":
        whole = run.info.minor_units
        amount = number(value / whole, round(log10(whole)) if value % whole else 0)
        return amount if run.info.currency == "XXX" else f"{money_unit(run.info)} {amount}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.1%}" if unit == "share" else number(value)
    return str(value)


def records(rows: pd.DataFrame) -> list[dict[str, Any]]:
    """With None for whatever is missing, since JSON has no NaN and no infinity."""
    plain = rows.astype(object).where(rows.notna() & ~rows.isin([inf, -inf]), None)
    return [{str(k): v for k, v in row.items()} for row in plain.to_dict("records")]
