"""A run's agents as a GeoDataFrame."""

import geopandas as gpd

from econevents.engine.errors import unknown
from econevents.reports.arms import agents_of
from econevents.reports.attributes import located
from econevents.runs.reading import Run, classes_of


def located_agents(run: Run, kind: str | None) -> gpd.GeoDataFrame:
    """The table `agents` by id, with a point for each that has a `lon` and a `lat`."""
    table = agents_of(run).drop(columns="time")
    if kind is not None:
        if kind not in (kinds := set(classes_of(table))):
            raise unknown("kind of agent", kind, kinds)
        # Other kinds' columns go, and with their gaps gone, a flag is a boolean again.
        table = table[classes_of(table) == kind].dropna(axis="columns", how="all").infer_objects()
    sites = located(table, "lon", "lat")
    points = gpd.GeoSeries.from_xy(sites["lon"], sites["lat"], index=sites.index, crs="EPSG:4326")
    return gpd.GeoDataFrame(table, geometry=points.reindex(table.index))
