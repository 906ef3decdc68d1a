"""What a table of estimates cannot say, in the words of the terminal, the notebook and the page."""

from collections.abc import Iterator

import pandas as pd

from econevents.analysis.estimates import EXACT, TIED
from econevents.analysis.groups import COUNTS
from econevents.analysis.outcomes import WHOLE
from econevents.reports.units import quantity
from econevents.runs.reading import RunInfo

TIES = (
    "Tied: every replication gave the same value. That may be chance, so there is no interval, "
    "and p is the sign test's."
)
UNPAIRED = "Where n is smaller, some replications had no value in one of the arms, or in any."
ATTRITION = (
    "Only agents with a value in every arm of a contrast are compared, so the effect says nothing "
    "of the unmatched. Counts are means over replications."
)
BY_STAND_IN = ", by a stand-in"
HEADINGS = [
    *("Compared", "Unmatched"),
    *("Exits, control", "Exits, treated", "Entries, control", "Entries, treated"),
]


def notes(table: pd.DataFrame) -> list[str]:
    """A sentence for each caveat that applies to these estimates."""
    applies = {TIES: (table["note"] == TIED).any(), UNPAIRED: table["n"].nunique() > 1}
    return [text for text, does in applies.items() if does]


def apart_from_zeros(table: pd.DataFrame, info: RunInfo) -> tuple[pd.DataFrame, list[str]]:
    """The rows worth a line, and sentences that name those of all agents that never differed."""
    is_zero = (table["estimate"] == 0) & (table["group"] == WHOLE) & ~(table["unmatched"] > 0)
    is_zero &= table["n"] == table["n"].max()
    kinds = {"Exactly zero": EXACT, "Tied at zero": TIED}
    names = {k: table["metric"][is_zero & (table["note"] == note)] for k, note in kinds.items()}
    said = [
        f"{kind}: {', '.join(quantity(name, info).title for name in each)}."
        for kind, each in names.items()
        if len(each)
    ]
    return table[~(is_zero & table["note"].isin(kinds.values()))], said


def with_attrition(table: pd.DataFrame) -> pd.DataFrame:
    """The rows in which any agent exited, entered or went unmatched."""
    return table[(table[COUNTS[1:]].astype(float) > 0).any(axis=1)]


def count(mean: float) -> str:
    return "-" if pd.isna(mean) else f"{mean:,.2f}".rstrip("0").rstrip(".")


def attrition_lines(table: pd.DataFrame) -> Iterator[str]:
    """A line for each row with attrition, named by its index, and what that means."""
    rows = with_attrition(table)
    for name, row in rows[COUNTS].iterrows():
        compared, unmatched, *moves = map(count, row)
        label = ", ".join(map(str, name)) if isinstance(name, tuple) else name
        yield (
            f"Attrition in {label}: {compared} compared, {unmatched} unmatched. Exits: {moves[0]} "
            f"in control, {moves[1]} in treated. Entries: {moves[2]} and {moves[3]}."
        )
    if len(rows):
        yield ATTRITION
