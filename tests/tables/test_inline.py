import re
from dataclasses import dataclass

import pytest

from econevents.economy.town.registers import HouseholdRow
from econevents.engine.errors import InputError
from econevents.tables import Table


@dataclass
class Bank:
    name: str
    capital: float = 0


def inline(*rows):
    return Table._load_as("households", rows, {})


def contents(table, model):
    return [(row.value, row.extra) for row in table.read(model).accepted]


def test_rows_read_as_the_equal_csv_does():
    table = inline(
        {"size": 2, "Income": 10.5, "tenure": "tenant", "code": "007"},
        {"income": "20", "size": None, "ward": 3, "health": True},
    )
    text = b"size,income,tenure,code,ward,health\n2,10.5,tenant,007,,\n,20,,,3,true"
    assert len(contents(table, HouseholdRow)) == 2
    assert contents(table, HouseholdRow) == contents(Table("a.csv", text), HouseholdRow)


def test_the_stored_copy_is_a_table_too():
    table = Table.load([{"name": "A", "capital": 1.234}, {"name": "B"}], {})
    copy = Table(f"copy{table.suffix}", table.data)
    assert table.rows(Bank) == copy.rows(Bank) == [Bank("A", 1.234), Bank("B")]


def test_a_like_key_beside_the_column_is_an_attribute():
    table = inline({"income": 1, "income2": 2}, {"size": 1, "income2": 3})
    assert [extra for _, extra in contents(table, HouseholdRow)] == [{"income2": 2}, {"income2": 3}]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"size": 0}, "households[1].size 0 should be greater than or equal to 1"),
        ({"size": True}, "households[1].size True is not a number"),
        ({"size": 1, "incme": 5}, "households[1].incme=5 looks like 'income'"),
        ({"size": 1, "wieght": 5}, "households[1].wieght=5 looks like 'weight'"),
        ({"members": 3, "income": 1}, "households[1].members=3 looks like 'size'"),
        ({"size": 1, "Size": 2}, "households[1].Size is given twice"),
        ({"income": [1, 2]}, "households[1].income=[1, 2] cannot be used"),
        ({"income": "1,234"}, "In households[1], income '1,234' could be"),
        ({}, "households[1]: It has none of size"),
        ("size", "households[1] is 'size'"),
    ],
)
def test_errors_name_the_key(row, message):
    with pytest.raises(InputError, match=re.escape(message)):
        inline({"size": 1, "income": 1}, row).rows(HouseholdRow)


def test_a_key_that_no_row_has():
    with pytest.raises(InputError, match=re.escape("rows[0].name is blank")):
        Table.load([{"capital": 1}], {}).rows(Bank)
