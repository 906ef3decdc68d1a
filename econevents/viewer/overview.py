"""A run as a whole: what it is, its metrics, its region, its follow graph and its events."""

from collections import Counter
from datetime import date
from math import inf
from typing import Any

import pandas as pd

from econevents.analysis.comparison import first_divergence
from econevents.engine.times import seconds
from econevents.reports.attributes import has_town, settlements
from econevents.reports.words import heading
from econevents.viewer.folders import Served

_MOST_UNITS, _MOST_TIES, _MOST_EVENTS = 8, 1500, 60
# Tables that are bookkeeping, or too busy for a feed.
_QUIET = {
    *("accounts", "stocks", "agents", "baseline", "metrics", "pulses", "transactions", "goods"),
    *("actions", "trips", "rides", "whereabouts", "closures", "routes", "stress", "decisions"),
    *("follows", "memories"),
}
_ACTORS = ("agent", "author", "speaker", "buyer", "giver", "asker", "member", "person", "business")


def describe(run: Served) -> dict[str, Any]:
    info = run.info
    has_map = has_town(run) and run.has("trips")
    has_region = run.has("routes") and len(settlements(run.agents())) > 0
    first_day = info.params.get("start_date")
    return info.model_dump(
        include={"scenario", "seed", "status", "until", "pulse", "currency", "controls"}
    ) | {
        "id": run.root.id_of(run.path),
        "time": run.time,
        "start_weekday": date.fromisoformat(first_day).weekday() if has_map and first_day else None,
        "kind": "streets" if has_map else "region" if has_region else "charts",
        "has_follows": run.has("follows"),
        "uses_model": bool(info.params.get("model") or info.llm.calls or info.llm.inherited_calls),
        "marks": marks(run),
    }


def marks(run: Served) -> list[dict[str, Any]]:
    texts = [text for fork in run.info.lineage for text in fork["interventions"]]
    return [{"time": seconds(t.rpartition("@")[2].partition("..")[0]), "text": t} for t in texts]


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
                info.model_dump(exclude={"kinds"})
                | {"name": f"{name}[{unit}]" if unit else name, "title": title}
                | {column: each[column].tolist() for column in ("time", "value")}
            )
    return {"metrics": series}


def region(run: Served, time: int) -> dict[str, Any]:
    towns = settlements(run.agents())
    # A pulse's map and readings are written as it ends.
    pulse = run.info.pulse
    ends = min(time // pulse + 1, max(1, run.time // pulse)) * pulse
    readings = run.rows("metrics", ends, ends + 1)
    readings = readings[readings["unit"].isin(towns.index)]
    return {
        "settlements": records(
            towns.rename(columns={"x_km": "x", "y_km": "y"}).reset_index(names="id")
        ),
        "routes": records(run.rows("routes", ends - 1, ends).drop(columns="time")),
        "values": {
            name: dict(zip(rows["unit"], rows["value"], strict=True))
            for name, rows in readings.groupby("metric")
        },
    }


def follows(run: Served, time: int) -> dict[str, Any]:
    if (rows := run.rows("follows", end=time + 1).dropna()).empty:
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
    for name in run.table_names():
        if name in _QUIET and run.has(name):
            continue
        recent = run.table(name, max(1, time - 48 * run.info.pulse), time + 1).tail(_MOST_EVENTS)
        for row in records(recent):
            named = (k for k in _ACTORS if row.get(k) and isinstance(row[k], str))
            when, actor = row.pop("time"), next(map(row.pop, named), None)
            facts = ", ".join(f"{k} {_brief(v)}" for k, v in row.items() if v not in (None, ""))
            text = row["text"] if isinstance(row.get("text"), str) else facts
            found.append({"time": when, "kind": name, "text": text, "agent": actor})
    return {"events": sorted(found, key=lambda event: -event["time"])[:_MOST_EVENTS]}


def _brief(value: object) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def parting(run: Served, other: Served) -> dict[str, Any]:
    if "running" in (run.info.status, other.info.status):
        return {"time": None, "text": "They can be compared once both have stopped."}
    divergence = first_divergence(run, other)
    text = f"They part {divergence}" if divergence else "They never part."
    return {"time": divergence and divergence.time, "text": text}


def records(rows: pd.DataFrame) -> list[dict[str, Any]]:
    """With None for whatever is missing, since JSON has no NaN and no infinity."""
    plain = rows.astype(object).where(rows.notna() & ~rows.isin([inf, -inf]), None)
    return [{str(k): v for k, v in row.items()} for row in plain.to_dict("records")]
