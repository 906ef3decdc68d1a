"""The report's section on queues. It is found by an entry point, and reads the folder as data."""

from econevents.analysis.sources import Source
from econevents.reports.arms import names_of
from econevents.reports.blocks import Section, Table
from econevents.reports.timelines import rows_of
from econevents.reports.words import number, percent
from econevents.runs.reading import Run

_LISTED = 5


def queues_section(run: Run) -> Section | None:
    waits = rows_of(lambda: Source(run).table("waits", business=str, wait_s=float, left=bool))
    if waits.empty:
        return None
    shops = waits.groupby("business", as_index=False).agg(
        waits=("left", "size"), wait_s=("wait_s", "mean"), left=("left", "sum")
    )
    shown, names = shops.nlargest(_LISTED, "waits"), names_of(run)
    rows = [
        [names.get(shop, shop), f"{size:,}", number(wait_s / 60, 1), percent(left, size)]
        for shop, size, wait_s, left in shown.itertuples(index=False)
    ]
    note = f"The {len(shown)} busiest of {len(shops):,}." if len(shown) < len(shops) else ""
    table = Table("", ["Shop", "Waits", "Mean wait, minutes", "Gave up"], rows, note)
    return Section("Queues", "Where customers found others waiting.", [table])
