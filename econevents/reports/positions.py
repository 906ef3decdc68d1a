"""Where agents are, which of them sell, and what they are worth, by the roles that say so."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from econevents.engine.errors import unknown
from econevents.engine.roles import Position, Role
from econevents.geography.maps import Map
from econevents.reports.arms import agents_of, numbers
from econevents.runs.reading import Run, classes_of
from econevents.runs.roles import Roles

if TYPE_CHECKING:
    import geopandas as gpd


def has_town(run: Run) -> bool:
    """Whether the folder holds a street map. A scenario's own `map` parameter may be any file."""
    stored = run.info.inputs.get("map")
    return stored is not None and (stored.file or "").endswith(".map")


def stored_map(run: Run) -> Map | None:
    if not has_town(run) or not (file := run.input("map")):
        return None
    return Map.from_bytes(file.data)


def playing(agents: pd.DataFrame, role: Role) -> pd.DataFrame:
    return agents[classes_of(agents).isin(role.kinds)] if role.kinds else agents


def _texts(agents: pd.DataFrame, column: str | None, blank: pd.Series | str) -> pd.Series:
    texts = agents.reindex(columns=[column or ""]).iloc[:, 0].astype(object).fillna("").astype(str)
    return texts.mask(texts == "", blank)


def _first(found: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    """Of several roles that an agent plays, the first counts."""
    rows = pd.concat([each for each in found if len(each)] or [pd.DataFrame(columns=columns)])
    return rows[~rows.index.duplicated()]


def _coordinates(agents: pd.DataFrame, role: Position, names: list[str]) -> pd.DataFrame:
    own = playing(agents, role)
    pairs = zip(names, role.attributes, strict=False)
    return pd.DataFrame({name: numbers(own, column) for name, column in pairs}).dropna()


def on_map(agents: pd.DataFrame, roles: Roles, town: Map | None) -> pd.DataFrame:
    """The `lon` and `lat` of those that have them, or that stand at a node of `town`."""
    found = [_coordinates(agents, r, ["lon", "lat"]) for r in roles.positions if r.on == "map"]
    for role in roles.positions:
        if role.on == "node" and town:
            nodes = _coordinates(agents, role, ["node"])["node"]
            nodes = nodes[nodes.isin(np.arange(len(town.lon)))].astype(int)
            found.append(
                pd.DataFrame({"lon": town.lon[nodes], "lat": town.lat[nodes]}, nodes.index)
            )
    return _first(found, ["lon", "lat"]).astype(float)


def on_plane(agents: pd.DataFrame, roles: Roles, plane: str) -> pd.DataFrame:
    """The `x`, `y`, `name`, `group` and `people` of those on a `grid`, `map` or `region`."""
    found = []
    for role in roles.positions:
        if role.on == plane and len(sites := _coordinates(agents, role, ["x", "y"])):
            own, homes = agents.loc[sites.index], _texts(agents, role.home_of, "").value_counts()
            names = _texts(own, "name", own.index.to_series())
            people = names.map(homes).fillna(0)
            found.append(sites.assign(name=names, group=_texts(own, role.group, ""), people=people))
    return _first(found, ["x", "y", "name", "group", "people"])


def sellers_on_map(agents: pd.DataFrame, roles: Roles, town: Map) -> pd.DataFrame:
    """The `lon`, `lat`, `name` and `category` of the sellers that have a place."""
    found = []
    for role in roles.sellers:
        sites = on_map(playing(agents, role), roles, town)
        own = agents.loc[sites.index]
        category = _texts(own, role.group, "other" if role.group else classes_of(own))
        found.append(
            sites.assign(name=_texts(own, "name", own.index.to_series()), category=category)
        )
    return _first(found, ["lon", "lat", "name", "category"])


def wealth_of(agents: pd.DataFrame, roles: Roles) -> pd.Series:
    found = [numbers(playing(agents, r), r.attribute).to_frame("wealth") for r in roles.wealth]
    return _first(found, ["wealth"])["wealth"].astype(float)


def located_agents(run: Run, kind: str | None) -> gpd.GeoDataFrame:
    """The table `agents` by id, with a point for each that has a place on the map."""
    import geopandas as gpd

    table = agents_of(run).drop(columns="time")
    if kind is not None:
        if kind not in (kinds := set(classes_of(table))):
            raise unknown("kind of agent", kind, kinds)
        # Other kinds' columns go, and with their gaps gone, a flag is a boolean again.
        table = table[classes_of(table) == kind].dropna(axis="columns", how="all").infer_objects()
    sites = on_map(table, run.roles, stored_map(run))
    points = gpd.GeoSeries.from_xy(sites["lon"], sites["lat"], index=sites.index, crs="EPSG:4326")
    return gpd.GeoDataFrame(table, geometry=points.reindex(table.index))
