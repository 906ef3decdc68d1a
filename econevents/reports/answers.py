"""A study's leading effects, in sentences."""

from collections.abc import Iterator

import pandas as pd

from econevents.analysis.assumptions import driver_table
from econevents.analysis.outcomes import WHOLE
from econevents.reports import words
from econevents.reports.assumptions import driver_text
from econevents.reports.words import number
from econevents.runs.studies import StudyFolder

_MOST_LEADING = 8


def leading(folder: StudyFolder, effects: pd.DataFrame) -> list[str]:
    """The metrics to show first: all if they are few, or else those that the scenario says lead."""
    names = [str(name) for name in effects["metric"].unique()]
    if len(names) <= _MOST_LEADING:
        return names
    declared = folder.run(folder.used()[0], folder.plan.control).info.metric_definitions
    leads = [name for name in names if name in declared and declared[name].leads]
    whole = effects[~effects["metric"].str.contains("[", regex=False) & (effects["estimate"] != 0)]
    return leads or [str(name) for name in whole["metric"].unique()[:_MOST_LEADING]]


def answers(folder: StudyFolder, effects: pd.DataFrame) -> Iterator[str]:
    """`effects` are the contrasts at the end."""
    if not (used := folder.used()):
        return
    plan, info = folder.plan, folder.run(used[0], folder.plan.control).info
    rows = effects[(effects["group"] == WHOLE) & effects["metric"].isin(leading(folder, effects))]
    strongest = driver_table(folder).groupby(["contrast", "metric"]).head(1) if plan.draws else None
    for contrast, own in rows.dropna(subset="estimate").groupby("contrast", sort=False):
        with words.dated(info.start_date):
            yield f"{contrast}, {words.moment(plan.until)}, with 95% intervals:"
        for _, row in own.iterrows():
            metric = info.metric_definitions.get(row["metric"].partition("[")[0])
            unit = info.roles.outcomes.get(row["metric"], "")
            unit = words.metric_unit(metric, info) if metric else words.unit_text(unit, info)
            figures = row[["estimate", "low", "high"]].astype(float)
            places = words.decimals(figures)
            text = f"{number(row['estimate'], places, signed=True)} {unit}".strip()
            spans = [words.between(row["low"], row["high"], places) or row["note"]]
            if strongest is not None and row["range_low"] < row["range_high"]:
                spans[0] = f"luck: {spans[0]}"
                spans.append(
                    f"assumptions: {words.between(row['range_low'], row['range_high'], places)}"
                )
                spans += [f"same sign in {row['same_sign']:.0%}"] * bool(row["same_sign"] < 1)
                key = (strongest["contrast"] == contrast) & (strongest["metric"] == row["metric"])
                drivers = strongest.loc[key, ["parameter", "share", "flips_at"]].to_numpy()
                spans += [f"driven by {driver_text(*each)}" for each in drivers]
            yield f"  {words.heading(row['metric'])}: {text} [{'; '.join(spans)}]"
