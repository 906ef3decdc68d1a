from importlib.resources import files

import pandas as pd
import pytest

from econevents.economy.town.registers import (
    Household,
    Price,
    read_businesses,
    read_households,
    read_prices,
    rejection_error,
)
from econevents.engine.errors import InputError
from econevents.geography import load_map
from econevents.tables import Table

CATEGORIES = ["lodging", "restaurant", "cafe", "bar", "grocery", "shop", "service"]
HEADER = "name,category,lat,lng,staff,owner,opening hours"
HOUR = 3600


@pytest.fixture(scope="module")
def town():
    return load_map("helsinki")


def csv(*lines):
    return Table("table.csv", "\n".join(lines).encode())


def starter(name):
    return Table.load(files("econevents.authoring") / "starters" / f"{name}.csv", {})


def test_the_templates_make_a_town(town):
    listings, bad_businesses = read_businesses(starter("businesses"), town, CATEGORIES)
    households, bad_households = read_households(starter("households"), town)
    prices, bad_prices = read_prices(starter("prices"))
    assert bad_businesses == bad_households == bad_prices == []
    categories = [listing.place.category for listing in listings]
    assert set(categories) == {price.category for price in prices} == set(CATEGORIES)
    assert categories.count("grocery") >= 2
    assert all(price.meals for price in prices if price.category == "grocery")
    owners = {listing.owner for listing in listings} - {"resident", "outside"}
    assert owners < {household.id for household in households}
    assert len(town.with_places([listing.place for listing in listings]).places) == 14


def test_every_form_of_a_table_gives_the_same_town(town, tmp_path):
    for name, read in {
        "businesses": lambda table: read_businesses(table, town, CATEGORIES),
        "households": lambda table: read_households(table, town),
        "prices": read_prices,
    }.items():
        frame = pd.read_csv(files("econevents.authoring") / "starters" / f"{name}.csv")
        frame.to_excel(tmp_path / "a.xlsx", startrow=2)
        frame.rename(columns=str.upper).to_csv(tmp_path / "a.csv", sep=";", decimal=",")
        for source in (frame, tmp_path / "a.xlsx", tmp_path / "a.csv"):
            assert read(Table.load(source, {})) == read(starter(name))


def test_a_business_has_its_place_hours_and_owner(town):
    table = csv(
        HEADER, "NA,Café,60.170,24.945,2,Resident,Mo 10:00-12:00", "B,gym,60.17,24.94,,7.0,"
    )
    (cafe, gym), _ = read_businesses(table, town, ["cafe", "gym"])
    assert (cafe.place.name, cafe.staff, cafe.owner) == ("NA", 2, "resident")
    assert cafe.place.node == town.snap(24.945, 60.17)[0][0]
    assert cafe.place.hours == ((10 * HOUR, 12 * HOUR),)
    assert (gym.staff, gym.owner, gym.place.hours[0]) == (None, "7", (9 * HOUR, 19 * HOUR))
    own = {"gym": {"hours": "06:00-22:00", "tags": {"leisure": ["fitness_centre"]}}}
    (_, gym), _ = read_businesses(table, town, ["cafe", "gym"], own)
    assert gym.place.hours[0] == (6 * HOUR, 22 * HOUR)


@pytest.mark.parametrize(
    ("word", "category"),
    [
        ("HOTEL", "lodging"),
        ("Guest House", "lodging"),
        ("Supermarket", "grocery"),
        ("Restaurants", "restaurant"),
        ("bakery", "bakery"),
    ],
)
def test_categories_have_synonyms(town, word, category):
    table = csv(HEADER, f"Total,{word},60.17,24.94")
    (listing,), _ = read_businesses(table, town, [*CATEGORIES, "bakery"])
    assert listing.place.category == category


def test_ids_do_not_depend_on_lines_or_meet_mapped_ones(town):
    rows = ["A,cafe,60.17,24.94", "A,cafe,60.1701,24.94", "A,bar,60.17,24.94"]
    forward, backward = (
        [one.place.id for one in read_businesses(csv(HEADER, *order), town, CATEGORIES)[0]]
        for order in (rows, rows[::-1])
    )
    assert forward == backward[::-1]
    assert len(set(forward)) == 3
    assert max(forward) < 2**53
    assert {n % 10 for n in forward}.isdisjoint(place.id % 10 for place in town.places)


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("B,resturant,60.17,24.94", "Did you mean 'restaurant'"),
        ("B,cafe,24.94,60.17", "seem swapped"),
        ("B,cafe,0,0", "are 0, 0"),
        ("B,cafe,60.27,24.94", "is 10.1 km from the nearest street"),
        ("B,cafe,28.21,83.96", r"is 5,6\d\d\.\d km"),
        ("B,cafe,6672000,385000", "latitude 6672000 should be less"),
        ("B,cafe,60.17,24.94,-1", "staff -1 should be"),
        ("B,cafe,60.17,24.94,,,mornings", "opening_hours 'mornings' cannot be read"),
        ("B,cafe,60.17,24.94,,,off", "never open"),
        ("a,Cafe,60.1700,24.94", "duplicate, with the name, category and position of line 2"),
    ],
)
def test_a_bad_business_is_rejected_with_its_reason(town, row, reason):
    table = csv(HEADER, "A,cafe,60.17,24.94", row)
    listings, rejected = read_businesses(table, town, CATEGORIES)
    assert [listing.place.name for listing in listings] == ["A"]
    with pytest.raises(InputError, match=f"skip_bad_rows=true.\n  line 3: .*{reason}"):
        raise rejection_error(table, rejected)


def test_households_have_defaults_homes_and_wards(town):
    home = town.home_lon.tolist().index(town.home_lon[4000])
    table = csv(
        "id,size,Monthly income,Sampling Weight,lat,lon,ward,caste",
        f'007,4,"1,20,000",2.5,{town.home_lat[home]},{town.home_lon[home]},3.0,A',
        ",,900,,,,३,",
    )
    assert read_households(table, town) == (
        [
            Household("007", 4, 120_000, None, 2.5, home, "3", {"caste": "A", "ward": "3"}),
            Household(None, 1, 900, None, 1, None, "3", {"ward": "3"}),
        ],
        [],
    )


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("B,2,24.94,60.17", "seem swapped"),
        ("B,2,60.17,", "only one of latitude and longitude"),
        ("B,2.5,,", "whole number"),
        ("A,2,,", "duplicate, with the id of line 2"),
        ("Total,2,,", "totals"),
        ("Source: a survey", "none of size, income, wealth"),
    ],
)
def test_a_bad_household_is_rejected_with_its_reason(town, row, reason):
    households, (rejected,) = read_households(csv("id,size,lat,lon", "A,2,,", row), town)
    assert (len(households), rejected.line) == (1, 3)
    assert reason in rejected.reason


def test_households_need_a_size_an_income_or_wealth(town, workbook):
    with pytest.raises(InputError, match="no column 'size', 'income' or 'wealth'"):
        read_households(csv("id,ward", "A,1"), town)
    table = workbook(shops=[["name", "lat", "lon"], ["A", 1, 2]], homes=[["size"], [3]])
    assert [household.size for household in read_households(table, town)[0]] == [3]


def test_prices_take_new_categories_but_no_slips_or_duplicates():
    prices, rejected = read_prices(
        csv(
            "category;item;price;cost;meals",
            "Supermarket;rice;2,5;1,75;2",
            "Boat Hire;an hour;1.200;;",
            "grocery;Rice;3;;",
            "resturant;soup;9;;",
            "bar;water;0;;",
        )
    )
    assert prices == [
        Price("grocery", "rice", 2.5, 1.75, 2),
        Price("boat_hire", "an hour", 1200, None, None),
    ]
    for row, reason in zip(rejected, ["duplicate", "'restaurant'?", "greater than 0"], strict=True):
        assert reason in row.reason
