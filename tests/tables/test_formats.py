import json
from dataclasses import dataclass
from datetime import datetime

import geopandas as gpd
import pandas as pd
import pytest
from shapely import Point, box

from econevents.engine.errors import InputError
from econevents.tables import Table


@dataclass
class Bank:
    name: str
    capital: float
    town: str | None = None


@dataclass
class Site:
    name: str
    longitude: float
    latitude: float


HEADER = ["name", "capital", "town"]


def test_a_workbook_is_read_as_it_is_seen(workbook):
    def edit(book):
        book["banks"].merge_cells("C4:C5")
        book["banks"]["D4"].number_format = "000"
        book["old"].sheet_state = "hidden"

    rows = [[12, 1.234, "Lakeside", 7, datetime(2024, 5, 1)], ["B", "1 234,5", None, "#N/A"]]
    banks = [["Banks"], [], [*HEADER, "code", "opened"], *rows]
    table = workbook(edit, notes=[["Read me"]], old=[HEADER, ["Z", 1]], banks=banks)
    assert [(row.line, row.value, row.extra) for row in table.read(Bank).accepted] == [
        (4, Bank("12", 1.234, "Lakeside"), {"code": "007", "opened": "2024-05-01"}),
        (5, Bank("B", 1234.5, "Lakeside"), {}),
    ]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (["A", 1, "=A2"], "C2 is a formula whose result was not saved"),
        (["A", "#DIV/0!"], "B2 holds the error"),
        (["A", datetime(2025, 5, 1)], "capital is the date or time 2025-05-01"),
        (["A", 1, datetime(2025, 5, 1)], "town is the date"),
        (["A", True], "not a number"),
        (["A", 1, None, "check"], "'check' has no header"),
    ],
)
def test_cells_that_excel_has_spoilt_are_rejected(workbook, row, reason):
    with pytest.raises(InputError, match=f"row 2: .*{reason}"):
        workbook(banks=[HEADER, row]).rows(Bank)


def test_no_sheet_is_chosen_by_guessing(workbook):
    with pytest.raises(InputError, match="sheets 'old' and 'new'"):
        workbook(old=[HEADER, ["A", 1]], new=[HEADER, ["A", 2]]).read(Bank)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.xlsx", b"name,capital", "no Excel workbook"),
        ("a.geojson", b"{", "not valid JSON"),
        ("a.geojson", b"[1]", "no GeoJSON FeatureCollection"),
        ("a.geojson", b'{"features": []}', "is empty"),
    ],
)
def test_a_file_that_is_not_what_its_name_says(name, data, message):
    with pytest.raises(InputError, match=message):
        Table(name, data).read(Bank)


def test_a_data_frame_reads_back_from_its_bytes_without_loss():
    frame = pd.DataFrame(
        {
            "capital": [1.234, "2,5", 0.1 + 0.2],
            "town": pd.Categorical(["X", None, "Y"]),
            "floors": pd.array([2, None, 3], dtype="Int64"),
            "opened": pd.to_datetime(["2024-05-01", None, None]),
        },
        index=pd.Index(["A", "NA", "C"], name="name"),
    )
    table = Table.load(frame, {})
    assert table == Table.load(frame.copy(), {})
    rows = Table(table.name, table.data).read(Bank).accepted
    assert [(row.line, row.value, row.extra) for row in rows] == [
        (1, Bank("A", 1.234, "X"), {"floors": 2, "opened": "2024-05-01"}),
        (2, Bank("NA", 2.5), {}),
        (3, Bank("C", 0.1 + 0.2, "Y"), {"floors": 3}),
    ]


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3067"])
@pytest.mark.parametrize("saved", [False, True])
def test_shapes_become_longitude_and_latitude(crs, saved):
    shapes = [Point(24.94, 60.17), box(24.9499, 60.1599, 24.9501, 60.1601), None]
    frame = gpd.GeoDataFrame({"name": [*"ABC"]}, geometry=shapes, crs="EPSG:4326").to_crs(crs)
    table = Table("a.geojson", frame.to_json().encode()) if saved else Table.load(frame, {})
    rows = table.read(Site)
    found = [(round(row.value.longitude, 4), round(row.value.latitude, 4)) for row in rows.accepted]
    assert found == [(24.94, 60.17), (24.95, 60.16)]
    assert f"{'feature' if saved else 'row'} 3: long" in str(table.error(rows.rejected))


def test_a_broken_feature_is_rejected_alone():
    features = [
        {
            "properties": {"name": "A", "Latitude": None},
            "geometry": {"type": "Point", "coordinates": position},
        }
        for position in ([1, 2], ["x", 2], [float("nan"), 2])
    ]
    rows = Table("a.geojson", json.dumps({"features": features}).encode()).read(Site)
    assert [row.value for row in rows.accepted] == [Site("A", 1, 2)]
    assert [row.line for row in rows.rejected] == [2, 3]
