"""A survey's wards are checked against the zones as it is read, whichever rows are drawn."""

from pathlib import Path

import geopandas as gpd
import pytest
import shapely

import econevents as ee
from econevents.economy.town.own_data import OwnData
from econevents.geography import load_map

SMALL = {"map": "generated:30", "residents": 4, "households": "survey.csv"}


@pytest.fixture(autouse=True)
def _files(_in_an_empty_folder):
    town = load_map(SMALL["map"])
    shapes = [shapely.box(*town.summary()["box"]).buffer(0.01), shapely.box(0, 0, 1, 1)]
    frame = gpd.GeoDataFrame({"ward": ["Centre", "Lake"]}, geometry=shapes, crs="EPSG:4326")
    frame.to_file("wards.geojson")
    # Only the first two rows weigh enough to be drawn. The second has a position, which decides.
    Path("survey.csv").write_text(
        "id,income,weight,ward,lat,lon\n"
        "a,900,1000,centre,,\n"
        f"b,900,1000,Moor,{town.home_lat[0]},{town.home_lon[0]}\n"
        "c,900,0.0001,Hill,,\n"
        "d,900,0.0001,Lake,,\n"
        "e,900,0.0001,HILL,,\n"
    )


def test_a_ward_that_can_house_no_one_is_named_once_with_its_lines():
    with pytest.raises(ee.InputError, match=r"survey\.csv: 3 rows cannot be used") as caught:
        ee.Simulation("town", **SMALL, zones="wards.geojson").run("1h")
    heading, unknown, empty = str(caught.value).splitlines()
    assert "skip_bad_rows=true" in heading
    assert "2 rows (line 4, line 6)" in unknown
    assert unknown.casefold().count("hill") == 1
    assert "line 5: The zone 'Lake' of wards.geojson has no homes" in empty


def test_such_rows_can_be_skipped_and_the_run_replays(cli):
    options = {"zones": "wards.geojson", "skip_bad_rows": True, "out": "run"}
    sim = ee.Simulation("town", **SMALL, **options).run("1h")
    assert sim.table("rejected_rows")["line"].tolist() == [4, 5, 6]
    assert sim.table("data_notes")["note"].str.contains("within each household's ward").any()
    assert [row.id for row in sim.world.part(OwnData).survey] == ["a", "b"]
    Path("wards.geojson").unlink()
    assert cli("verify", "run", "--replay", "--json")["ok"]


def test_without_zones_any_ward_will_do():
    sim = ee.Simulation("town", **SMALL).run("1h")
    assert set(sim.table("agents")["ward"].dropna()) == {"centre", "Moor"}
