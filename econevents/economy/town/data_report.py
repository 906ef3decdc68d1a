"""The report's section on the user's tables. It is found by an entry point."""

from econevents.reports.blocks import Section, Table
from econevents.runs.reading import Run, joined


def data_section(run: Run) -> Section | None:
    # Notes about agents say nothing of the data.
    tables = {n: t for n, t in run.roles.tables_for("notes").items() if not t.agent_columns()}
    notes = joined([run.table(name).rename(columns=t.names) for name, t in tables.items()])
    if not (rows := notes.reindex(columns=["subject", "note"]).dropna().to_numpy().tolist()):
        return None
    table = Table("", ["About", "Note"], rows, text_columns=2)
    return Section("Your data", "What was read from your tables, and what was assumed.", [table])
