import subprocess
import sys
from dataclasses import dataclass, field
from datetime import date
from typing import Annotated

import pytest
from pydantic import AliasChoices, BaseModel, Field

from econevents.engine.errors import InputError, ScenarioError
from econevents.tables import Table


class Bank(BaseModel):
    name: str
    capital: float = Field(validation_alias=AliasChoices("capital", "equity"))
    interest_rate: Annotated[float, Field(le=100)] | None = None


def csv(text):
    return Table("banks.csv", text.encode())


def capitals(*cells, delimiter="\t", rate=""):
    rows = [("name", "capital", "interest_rate"), *(("A", f'"{cell}"', rate) for cell in cells)]
    return [bank.capital for bank in csv("\n".join(map(delimiter.join, rows))).rows(Bank)]


SAVED = {
    "clean": "name,capital,interest_rate\nNA,1234.5,2.5\nफेवा बैंक,120000,\n",
    "european": "name;capital;interest_rate\r\nNA;1.234,5;2,5\r\nफेवा बैंक;120.000;\r\n",
    "mark and sep": "\ufeffsep=;\nname;capital;interest_rate\nNA;1 234,5;2,5\nफेवा बैंक;120 000;-",
    "tabs": "name\tcapital\tinterest_rate\rNA\t1'234.5\t2.5\rफेवा बैंक\t120'000\tn/a\r",
    "titles": "Banks, by capital\nName\n\n,name,,capital,interest_rate,\n,NA,,1234.5,2.5,\n"
    ",,,,,\n,फेवा बैंक,,120000,NA,\n\n",
    "headers": " NAME , Equity (EUR),Interest Rate\n NA , 1234.5 ,2.5\nफेवा\u00a0बैंक,1.2e5,NaN",
    "lakhs": 'name,capital,InterestRate\nNA,"१,२३४.५",२.५\nफेवा बैंक,"रु 1,20,000"\n',
    "ends in commas": "name,capital,interest_rate\nNA,1234.5,2.5,\nफेवा बैंक,120000,,\n",
    "full width": "name,capital,interest_rate\nNA,1234\uff0e\uff15,2.5\nफेवा बैंक,120000,\n",
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_table_reads_the_same_however_it_is_saved(text):
    assert csv(text).rows(Bank) == [
        Bank(name="NA", capital=1234.5, interest_rate=2.5),
        Bank(name="फेवा बैंक", capital=120_000),
    ]


def test_a_column_settles_its_numbers_before_the_file_does():
    assert capitals("1,234", "12,5", rate="2.5") == [1.234, 12.5]
    assert capitals("1,234", "1,234,567", rate="2,5") == [1234, 1_234_567]
    assert capitals("1,234", rate="2.5") == [1234]
    assert capitals("1,234", rate="2,5") == [1.234]
    assert capitals("0.125", "1234.567", "\u22125") == [0.125, 1234.567, -5]


def test_a_limit_settles_a_number():
    assert csv("name,capital,interest_rate\nA,5,2.125").rows(Bank)[0].interest_rate == 2.125


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["950", "1,234"], {}),
        (["950", "1.234"], {"delimiter": ","}),
        (["950", "1.234"], {"delimiter": ";", "rate": "2.5"}),
        (["1,5", "1.234", "2.5"], {}),
    ],
)
def test_an_ambiguous_number_stops_with_its_line_and_the_fix(cells, options):
    with pytest.raises(InputError, match=r"line 3, capital '1.234' could be 1234 or 1\.234.*2340"):
        capitals(*cells, **options)


@pytest.mark.parametrize("cell", ["1,23,4", "12 34", "1.2.3", "5%", "inf", "1e999", "5k", "NA"])
def test_what_is_nearly_a_number_is_rejected(cell):
    with pytest.raises(InputError, match=r"line 2: capital .* is not a number"):
        capitals(cell)


def test_one_column_keeps_its_decimal_commas():
    @dataclass
    class Pay:
        pay: float

    assert csv("pay\n12,5\n7").rows(Pay) == [Pay(12.5), Pay(7)]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("Total,30,", "row of totals"),
        ("Ward 3 total,30,", "row of totals"),
        ("Name,Capital,interest rate", "repeats the header"),
        ("C,1,234,5", "4 cells, and the header 3"),
        ("C,1,234,", "4 cells, and the header 3"),
        ("Source: a survey", "capital is blank"),
        ("C,5,101", "interest_rate 101 should be less than or equal to 100"),
        ('"C,5,\nD,6,\n', "quote is not closed"),
    ],
)
def test_a_stray_row_is_rejected_with_its_line_in_the_editor(row, reason):
    rows = csv(f'sep=,\nname,capital,interest_rate\n"A\nB",10,\n\nTotal Bank,20,\n{row}').read(Bank)
    assert [(one.line, one.value.name) for one in rows.accepted] == [(3, "A B"), (6, "Total Bank")]
    (rejected,) = rows.rejected
    assert rejected.line == 7
    assert reason in rejected.reason


def test_totals_are_caught_without_a_label():
    rows = csv("name,capital,interest_rate\nA,10,1\nB,20,2\nC,35,4\nEveryone,65,7").read(Bank)
    assert [(row.line, "totals" in row.reason) for row in rows.rejected] == [(5, True)]
    assert capitals("1", "2", "3") == [1, 2, 3]


def test_a_row_above_the_header_is_not_taken_for_a_title():
    rows = csv("A,10,1\nname,capital,interest_rate\nB,20,2").read(Bank)
    assert [(row.line, "above the header" in row.reason) for row in rows.rejected] == [(1, True)]


def test_other_columns_are_numbers_only_where_all_plainly_are():
    table = csv(
        "name,capital,Branch Code,floors,share,listed,phone,kind,unsure,equity\n"
        "A,1,007,2,0.5,TRUE,+35812,state,1.234,9\n"
        "B,1,12,NA,2,false,,State,,\n"
    )
    first, second = (row.extra for row in table.read(Bank).accepted)
    assert first == {
        "branch_code": "007",
        "floors": 2,
        "share": 0.5,
        "listed": True,
        "phone": "+35812",
        "kind": "state",
        "unsure": "1.234",
        "equity": 9,
    }
    assert second == {"branch_code": "12", "share": 2.0, "listed": False, "kind": "state"}
    assert list(map(type, second.values())) == [str, float, bool, str]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,captial\nA,1", r"no column 'capital' \(the nearest is 'captial'\)"),
        ("name,capital\n\n", "no rows below the header"),
        ("", "is empty"),
        ("name,capital,Capital\nA,1,2", "2 columns are called 'capital'"),
        ("name,capital,intrest rate\nA,1,2", "'intrest rate' looks like 'interest_rate'"),
        ("name,capital,interest rate (daily)\nA,1,2", "looks like 'interest_rate'"),
        ("name,capital\nA,€5\nB,$6", "line 3, capital '.6' has another currency"),
    ],
)
def test_a_fault_of_the_whole_file_names_its_cause(text, message):
    with pytest.raises(InputError, match=f"^banks.csv: .*{message}"):
        csv(text).read(Bank)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_told_how_to_save(encoding):
    with pytest.raises(InputError, match="CSV UTF-8"):
        Table("banks.csv", "name,capital\nCafé,1".encode(encoding)).read(Bank)


def test_rows_lists_twenty_faults_and_counts_the_rest():
    with pytest.raises(InputError, match="25 rows cannot be used") as caught:
        capitals(*[f"x{n}" for n in range(25)])
    *_, last, rest = str(caught.value).splitlines()
    assert last.startswith("  line 21: capital 'x19'")
    assert rest == "  and 5 more."


def test_a_fault_that_many_rows_share_hides_no_other():
    with pytest.raises(InputError, match="26 rows cannot be used") as caught:
        capitals(*["x"] * 25, "y")
    _, shared, other = str(caught.value).splitlines()
    assert shared.startswith("  25 rows (line 2, line 3, line 4, line 5, line 6, …): capital 'x'")
    assert other.startswith("  line 27: capital 'y'")


def test_a_dataclass_describes_a_row():
    @dataclass
    class Loan:
        code: str
        months: int
        rate: float | None
        due: date | None = None
        secured: bool = field(default=False)

    table = csv("code,months,rate,due,secured\n007,12.0,,2025-03-01,yes\n8,6,2,,")
    assert table.rows(Loan) == [Loan("007", 12, None, date(2025, 3, 1), True), Loan("8", 6, 2)]
    with pytest.raises(InputError, match=r"months 1\.5 should be a whole number"):
        csv("code,months,rate\nA,1.5,").rows(Loan)
    with pytest.raises(ScenarioError, match="dataclass or a pydantic model"):
        table.rows(dict)


def test_loading_keeps_the_bytes_and_refuses_other_kinds_of_file(tmp_path):
    for name in ("banks.CSV", "banks.ods"):
        (tmp_path / name).write_bytes(b"name;capital\r\nA;1")
    assert Table.load(tmp_path / "banks.CSV", {}) == Table("banks.CSV", b"name;capital\r\nA;1")
    with pytest.raises(InputError, match=r"banks\.ods.*Save it as"):
        Table.load(str(tmp_path / "banks.ods"), {})
    with pytest.raises(InputError, match="this is a list"):
        Table.load([1], {})


def test_importing_loads_no_table_library():
    code = "import sys, econevents.economy.town.registers; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"pandas", "geopandas", "openpyxl"}.isdisjoint(loaded)
