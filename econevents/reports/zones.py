"""Effects by zone, as maps on which each zone is shaded."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.patheffects import withStroke

from econevents.geography.drawing import outline_path
from econevents.geography.zones import Zones, ZonesInput, load_zones
from econevents.reports import style, words
from econevents.reports.arms import Control, agents_of, numbers
from econevents.reports.blocks import Card, Cell, Plate, Section, Table, embedded
from econevents.reports.maps import DIVERGING, colour_bar, map_of, sheet
from econevents.reports.positions import stored_map
from econevents.reports.words import heading, number
from econevents.runs.reading import Run
from econevents.runs.studies import StudyFolder

ZONE = "zone"
_OPTIONS = ("zone_column", "zone_layer", "zone_crs")
_MOST_LABELS = 40
_MOST_MAPS = 12
_MOST_ROWS = 24


def zones_of(params: Mapping[str, Any]) -> Zones | None:
    file, town = params.get("zones"), map_of(params)
    if not (isinstance(file, ZonesInput) and town):
        return None
    return load_zones(file, town, *(params[name] for name in _OPTIONS))


def stored_zones(run: Run) -> Zones | None:
    """None too if they are private. A scenario's own `zones` parameter may be any file."""
    params = run.info.params
    if not (params.keys() >= {*_OPTIONS} and (file := run.input("zones"))):
        return None
    if not (town := stored_map(run)):
        return None
    return load_zones(ZonesInput(file.name, file.data), town, *(params[n] for n in _OPTIONS))


def plot_zones(zones: Zones, table: pd.DataFrame, title: str) -> Figure:
    """Each zone's `estimate`: blue above zero and red below, hatched if its interval holds zero."""
    figure, ax = sheet(zones.town, title, 1.1)
    has_intervals = "low" in table
    table = table.reindex(columns=["estimate", "low", "high"]).dropna(subset="estimate")
    limit = float(table["estimate"].abs().max()) if table["estimate"].any() else 1.0
    scale = ScalarMappable(Normalize(-limit, limit), DIVERGING)
    (west, east), (south, north) = ax.get_xlim(), ax.get_ylim()
    frame = shapely.box(west, south, east, north)
    shown = {
        name: shape for name, shape in zones.shapes.items() if shape.intersection(frame).area > 0
    }
    texts = _figures(table["estimate"])
    is_nil = (table["estimate"] == 0) & ~(table["low"] < table["high"])
    is_unsure = ~((table["low"] > 0) | (table["high"] < 0) | is_nil) & has_intervals
    # The largest first, since a zone that lies within another is its own.
    for name in sorted(shown, key=lambda name: -shown[name].area):
        path = outline_path([shown[name]])
        fill = scale.to_rgba(table["estimate"].to_numpy())[table.index == name]
        colour = tuple(fill[0]) if len(fill) else "#bdbdbd"
        ax.add_artist(PathPatch(path, facecolor=colour, linewidth=0, alpha=0.72, zorder=1))
        if is_unsure.get(name, False):
            ax.add_artist(PathPatch(path, fill=False, hatch="///", ec="#00000055", lw=0, zorder=1))
        ax.add_artist(PathPatch(path, fill=False, edgecolor=style.INK, linewidth=0.8, zorder=1.1))
        if len(shown) <= _MOST_LABELS:
            called = f"zone {name}" if name.isdecimal() else style.legible(name, 18)
            label = f"{called}\n{texts.get(name, '')}".strip()
            _label(ax, shown[name].intersection(frame), label)
    bar = colour_bar(figure, ax, scale)
    key = ["Hatched: a 95% interval that holds zero, or none."] * bool(is_unsure.any())
    key += ["Grey: no one to compare."] * bool(shown.keys() - texts.keys())
    bar.set_label("\n".join(key), size=9, color=style.MUTED)
    return figure


def _label(ax: Axes, shape: shapely.Geometry, text: str) -> None:
    lon, lat = shapely.maximum_inscribed_circle(_largest(shape)).coords[0]
    halo = [withStroke(linewidth=2.5, foreground="white")]
    ax.text(lon, lat, text, ha="center", va="center", size=9, path_effects=halo)


def _largest(shape: shapely.Geometry) -> Any:
    return max(shapely.get_parts(shape), key=shapely.area)


def _figures(estimates: pd.Series) -> dict[Any, str]:
    places = 0 if estimates.abs().max() >= 100 else words.decimals(estimates)
    return {name: number(value, places, signed=True) for name, value in estimates.items()}


def zones_section(run: Run, control: Control | None) -> Section | None:
    """A fork against its parent."""
    baseline = agents_of(run, "baseline")
    if control is None or control.agents is None or ZONE not in baseline:
        return None
    if not (zones := stored_zones(run)):
        return None
    agents, plates = agents_of(run), []
    for name in list(run.info.outcomes)[:_MOST_MAPS]:
        gains = (numbers(agents, name) - numbers(control.agents, name)).dropna()
        groups = gains.groupby(baseline[ZONE].reindex(gains.index))
        table = pd.DataFrame({"estimate": groups.mean(), "agents": groups.size()})
        # Where gains and losses cancel but for rounding errors, there is nothing to draw.
        if (table["estimate"].abs() > 1e-9 * gains.abs().mean()).any():
            unit = words.unit_text(run.info.roles.outcomes.get(name, ""), run.info)
            plates.append(_plate(zones, table, heading(name), unit))
    lead = (
        f"The mean of each agent's outcome in this run, less its outcome in the {control.name}, by "
        "the zone in which it lived or traded beforehand. One pair of runs gives no interval."
    )
    return Section("By zone", lead, plates) if plates else None


def zone_sections(folder: StudyFolder, effects: pd.DataFrame) -> Iterator[Section]:
    """A study's final `effects`, if it groups by zone."""
    prefix, used = f"{ZONE}=", folder.used()
    if ZONE not in folder.plan.by or not used:
        return
    if not (zones := stored_zones(run := folder.run(used[0], folder.plan.control))):
        return
    rows = effects[effects["group"].str.startswith(prefix) & effects["estimate"].notna()]
    rows = rows.set_index(rows["group"].str.removeprefix(prefix))
    pairs = rows.groupby(["contrast", "metric"], sort=False)
    moved = [table for _, table in pairs if table["estimate"].any()]
    plates = []
    for table in moved[:_MOST_MAPS]:
        contrast, name = table[["contrast", "metric"]].iloc[0]
        unit = words.unit_text(run.info.roles.outcomes.get(name, ""), run.info)
        plates.append(_plate(zones, table, f"{heading(name)}: {contrast}", unit))
    lead = "Mean effects on agents, by the zone in which they lived or traded before the change."
    more = f" The first {_MOST_MAPS} of {len(moved)} are drawn." * (len(moved) > _MOST_MAPS)
    yield Section("By zone", lead + more, plates)


def _plate(zones: Zones, table: pd.DataFrame, title: str, unit: str) -> Plate:
    texts = _figures(table["estimate"])
    largest = table["estimate"].abs().nlargest(_MOST_ROWS).index
    figures = table.reindex(columns=["low", "high", "agents"]).to_numpy(float)
    rows: list[list[Cell | str]] = []
    for name in (name for name in zones.shapes if name in largest):
        low, high, agents = figures[table.index.get_loc(name)]
        places = words.decimals([low, high]) if np.isfinite(low) else None
        span = "" if places is None else f"{number(low, places)} to {number(high, places)}"
        rows.append([name, Cell(texts[name], span), f"{agents:,.0f}"])
    note = f"The {_MOST_ROWS} largest of {len(table):,}." * (len(table) > _MOST_ROWS)
    card = Card(title, embedded(plot_zones(zones, table, ""), "webp"), unit)
    return Plate(card, [Table("", ["Zone", "Mean difference", "Agents"], rows, note)])
