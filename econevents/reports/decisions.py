"""The report's section on a language model's decisions: what failed, and what came of it."""

import pandas as pd

from econevents.reports.blocks import Section, Table
from econevents.reports.words import MISSING, cost
from econevents.runs.reading import Run


def decisions_section(run: Run) -> Section | None:
    if (calls := run.played("decisions")).empty:
        return None
    if run.info.caveats:
        return _imitated(calls)
    usage = run.info.llm
    lead = (
        f"{len(calls):,} replies were used, of which {calls['problem'].notna().sum():,} were "
        f"invalid. This run bought {usage.calls:,} calls, for {cost(usage.cost_usd)}, and "
        f"inherited {usage.inherited_calls:,}."
    )
    if usage.dropped:
        lead += f" The model took no {' and no '.join(usage.dropped)}, whatever the parameters say."
    if (failed := run.info.metrics.get("failed_decisions")) is not None:
        lead += f" After repairs, {failed:.1%} of decisions failed."
    columns = ["Action", "Tries", "Succeeded", "Repeated after a refusal", "After a success"]
    note = (
        "The last two columns give how often an agent's next choice was the same action. Agents "
        "turn away from an action that fails if the first is the lower."
    )
    rows = [
        [str(name), f"{int(tries):,}", *(MISSING if pd.isna(x) else f"{x:.0%}" for x in shares)]
        for name, tries, *shares in action_table(calls).itertuples()
    ]
    return Section("The model's decisions", lead, [Table("", columns, rows, note)])


def _imitated(plans: pd.DataFrame) -> Section:
    outside = plans["problem"].value_counts()
    lead = f"It made {len(plans):,} plans, {outside.sum():,} of them outside what it had seen."
    rows = [
        [str(text).partition(": ")[2], f"{count:,}"] for text, count in outside.head(10).items()
    ]
    note = "The option --refine of distil asks the model about such situations."
    return Section(
        "The stand-in's plans", lead, [Table("", ["Unfamiliar", "Plans"], rows, note)] * bool(rows)
    )


def action_table(calls: pd.DataFrame) -> pd.DataFrame:
    chosen = calls[calls["action"].notna() & (calls["action"] != "reflect")]
    action, ok = chosen["action"], chosen["refusal"].isna()
    following = action.groupby(chosen["agent"]).shift(-1)
    repeated = (following == action).astype(float).where(following.notna())
    table = pd.DataFrame(
        {
            "tries": ok.groupby(action).size(),
            "succeeded": ok.groupby(action).mean(),
            "after_refusal": repeated.where(~ok).groupby(action).mean(),
            "after_success": repeated.where(ok).groupby(action).mean(),
        }
    )
    return table.sort_values("tries", ascending=False, kind="stable")
