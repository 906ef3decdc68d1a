"""Zones as an input: their files, the attributes that they give, and what can be done by zone."""

import json
import shutil
import zipfile
from pathlib import Path

import geopandas as gpd
import pytest
import shapely

import econevents as ee
from econevents.economy import Resident
from econevents.geography import Located, Streets, load_map
from econevents.geography.zones import ZonesInput, load_zones

SMALL = {"map": "generated:12", "residents": 12, "arrivals_per_hour": 0}


@pytest.fixture(scope="module")
def town():
    return load_map(SMALL["map"])


@pytest.fixture
def wards(town):
    """Ward 3 is the west of the town, ward 10 the east, and ward 4 is far away."""
    west, south, east, north = town.summary()["box"]
    middle, south, north = round(float(town.home_lon.mean()), 5), south - 0.01, north + 0.01
    limits = [(west - 0.01, middle), (middle, east + 0.01), (east + 0.1, east + 0.2)]
    shapes = [shapely.box(a, south, b, north) for a, b in limits]
    columns = {"WARD": [3.0, 10.0, 4.0], "district": "Kaski", "km2": [1.2345, 2.3456, 3.4567]}
    return gpd.GeoDataFrame(columns, geometry=shapes, crs="EPSG:4326")


def saved(frame, name, without=()):
    if not name.endswith(".zip"):
        frame.to_file(name)
        return name
    Path("layer").mkdir()
    frame.to_file("layer/wards.shp")
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in Path("layer").iterdir():
            if path.suffix not in without:
                archive.write(path, f"Wards 2021/{path.stem}{path.suffix.upper()}")
        archive.writestr("__MACOSX/Wards 2021/._wards.shp", "notes")
    shutil.rmtree("layer")
    return name


def zones_in(source, town, column=None, layer=None, crs=None):
    return load_zones(ZonesInput.load(source, {}), town, column, layer, crs)


def homes_by_zone(zones):
    return {name: zones.homes_in(name) for name in ("3", "10")}


@pytest.mark.parametrize("name", ["wards.geojson", "wards.gpkg", "wards.zip"])
@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857"])
def test_every_format_and_coordinate_system_gives_the_same_zones(town, wards, name, crs):
    zones = zones_in(saved(wards.to_crs(crs).iloc[::-1], name), town)
    assert list(zones.shapes) == ["3", "4", "10"]
    is_west = town.home_lon < wards.geometry[0].bounds[2]
    assert zones.homes_in("3") == is_west.nonzero()[0].tolist()
    assert zones.homes_in("10") == (~is_west).nonzero()[0].tolist()


def test_a_file_with_no_coordinate_system_is_in_degrees_or_is_told_its_own(town, wards):
    right = homes_by_zone(zones_in(wards, town))
    assert homes_by_zone(zones_in(saved(wards, "degrees.zip", [".prj"]), town)) == right
    saved(wards.to_crs("EPSG:3857"), "metres.zip", [".prj"])
    with pytest.raises(ee.InputError, match=r"no coordinate system.*cannot be degrees.*zone_crs"):
        zones_in("metres.zip", town)
    with pytest.raises(ee.InputError, match=r"Cannot convert metres\.zip from 'UTM'"):
        zones_in("metres.zip", town, crs="UTM")
    assert homes_by_zone(zones_in("metres.zip", town, crs="EPSG:3857")) == right


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda w: w.assign(name=["a", "b", "c"]), r"zone_column=NAME.*WARD \(3, 10\), name"),
        (lambda w: w.assign(WARD=[3, None, 4]), "WARD is blank for 1 of 3"),
        (lambda w: w[["geometry"]], "Say which column"),
        (lambda w: w.set_geometry(w.translate(1, 1)), "miss the map.*the map spans"),
        (lambda w: w.set_geometry(w.boundary), "holds no polygons"),
        (lambda w: w.set_geometry(w.representative_point()), "holds no polygons"),
        (lambda w: w.iloc[:0], "holds no polygons"),
    ],
)
@pytest.mark.parametrize("name", ["wards.geojson", "wards.gpkg"])
def test_zones_that_cannot_be_used_are_explained(town, wards, change, message, name):
    with pytest.raises(ee.InputError, match=message):
        zones_in(saved(change(wards), name), town)


@pytest.mark.parametrize("name", ["wards.geojson", "wards.gpkg", "wards.zip"])
@pytest.mark.parametrize("data", [b"", b"[1]", b"<html>Sign in</html>", None])
def test_a_damaged_file_is_explained(town, wards, name, data):
    path = Path(saved(wards, name))
    path.write_bytes(path.read_bytes()[:300] if data is None else data)
    with pytest.raises(ee.InputError, match=f"Cannot read {name}|holds no polygons"):
        zones_in(name, town)


def test_swapped_coordinates_are_pointed_out(village):
    swapped = gpd.GeoDataFrame({"ward": [1]}, geometry=[shapely.box(49, 9, 51, 11)])
    with pytest.raises(ee.InputError, match="seem swapped"):
        zones_in(swapped, village.load())


def test_a_shapefile_comes_zipped_and_whole(town, wards):
    with pytest.raises(ee.InputError, match="zipped with all its files"):
        zones_in(saved(wards, "wards.shp"), town)
    with pytest.raises(ee.InputError, match=r"lacks wards\.dbf"):
        zones_in(saved(wards, "wards.zip", [".dbf"]), town)


def test_a_file_is_measured_packed_and_unpacked(town, wards, monkeypatch):
    monkeypatch.setattr(ZonesInput, "most_bytes", 20_000)
    with pytest.raises(ee.InputError, match=r"over the limit of 0\.02 MB"):
        zones_in(saved(wards, "wards.gpkg"), town)
    with pytest.raises(ee.InputError, match=r"unpacks to more than the limit of 0\.02 MB"):
        zones_in(saved(wards.loc[[0] * 200], "wards.zip"), town)


def test_a_layer_is_chosen_and_never_guessed(town, wards):
    wards.to_file("all.gpkg", layer="wards")
    wards.set_geometry(wards.boundary).to_file("all.gpkg", layer="roads")
    assert len(zones_in("all.gpkg", town).shapes) == 3
    wards.dissolve("district").reset_index().to_file("all.gpkg", layer="districts")
    with pytest.raises(ee.InputError, match=r"districts, wards.*zone_layer=NAME"):
        zones_in("all.gpkg", town)
    assert list(zones_in("all.gpkg", town, "district", "districts").shapes) == ["Kaski"]


def test_pieces_of_one_name_are_one_zone_and_the_smallest_zone_wins(town, wards, caplog):
    lon, lat = town.home_lon[0], town.home_lat[0]
    wards.loc[2, "geometry"] = shapely.Point(lon, lat).buffer(1e-5)
    zones = zones_in(wards.assign(WARD=["Town", "town ", "Yard"]), town)
    assert list(zones.shapes) == ["Town", "Yard"]
    assert zones.at([lon, lon + 1e-4, 9], [lat, lat, 0]) == ["Yard", "Town", None]
    assert not caplog.text
    zones_in(wards.iloc[:1], town, "WARD")
    assert "homes lie in no zone" in caplog.text


def test_zones_give_attributes_and_change_no_history(town, wards):
    plain, zoned = (ee.Simulation("town", **SMALL, zones=z).run("9h") for z in (None, wards))
    assert plain.digest == zoned.digest
    agents = zoned.table("agents")
    is_west = agents["lon"] < wards.geometry[0].bounds[2]
    assert agents["zone"].tolist() == is_west.map({True: "3", False: "10"}).tolist()
    assert "zone" not in plain.table("agents")
    assert plain.table("agents")["street"].equals(agents["street"])
    lines = [shapely.transform(line, town._projection.metres) for line in town.edge_lines]
    for row in agents.itertuples():
        distances_m = shapely.distance(shapely.Point(town.project(row.lon, row.lat)), lines)
        named = [m for m, name in zip(distances_m, town.edge_names, strict=True) if name]
        assert distances_m[town.edges_named(row.street)].min() == min(named)
    streets, resident = zoned.world.part(Streets), zoned.world.agents(Resident)[0]
    row = agents.set_index("agent").loc[resident.id]
    assert (streets.zone_of(resident), streets.street_of(resident)) == (row.zone, row.street)


class Well(Located):
    street: str = "as surveyed"


class Wells(ee.Part):
    def build(self, world):
        world.add(Well(node=int(world.part(Streets).town.lon.argmin())))


def test_a_users_own_agents_get_a_zone_and_keep_their_own_columns(wards):
    def well(**params):
        sim = ee.Simulation(ee.Scenario(Streets, Wells), map=SMALL["map"], **params)
        return sim.run("1h").table("agents").iloc[0]

    assert well()["street"] == "as surveyed"
    assert well(zones=wards)[["zone", "own_street"]].tolist() == ["3", "as surveyed"]


def survey(*wards):
    rows = [f"{900 + n},{ward},rural" for n, ward in enumerate(wards)]
    Path("survey.csv").write_text("\n".join(["income,ward,zone", *rows]))
    return "survey.csv"


def test_households_with_only_a_ward_live_in_it(wards):
    sim = ee.Simulation("town", **SMALL, zones=wards, households=survey("3", "3.0", "03", "10"))
    residents = sim.run("1h").table("agents").dropna(subset="ward")
    assert residents["zone"].tolist() == ["3"] * 9 + ["10"] * 3
    assert set(residents["own_zone"]) == {"rural"}
    assert residents["lon"].nunique() > 8


@pytest.mark.parametrize(
    ("ward", "message"), [("7", "Unknown ward.*'7'.*10, 3, 4"), ("4", "'4'.* has no homes")]
)
def test_a_ward_in_which_no_one_can_be_placed_is_explained(wards, ward, message):
    with pytest.raises(ee.InputError, match=message):
        ee.Simulation("town", **SMALL, zones=wards, households=survey("3", ward))


def test_a_zone_is_closed_as_its_polygon_is(wards):
    sim = ee.Simulation("town", **SMALL, zones=wards).run("8h")
    corners = [[round(x, 7), round(y, 7)] for x, y in wards.geometry[0].exterior.coords]
    by_corners = sim.fork(do=f"close_area({corners}, True)").run("10h")
    (fork,) = json.loads((by_corners.path / "run.json").read_text())["lineage"]
    assert fork["interventions"] == [f"close_area(polygon={corners}, cordon=True)@8h"]
    assert by_corners.metrics["people_trapped"] > 0
    for area in ("3", "zone='03'"):
        assert (
            sim.fork(do=f"close_area({area}, cordon=True)").run("10h").digest == by_corners.digest
        )
    for area, message in (("9", "Unknown ward"), ("4", "touches no street"), ("", "needs either")):
        with pytest.raises(ee.InputError, match=message):
            sim.fork(do=f"close_area({area})@9h")
    with pytest.raises(ee.InputError, match="no zones"):
        ee.Simulation("town", **SMALL).fork(do="close_area(Lakeside)")


@pytest.mark.slow
def test_a_folder_replays_and_reports_elsewhere_without_the_originals(cli, wards):
    saved(wards.assign(name=["<b>West</b>", "$East$", "Far"]).to_crs("EPSG:3857"), "wards.zip")
    given = SMALL | {"zones": "wards.zip", "zone_column": "name", "households": survey("$east$")}
    options = [word for name, value in given.items() for word in ("--set", f"{name}={value}")]
    cli("run", "pokhara", *options, "--until", "12h", "--out", "run")
    changes = ("--do", "close_area('<b>West</b>')", "--do", "grant(amount=500, recipients=12)")
    cli("fork", "run", "--at", "8h", *changes, "--out", "fork")
    assert Path("fork/source/inputs/zones.zip").read_bytes() == Path("wards.zip").read_bytes()
    shutil.move("fork", "elsewhere")
    shutil.rmtree("run")
    for name in ("wards.zip", "survey.csv"):
        Path(name).unlink()
    assert cli("verify", "elsewhere", "--replay", "--json")["ok"]
    cli("report", "elsewhere")
    page = Path("elsewhere/report.html").read_text(encoding="utf-8")
    assert "By zone" in page
    assert "<b>West" not in page


def test_an_effect_is_drawn_by_zone(wards):
    sim = ee.Simulation("town", **SMALL, zones=wards)
    effect = ee.effect(sim, do="grant(amount=500, recipients=12)", until="2h", futures=2)
    table = effect.by("zone").loc["real_wealth"]
    assert table["agents"].sum() == 12
    ax = effect.map("real_wealth", by="zone").axes[0]
    labels = dict(text.get_text().split("\n") for text in ax.texts if "\n" in text.get_text())
    assert labels == {f"zone {zone}": f"{value:+.0f}" for zone, value in table["estimate"].items()}
    with pytest.raises(ee.InputError, match="plot_by"):
        effect.map("real_wealth", by="street")


@pytest.mark.slow
def test_a_study_is_reported_by_zone(wards):
    arms = {"none": ee.Arm(), "grant": ee.Arm("grant(amount=500, recipients=12)")}
    study = ee.Study("aid", arms=arms, until="2h", seeds=2, by=["zone"], outcomes=["real_wealth"])
    scenario = ee.load("town").extend(studies=[study], **SMALL, zones=saved(wards, "wards.gpkg"))
    ee.run_study(scenario, "aid", out="study")
    assert "zone=10" in Path("study/effects.csv").read_text()
    assert "By zone" in Path("study/report.html").read_text(encoding="utf-8")
