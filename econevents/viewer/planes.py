"""What a map of places shows: a region's settlements, or groups of agents where they live."""

from typing import Any

import pandas as pd

from econevents.reports.positions import has_town, on_plane, playing
from econevents.reports.regions import shading
from econevents.reports.units import quantity
from econevents.viewer.attributes import censuses, in_force
from econevents.viewer.folders import Served
from econevents.viewer.streets import town_of


def plane_of(run: Served) -> str | None:
    """`region`, `grid` or `map`, if the run has such a picture. Walkers get the streets instead."""
    declared = run.info.roles.positions
    planes = {role.on for role in declared if role.on in ("region", "grid") or role.group}
    if not (planes := planes | ({"region"} if run.roles.tables_for("routes") else set())):
        return None
    agents = run.agents()
    if has_town(run) and any(len(playing(agents, r)) for r in declared if r.on == "node"):
        return None
    found = (p for p in ("region", "grid", "map") if p in planes and len(_placed(run, agents, p)))
    return next(found, None)


def _placed(run: Served, agents: pd.DataFrame, plane: str) -> pd.DataFrame:
    placed = on_plane(agents, run.roles, plane).drop(columns="people")
    return placed[placed["group"] != ""] if plane == "map" else placed


def places(run: Served, plane: str, time: int) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Who is where, and for agents that may move, the times at which that is known."""
    if plane == "region" or not (counted := censuses(run)):
        return _placed(run, run.agents(), plane), {}
    shown = in_force([*counted], time)
    placed = _placed(run, counted[shown], plane)
    if plane == "map" and has_town(run):
        x, y = town_of(run).project(placed["x"].to_numpy(float), placed["y"].to_numpy(float))
        placed = placed.assign(x=x.round(1), y=y.round(1))
    return placed, {"placed_at": shown, "counted_at": [*counted]}


def routes(run: Served, time: int) -> tuple[pd.DataFrame, int]:
    """They are drawn in a pulse's last second, so those of the start are known only after one."""
    ends = max(1, time // run.info.pulse) * run.info.pulse
    return run.played("routes", ends - 1, ends).drop(columns="time"), ends


def readings(run: Served, placed: pd.DataFrame, time: int) -> dict[str, Any]:
    """Each metric's last reading by `time`, as on its chart, and its range over the whole run."""
    ids = placed.index
    rows = run.rows("metrics", among={"unit": [*ids]})
    values, scales = {}, {}
    for name, each in rows.groupby("metric", sort=False) if len(rows) else ():
        last = max(each["time"][each["time"] <= time].tolist(), default=None)
        read = each[each["time"] == last]
        values[str(name)] = dict.fromkeys(ids) | dict(zip(read["unit"], read["value"], strict=True))
        shown = quantity(str(name), run.info)
        scales[str(name)] = {
            "title": shown.title,
            "doc": shown.doc,
            "unit": shown.plain_unit,
            "is_share": shown.is_share,
            "time": last,
            "low": float(each["value"].min()),
            "high": float(each["value"].max()),
        }
    first = shading(run.info, [*values], placed["group"].nunique())
    return {"values": values, "scales": scales, "shading": first}
