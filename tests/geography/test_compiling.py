import networkx as nx
import numpy as np
import pytest
import shapely

from econevents.engine.errors import InputError
from econevents.geography.hours import weekly_hours
from econevents.geography.routing import Router

HOUR, DAY, WEEK = 3600, 86_400, 604_800


def named(town, name):
    (place,) = (place for place in town.places if place.name == name)
    return place


def test_lengths_are_metres_and_one_way_streets_are_walked_both_ways(village):
    town = village.load()
    hotel, bakery = town.places
    assert (hotel.category, bakery.category) == ("lodging", "grocery")
    assert town.edge_length_m.sum() == pytest.approx(1200, abs=6)
    assert Router(town).distance_m(bakery.node, hotel.node) == pytest.approx(200, abs=20)


@pytest.mark.parametrize(
    ("tags", "walkable"),
    [
        ({"highway": "steps"}, True),
        ({"highway": "trunk", "maxspeed": "50"}, True),
        ({"highway": "service", "access": "private", "foot": "yes"}, True),
        ({"highway": "trunk", "maxspeed": "100"}, False),
        ({"highway": "primary", "motorroad": "yes"}, False),
        ({"highway": "motorway"}, False),
        ({"highway": "construction"}, False),
        ({"highway": "cycleway", "foot": "no"}, False),
        ({"highway": "service", "access": "private"}, False),
        ({"waterway": "river"}, False),
        ({"highway": "trunk", "maxspeed": "70 mph"}, False),
        ({"highway": "trunk_link", "maxspeed": "60mph"}, False),
        ({"highway": "trunk", "maxspeed": "110 km/h"}, False),
        ({"highway": "trunk", "maxspeed": "70;100"}, False),
        ({"highway": "trunk", "maxspeed": "none"}, False),
        ({"highway": "trunk", "maxspeed": "GB:nsl_dual"}, False),
        ({"highway": "trunk", "maxspeed": "55 mph"}, True),
        ({"highway": "trunk", "maxspeed": "RU:urban"}, True),
        ({"highway": "trunk", "maxspeed": "70 mph", "foot": "yes"}, True),
        ({"highway": "track", "access": "military"}, False),
        ({"highway": "track", "access": "private;permit"}, False),
        ({"highway": "track", "access": "military", "foot": "yes"}, True),
        ({"highway": "primary", "foot": "use_sidepath"}, False),
        ({"highway": "busway"}, False),
        ({"highway": "busway", "access": "no", "foot": "yes"}, True),
        ({"highway": "motorway", "foot": "designated"}, True),
        ({"highway": "construction", "foot": "yes"}, False),
    ],
)
def test_only_ways_that_one_can_walk_are_kept(village, tags, walkable):
    village.way((0, 0), (400, 200), name="Diagonal", **tags)
    assert ("Diagonal" in village.load().edge_names) == walkable


def test_streets_and_places_off_the_network_are_dropped_and_counted(village, lost):
    village.way((900, 900), (950, 900), highway="path", name="Island Path")
    village.node(900, 905, amenity="cafe", name="Island Café")
    village.node(50, 5, amenity="bench")
    village.node(60, 5, shop="vacant")
    town = village.load()
    assert nx.is_connected(town.graph())
    assert len(town.places) == 2
    assert lost(town, "streets", "not connected") == lost(town, "places", "over 150 m") == 1
    assert lost(town, "places", "no category") == 2


def test_a_ring_makes_no_edge_with_one_end(village):
    village.square(400, 200, 10, highway="pedestrian", name="Circus")
    town = village.load()
    assert (town.edge_ends[:, 0] != town.edge_ends[:, 1]).all()
    assert town.edge_length_m[town.edges_named("Circus")].sum() == 40


def test_a_town_may_be_one_ring(sketch):
    sketch.square(0, 0, 10, highway="path")
    town = sketch.load(need_places=False)
    assert (len(town.lon), town.edge_length_m.sum()) == (2, 40)


def test_ways_of_one_street_join_and_another_name_starts_an_edge(village):
    for x, name in [(400, "Quay"), (430, "Quay"), (460, "Pier")]:
        village.way((x, 0), (x + 30, 0), highway="path", name=name)
    town = village.load()
    assert town.edge_length_m[town.edges_named("Quay")].tolist() == [60]
    assert town.edge_length_m[town.edges_named("Pier")].tolist() == [30]


def test_ways_that_overlap_make_one_street(village):
    village.way((430, 0), (400, 0), highway="pedestrian")
    village.way((400, 0), (430, 0), highway="path", name="Quay")
    town = village.load()
    assert "" not in town.edge_names
    assert town.edge_length_m[town.edges_named("Quay")].tolist() == [30]


def test_hotels_along_one_street_get_nodes_of_their_own(village):
    for x in range(20, 400, 40):
        village.node(x, 195, tourism="hotel")
    town = village.load()
    hotels = [place for place in town.places if place.name == "Unnamed lodging"]
    assert len({hotel.node for hotel in hotels}) == len(hotels) == 10
    for hotel in hotels:
        x, y = town.project(hotel.lon, hotel.lat)
        assert np.hypot(x - town.x[hotel.node], y - town.y[hotel.node]) < 12


def test_no_door_opens_onto_a_tunnel(village):
    village.way((0, 0), (200, 60), (400, 0), highway="service", tunnel="yes")
    village.node(200, 60, amenity="pub", name="Above")
    town = village.load()
    assert town.lat[named(town, "Above").node] == 50


def test_a_business_mapped_twice_keeps_the_copy_with_hours(village, lost):
    village.square(280, 10, 20, shop="bakery", name="CRUST")
    village.node(300, 190, shop="bakery", name="Crust")
    village.node(305, 10, amenity="cafe", name="Crust")
    town = village.load()
    assert [place.name for place in town.places].count("Crust") == 3
    assert lost(town, "places", "same name") == 1


def test_ids_are_unique_and_do_not_depend_on_other_places(village):
    before = {place.name: place.id for place in village.load().places}
    number = village.node(10, 10, amenity="pub", name="Node")["id"]
    village.node(20, 10, amenity="pub", name="New node")["id"] = -number
    village.square(30, 10, 8, amenity="pub", name="Way")["id"] = number
    after = {place.name: place.id for place in village.load().places}
    assert before.items() <= after.items()
    assert len(set(after.values())) == 5
    assert min(after.values()) >= 0


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        ("24/7", ((0, WEEK),)),
        ("Tu 08:00-12:00,12:00-14:30", ((DAY + 8 * HOUR, DAY + 14.5 * HOUR),)),
        ("Su 22:00-02:00", ((0, 2 * HOUR), (WEEK - 2 * HOUR, WEEK))),
        ('Mo 08:00-09:00, Mo 09:00-10:00 "ring"', ((8 * HOUR, 10 * HOUR),)),
        ("closed", ()),
        ("7am-7pm", None),
        ("", None),
    ],
)
def test_opening_hours_become_seconds_of_the_week(text, hours):
    assert weekly_hours(text) == hours


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ('Mo-Fr 08:00-16:00 || "on appointment"', "Mo-Fr 08:00-16:00"),
        ("Mo-Fr 08:00-16:00 || closed", "Mo-Fr 08:00-16:00"),
        ("Mo-Fr 08:00-16:00 || unknown", "Mo-Fr 08:00-16:00"),
        ("Mo-Fr 08:00-16:00 || Sa 10:00-12:00", "Mo-Fr 08:00-16:00; Sa 10:00-12:00"),
        ("Mo-Fr 08:00-11:00; Su off || 10:00-12:00", "Mo-Fr 08:00-12:00; Sa 10:00-12:00"),
        ('"ring first" || Tu 10:00-12:00', "Tu 10:00-12:00"),
        ('Mo-Fr 08:00-16:00; "or ring; any time || 24/7"', "Mo-Fr 08:00-16:00"),
        ('Mo-Fr 08:00-16:00; Sa "by appointment"', "Mo-Fr 08:00-16:00"),
        ('Mo-Fr 08:00-16:00, Sa,Su unknown "ask"', "Mo-Fr 08:00-16:00"),
        ('Mo 11:00-15:00 open "Lunch"; Tu 17:00-22:00 "Dinner"', "Mo 11:00-15:00; Tu 17:00-22:00"),
        ('24/7 "self-service"', "24/7"),
    ],
)
def test_a_fallback_adds_hours_and_a_comment_adds_none(text, meaning):
    assert weekly_hours(text) == weekly_hours(meaning) is not None


def test_a_bare_comment_gives_way_to_the_default(village, lost):
    village.node(10, 10, amenity="cafe", name="Vague", opening_hours='"for request only"')
    town = village.load()
    assert named(town, "Vague").hours == weekly_hours("07:00-19:00")
    assert lost(town, "opening hours", "invalid") == 1


def test_unusable_hours_give_way_to_the_default(village, lost):
    village.node(10, 10, amenity="cafe", name="Invalid", opening_hours="7am-7pm")
    village.node(20, 10, amenity="cafe", name="Winter", opening_hours="Dec 10:00-12:00")
    town = village.load()
    assert named(town, "Crust").hours == ((8 * HOUR, 12 * HOUR),)
    assert named(town, "Invalid").hours == named(town, "Winter").hours
    assert named(town, "Invalid").hours == weekly_hours("07:00-19:00")
    assert lost(town, "opening hours", "invalid") == lost(town, "opening hours", "never") == 1


def test_homes_are_houses_and_flats(village, lost):
    village.square(20, 20, 21, building="apartments", **{"building:levels": "4"})
    village.square(60, 20, 20, building="church")
    village.square(120, 20, 20, building="yes", amenity="school")
    village.square(160, 20, 2, building="yes")
    village.square(900, 20, 10, building="house")
    town = village.load()
    assert len(town.home_nodes) == 1 + 21 * 21 * 4 // 120
    assert town.home_nodes.tolist() == town.snap(town.home_lon, town.home_lat)[0].tolist()
    assert lost(town, "buildings as homes", "something else") == 3
    assert lost(town, "buildings as homes", "over 150 m") == 1
    assert len(town.buildings) == 6


def test_without_buildings_people_live_on_residential_streets(village, lost):
    village.elements.pop()
    town = village.load()
    assert set(town.home_lat) == {50}
    assert lost(town, "homes", "street nodes") == len(town.home_nodes) > 1


def test_a_lake_keeps_its_island(village):
    shore = [
        village.way((50, 50), (150, 50), (150, 150)),
        village.way((50, 50), (50, 150), (150, 150)),
    ]
    village.multipolygon(shore, [village.square(90, 90, 20)], natural="water")
    (lake,) = village.load().water
    assert lake.contains(shapely.Point(village.at(70, 100)))
    assert not lake.contains(shapely.Point(village.at(100, 100)))


def test_a_lake_outlives_a_missing_island_but_not_a_missing_shore(village, lost):
    village.multipolygon([village.square(50, 50, 90)], [{"id": 999}], natural="water")
    village.multipolygon([village.way((200, 50), (250, 50)), {"id": 998}], [], natural="water")
    town = village.load()
    assert len(town.water) == lost(town, "outlines", "do not close") == 1


def test_an_outline_that_crosses_itself_does_no_harm(village):
    knot = village.way((50, 50), (150, 150), (150, 50), (50, 150), (50, 50), landuse="reservoir")
    village.multipolygon([knot], [village.square(55, 95, 5)], natural="water")
    village.way((20, 20), (30, 20), (30, 30), (40, 40), (30, 30), (20, 20), building="house")
    town = village.load()
    assert town.water
    assert len(town.buildings) == 2


def test_the_sea_lies_to_the_right_of_the_coast(village):
    village.way((-50, -20), (450, -20), natural="coastline")
    (sea,) = village.load().water
    assert sea.contains(shapely.Point(village.at(200, -60)))
    assert not sea.contains(shapely.Point(village.at(200, 60)))


def test_own_categories_extend_and_replace_the_defaults(village, tmp_path):
    village.node(10, 10, leisure="fitness_centre", name="Gym")
    village.node(20, 10, amenity="pub", name="Pub")
    own = {
        "gym": {"hours": "Mo 06:00-07:00", "tags": {"leisure": ["fitness_centre"]}},
        "bakery": {"hours": "24/7", "tags": {"shop": ["bakery"]}},
        "lodging": {"hours": "Tu 00:00-24:00"},
        "bar": {"tags": {}},
    }
    town = village.load(categories=own)
    assert [place.category for place in town.places] == ["lodging", "bakery", "gym"]
    assert town.places[0].hours == ((DAY, 2 * DAY),)

    path = tmp_path / "own.toml"
    path.write_bytes(b'\xef\xbb\xbf[bar]\r\ntags.leisure = ["*"]\r\n')
    assert named(village.load(categories=path), "Gym").category == "bar"


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ({"gym": ["fitness_centre"]}, "must be a table"),
        ({"gym": {"tags": {"leisure": ["*"]}}}, "needs `hours`"),
        ({"gym": {"hours": "24/7"}}, "needs `tags`"),
        ({"bar": {"hours": "7pm"}}, "7pm"),
        ({"bar": {"tags": {"amenity": "pub"}}}, "list of values"),
        ({"bar": {"hour": "24/7"}}, "Did you mean 'hours'"),
        ("absent.toml", "Cannot read the categories"),
    ],
)
def test_bad_categories_are_explained(village, own, message):
    with pytest.raises(InputError, match=message):
        village.load(categories=own)
