import io
import json
import zlib
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from pyproj import Geod

from econevents.engine.errors import InputError
from econevents.engine.packing import packed
from econevents.geography.drawing import draw_base
from econevents.geography.loading import load_map
from econevents.geography.maps import Map, Place


@pytest.fixture
def town(village):
    return village.load()


def test_projection_agrees_with_the_ellipsoid(town):
    x, y = town.project([10, 10.03], [50, 50.02])
    _, _, distance_m = Geod(ellps="WGS84").inv(10, 50, 10.03, 50.02)
    assert np.hypot(np.ptp(x), np.ptp(y)) == pytest.approx(distance_m, rel=1e-3)
    assert town.project(town.lon[3], town.lat[3]) == (town.x[3], town.y[3])


def test_snap_says_how_far_it_went(town, village):
    nodes, distance_m = town.snap(*np.transpose([village.at(-30, -40), (50, 10)]))
    assert (town.lon[nodes[0]], town.lat[nodes[0]]) == (10, 50)
    assert distance_m[0] == pytest.approx(50, abs=0.1)
    assert distance_m[1] > 1e6
    assert town.snap(10, 50)[0].tolist() == [nodes[0]]
    with pytest.raises(InputError, match="missing"):
        town.snap(10, float("nan"))


def test_streets_are_found_by_name(town):
    assert town.edge_length_m[town.edges_named("HIGH street")].sum() == pytest.approx(400, abs=2)
    with pytest.raises(InputError, match="Did you mean 'High Street'"):
        town.edges_named("High Stret")


def test_streets_are_found_by_polygon(town, village):
    corners = [village.at(*point) for point in [(190, -5), (210, -5), (200, 50)]]
    assert {town.edge_names[edge] for edge in town.edges_within(corners)} == {"High Street"}
    with pytest.raises(InputError, match="seem swapped"):
        town.edges_within([corner[::-1] for corner in corners])
    with pytest.raises(InputError, match=r"touches no street.*spans longitude 10\.0"):
        town.edges_within([(0, 0), (1, 0), (1, 1)])


@pytest.mark.parametrize(
    "corners",
    [
        [],
        5,
        "High Street",
        [(10, 50), (11, 51)],
        [(10, 50), (11, 50), (12, 50)],
        [(0, 0), (1, 1), (1, 0), (0, 1)],
        [(0, 0), (1, 1), (1, float("nan"))],
    ],
)
def test_what_is_no_polygon_is_refused(town, corners):
    with pytest.raises(InputError, match="not a polygon"):
        town.edges_within(corners)


def test_other_places_give_another_digest(town):
    (node,), _ = town.snap(10, 50)
    stall = Place(1, "Stall", "shop", node, 10, 50, ((0, 3600),))
    changed = town.with_places([*town.places, stall])
    assert changed.places == [stall, *town.places]
    assert town.digest != changed.digest == Map.from_bytes(changed.to_bytes()).digest
    assert town.with_places(town.places[::-1]).digest == town.digest
    with pytest.raises(InputError, match="share the id 1"):
        town.with_places([stall, stall])
    with pytest.raises(InputError, match="node 9999"):
        town.with_places([replace(stall, node=9999)])


def test_a_shared_map_cannot_be_changed(town):
    with pytest.raises(AttributeError):
        town.name = "other"
    for array in (town.x, town.lat, town.edge_length_m, town.home_nodes):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_bytes_give_back_the_whole_map():
    town = load_map("generated:30")
    copy = Map.from_bytes(town.to_bytes())
    assert copy.to_bytes() == town.to_bytes()
    assert copy.summary() == json.loads(json.dumps(town.summary()))
    for name in ("places", "dropped", "edge_names", "edge_lines", "water", "buildings"):
        assert getattr(copy, name) == getattr(town, name)
    for name in ("x", "y", "edge_ends", "edge_length_m", "home_nodes", "home_lon", "home_lat"):
        assert np.array_equal(getattr(copy, name), getattr(town, name))


def test_damaged_bytes_are_refused(town):
    data = town.to_bytes()
    flipped = data[:200] + bytes([data[200] ^ 1]) + data[201:]
    others = [zlib.compress(packed(value)) for value in (3, {}, {"format": 1})]
    for damaged in (b"", data[:-1], flipped, zlib.compress(b"\xc1"), *others):
        with pytest.raises(InputError, match="damaged"):
            Map.from_bytes(damaged)
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        Map.from_bytes(zlib.compress(packed({"format": 99})))


def test_a_map_converts_to_a_graph_and_a_table(town):
    graph, table = town.graph(), town.businesses()
    assert graph.size(weight="length_m") == town.edge_length_m.sum()
    assert len(graph) == len(town.lon)
    bakery = town.places[1]
    assert table.loc[bakery.id, "name"] == "Crust"
    assert table.geometry[bakery.id].coords[0] == (bakery.lon, bakery.lat)
    assert table.crs == "EPSG:4326"


def test_a_plot_has_its_categories_and_attribution(town):
    figure = town.plot()
    figure.savefig(io.BytesIO(), format="png")
    (ax,) = figure.axes
    assert {text.get_text() for text in ax.get_legend().texts} == {"lodging (1)", "grocery (1)"}
    assert "OpenStreetMap contributors" in ax.texts[0].get_text()
    assert ax.get_aspect() == pytest.approx(1.556, abs=0.001)
    assert town.plot(ax) is figure


def test_the_base_map_of_a_generated_town_says_that_it_is_fictional():
    town = load_map("generated:30")
    ax = Figure().add_subplot()
    draw_base(town, ax)
    ax.figure.savefig(io.BytesIO(), format="svg")
    assert "fictional" in ax.texts[0].get_text()
    assert all(ax.viewLim.contains(place.lon, place.lat) for place in town.places)
