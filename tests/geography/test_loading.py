import subprocess
import sys
from collections import Counter

import networkx as nx
import numpy as np
import pytest

from econevents.engine.errors import InputError
from econevents.geography import compiling, loading
from econevents.geography.loading import load_map

CATEGORIES = {"lodging", "restaurant", "cafe", "bar", "grocery", "shop", "service"}


def check_invariants(town):
    assert nx.is_connected(town.graph())
    assert (town.edge_length_m == town.edge_length_m.round()).all()
    assert 1 <= town.edge_length_m.min() <= town.edge_length_m.max() <= 120
    ends = [(line.coords[0], line.coords[-1]) for line in town.edge_lines]
    assert np.array_equal(ends, np.column_stack([town.lon, town.lat])[town.edge_ends])
    ids = [place.id for place in town.places]
    assert ids == sorted(set(ids))
    assert 0 <= ids[0] <= ids[-1] < 2**53
    for place in town.places:
        times = np.ravel(place.hours)
        assert place.name
        assert 0 <= times[0] < times[-1] <= 604_800
        assert (np.diff(times) > 0).all()
        x, y = town.project(place.lon, place.lat)
        assert np.hypot(x - town.x[place.node], y - town.y[place.node]) <= 150
    assert len(town.home_nodes) == len(town.home_lon) == len(town.home_lat) > 0
    assert town.water


@pytest.mark.parametrize(
    ("name", "fewest"), [("pokhara-lakeside", 762), ("pokhara-city", 1000), ("krems", 140)]
)
def test_real_extracts(extracts, name, fewest):
    town = load_map(extracts / f"{name}.osm.bz2")
    check_invariants(town)
    assert len(town.places) >= fewest
    assert {place.category for place in town.places} == CATEGORIES


def test_helsinki_needs_no_download():
    town = load_map("helsinki")
    check_invariants(town)
    assert (town.currency, town.fictional) == ("EUR", False)
    assert "OpenStreetMap" in town.attribution
    assert len(town.places) > 900
    assert town.edges_named("mannerheimintie")


def test_a_generated_town_is_labelled_and_has_a_centre():
    town = load_map("generated")
    check_invariants(town)
    assert (town.currency, town.fictional) == ("EUR", True)
    counts = Counter(place.category for place in town.places)
    assert set(counts) == CATEGORIES
    assert counts["grocery"] >= 12
    assert all(town.edge_names)
    shops = np.median([np.hypot(place.lon, place.lat) for place in town.places])
    assert shops < 0.7 * np.median(np.hypot(town.home_lon, town.home_lat))


@pytest.mark.parametrize(("size", "seed"), [(1, 0), (7, 1), (30, 2), (30, 3), (500, 4)])
def test_a_generated_town_has_the_size_asked_for(size, seed, lost):
    town = load_map(f"generated:{size}:{seed}")
    assert len(town.places) == size
    assert len({place.category for place in town.places}) == min(size, 7)
    assert lost(town, "streets", "not connected") == 0


def test_a_seed_gives_the_same_town_everywhere(cache):
    # A change here changes every run on a generated map: raise `loading.COMPILER` with it.
    assert load_map("generated").digest[:16] == "221dae6aa2f91426"
    assert load_map("generated:120:0").digest == load_map("generated").digest
    assert load_map("generated:120:1").digest != load_map("generated").digest


def test_a_misspelt_name_gets_a_hint():
    with pytest.raises(InputError, match="Did you mean 'pokhara'"):
        load_map("pokara")


@pytest.mark.parametrize(
    ("source", "box", "message"),
    [
        ("helsinky", None, "Did you mean 'helsinki'"),
        ("Krems, Austria", None, "Unknown map.*place:Krems"),
        ("place: ", None, "Unknown map"),
        ("", None, "Unknown map"),
        ("absent.osm", None, r"Cannot open the map absent\.osm"),
        ("./", None, "Cannot open the map"),
        ("generated:0", None, "1 to 100,000 businesses"),
        ("generated:many", None, "generated:BUSINESSES"),
        ("generated", (0, 0, 1, 1), "cannot clip"),
        ("1,2,3", None, "four numbers"),
        ("35.6,139.7,35.7,139.8", None, "swapped"),
        ("helsinki", (25, 60, 24, 61), "is empty"),
        ("helsinki", (24, 60, 25, 60), "is empty"),
        ("helsinki", (24, 60, 25, float("nan")), "not on the Earth"),
        ("pokhara", None, "ECONEVENTS_OFFLINE.*econevents run town --map helsinki --out DIR"),
    ],
)
def test_a_bad_source_is_explained(cache, source, box, message):
    with pytest.raises(InputError, match=message):
        load_map(source, box=box)


def test_a_map_is_compiled_once_whatever_its_file_is_called(village, monkeypatch):
    first = village.load()
    assert village.load() is first
    monkeypatch.delattr(compiling, "compile_map")
    copy = load_map(village.save("copy.osm"))
    assert (copy.name, copy.digest) == ("copy", first.digest)


def test_an_edited_file_is_compiled_again(village):
    before = village.load()
    village.node(10, 10, amenity="pub")
    assert len(village.load().places) == len(before.places) + 1


def test_a_damaged_cache_entry_is_replaced(village, cache):
    digest = village.load().digest
    (entry,) = (cache / "maps").iterdir()
    whole = entry.read_bytes()
    entry.write_bytes(whole[:-20])
    loading._loaded.clear()
    assert village.load().digest == digest
    assert entry.read_bytes() == whole


def test_a_cache_that_cannot_be_written_is_done_without(village, cache):
    cache.write_text("a file, where a folder should be")
    assert len(village.load().places) == 2


@pytest.mark.slow
def test_a_cached_map_loads_without_the_heavy_libraries(cache):
    load_map("helsinki")
    load_map("generated:10")
    program = (
        "import sys\n"
        "from econevents.geography.loading import load_map\n"
        "from econevents.geography.routing import Router\n"
        "Router(load_map('helsinki')), Router(load_map('generated:10'))\n"
        "print(*{'osmnx', 'pyrosm', 'geopandas', 'matplotlib', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == []
