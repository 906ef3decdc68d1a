"""The report's section on the user's tables. It is found by an entry point."""

from econevents.analysis.sources import Source
from econevents.reports.blocks import Section, Table
from econevents.reports.timelines import rows_of
from econevents.runs.reading import Run


def data_section(run: Run) -> Section | None:
    notes = rows_of(lambda: Source(run).played("notes", subject=str, note=str).dropna())
    if notes.empty or not run.roles.tables_for("notes"):
        return None
    rows = notes[["subject", "note"]].to_numpy().tolist()
    table = Table("", ["About", "Note"], rows, text_columns=2)
    return Section("Your data", "What was read from your tables, and what was assumed.", [table])
