"""Stata, SPSS and Parquet files, and the user's own names for columns."""

from dataclasses import dataclass
from io import BytesIO
from zipfile import ZipFile

import geopandas as gpd
import numpy as np
import pandas as pd
import pyreadstat
import pytest
from shapely import Point

from econevents.engine.errors import InputError
from econevents.tables import Table, datasets


@dataclass
class Home:
    size: int
    income: float | None = None
    ward: str | None = None


LABELS = {
    "size": {9: "nine or more"},
    "ward": {1: "Lakeside", 2: "Baidam"},
    "roof": {1: "tin", 2: "tile"},
    "rooms": {5: "five or more"},
}


def csv(*lines):
    return Table("table.csv", "\n".join(lines).encode())


@pytest.mark.parametrize("suffix", ["dta", "sav"])
def test_labels_name_categories_and_leave_numbers_and_missing_values_are_blank(suffix, tmp_path):
    path, refused = tmp_path / f"survey.{suffix}", "a" if suffix == "dta" else -99
    frame = pd.DataFrame(
        {
            "size": [9, 2, 3],
            "income": [1200.5, refused, None],
            "ward": [1, 2, 3],
            "roof": [1, 2, None],
            "rooms": [5, 1, 2],
        }
    )
    if suffix == "dta":
        missing = {"missing_user_values": {"income": ["a"]}}
        pyreadstat.write_dta(frame, path, variable_value_labels=LABELS, **missing)
    else:
        missing = {"missing_ranges": {"income": [-99]}}
        pyreadstat.write_sav(frame, path, variable_value_labels=LABELS, **missing)
    rows = Table.load(path, {}).read(Home)
    assert [(row.line, row.value, row.extra) for row in rows.accepted] == [
        (1, Home(9, 1200.5, "Lakeside"), {"roof": "tin", "rooms": 5}),
        (2, Home(2, None, "Baidam"), {"roof": "tile", "rooms": 1}),
        (3, Home(3, None, "3"), {"rooms": 2}),
    ]
    assert rows.labelled_numbers == {"size": {"9": "nine or more"}}


@pytest.mark.parametrize(("suffix", "write"), [("dta", "to_stata"), ("parquet", "to_parquet")])
def test_single_precision_and_categories_read_as_they_were_typed(suffix, write, tmp_path):
    frame = pd.DataFrame(
        {
            "size": [1, 2],
            "income": np.array([60.17, np.nan], np.float32),
            "ward": pd.Categorical(["Baidam", None]),
        }
    )
    getattr(frame, write)(path := tmp_path / f"survey.{suffix}")
    assert Table.load(path, {}).rows(Home) == [Home(1, 60.17, "Baidam"), Home(2)]


def test_geoparquet_gives_positions(tmp_path):
    frame = gpd.GeoDataFrame({"size": [1]}, geometry=[Point(24.94, 60.17)], crs="EPSG:4326")
    frame.to_crs("EPSG:3067").to_parquet(path := tmp_path / "survey.parquet")
    (row,) = Table.load(path, {}).read(Home).accepted
    assert row.extra == pytest.approx({"longitude": 24.94, "latitude": 60.17})


@pytest.mark.parametrize("data", [b"", b"size,income\n1,2\n" * 50])
@pytest.mark.parametrize(
    ("suffix", "name"), [("dta", "Stata"), ("sav", "SPSS"), ("parquet", "Par")]
)
def test_a_file_that_is_not_what_its_name_says(suffix, name, data):
    with pytest.raises(InputError, match=f"a.{suffix}: The file is damaged, or is no {name}"):
        Table(f"a.{suffix}", data).read(Home)


def test_a_small_parquet_file_of_many_cells(monkeypatch):
    monkeypatch.setattr(datasets, "MOST_CELLS", 99)
    with pytest.raises(InputError, match="100 cells, over the limit"):
        Table("a.parquet", pd.DataFrame({"size": [1] * 100}).to_parquet()).read(Home)


def test_pivot_tables_are_never_parsed(workbook):
    relation = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/pivotTable"
    data = BytesIO(workbook(homes=[["size"], [3]]).data)
    with ZipFile(data, "a") as book:
        book.writestr("xl/pivotTables/pivotTable1.xml", "<pivotTableDefinition cacheId='x'/>")
        book.writestr(
            "xl/worksheets/_rels/sheet1.xml.rels",
            f'<Relationships><Relationship Id="rId1" Type="{relation}" '
            'Target="../pivotTables/pivotTable1.xml"/></Relationships>',
        )
    assert Table("book.xlsx", data.getvalue()).rows(Home) == [Home(3)]


def test_a_sheet_that_understates_its_bounds_is_read_whole(workbook):
    data, book = BytesIO(), workbook(homes=[["size", "income"], [3, 10], [4, 20]])
    with ZipFile(BytesIO(book.data)) as clean, ZipFile(data, "w") as edited:
        assert b'ref="A1:B3"' in clean.read("xl/worksheets/sheet1.xml")
        for name in clean.namelist():
            edited.writestr(name, clean.read(name).replace(b'ref="A1:B3"', b'ref="A1:A1"'))
    assert Table("book.xlsx", data.getvalue()).rows(Home) == [Home(3, 10), Home(4, 20)]


def test_a_users_name_beats_the_usual_one():
    table = csv("Survey of 2020", "People,income,Pay (NPR),Pay (USD),wardd", "2,1200,100,1,x")
    rows = table.read(Home, {"size": "people", "income": "Pay (NPR)", "ward": None})
    (row,) = rows.accepted
    assert (row.value, row.extra) == (Home(2, 100), {"income": 1200, "pay_(usd)": 1, "wardd": "x"})
    assert rows.columns == {"size": "People", "income": "Pay (NPR)"}
    inline = Table.load([{"people": 2, "pay": 100}], {})
    assert inline.rows(Home, {"size": "people", "income": "pay"}) == [Home(2, 100)]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"income": "hh_inc"}, r"no column 'hh_inc' \(the nearest is 'hh_inc_m'\)"),
        ({"hh_inc_m": "income"}, "column to map, 'hh_inc_m'.*Your own name comes second"),
        ({"income": "hh_inc_m", "size": "hh_inc_m"}, "cannot be both income and size"),
    ],
)
def test_a_mapping_that_does_not_fit(columns, message):
    with pytest.raises(InputError, match=message):
        csv("size,hh_inc_m", "2,100").read(Home, columns)


@pytest.mark.parametrize("title", [[], ["Assets, by household"]])
@pytest.mark.parametrize(("between", "within"), [(",", ";"), (";", ","), ("\t", "|")])
def test_lists_in_cells_do_not_pass_for_the_header(title, between, within):
    lines = ["key people assets", '1 3 "radio"', '2 5 "radio+bicycle+table+phone+stove"']
    table = csv(*title, *(line.replace(" ", between).replace("+", within) for line in lines))
    with pytest.raises(InputError, match="header seems to be 'key', 'people' and 'assets'"):
        table.read(Home)
    assert table.rows(Home, {"size": "people"}) == [Home(3), Home(5)]
