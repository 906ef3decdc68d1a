"""The report's section on posts, followers, stress and the rhythm of what agents do."""

from functools import partial

import pandas as pd

from econevents.analysis import Activity
from econevents.analysis.bursts import FEWEST_EVENTS
from econevents.analysis.sources import Source
from econevents.analysis.texts import MOST_FITTED
from econevents.reports.blocks import Card, Cards, Cell, Section, Table
from econevents.reports.timelines import Timeline, rows_of
from econevents.reports.words import count, heading, number
from econevents.runs.reading import Run

_LISTED = 10
_SCORES_PER_CARD = 6
_LEFT_OUT = {"promotion": "promotion", "rumour": "rumour", "seeded": "seeded post"}


def social_section(run: Run, activity: Activity) -> Section | None:
    timeline = Timeline(run)
    topics = rows_of(lambda: activity.topics(timeline.every))
    cards, tables = list[Card](), list[Table]()
    if len(topics):
        cards += _posts(timeline, topics, activity.sentiment(timeline.every))
        tables.append(_topics(topics))
    if len(ties := rows_of(lambda: activity.followers(timeline.every))):
        cards.append(_followers(timeline, ties))
    if len(stress := rows_of(lambda: activity.stress(timeline.every))):
        cards += _stress(timeline, stress)
    if not cards:
        return None
    return Section("Social life", _lead(run), [Cards(cards), *tables, *_bursts(activity)])


def _lead(run: Run) -> str:
    if (posts := rows_of(lambda: Source(run).played("posts", origin=str))).empty:
        return ""
    origins = posts["origin"].value_counts()
    written = int(origins.get("model", 0))
    lead = f"Agents wrote {count(int(origins.get('rule', 0)) + written, 'post')} in this run."
    if others := [count(int(origins[o]), noun) for o, noun in _LEFT_OUT.items() if o in origins]:
        lead += f" Left out, as no sign of their attention: {', '.join(others)}."
    if written:
        lead += (
            f" For the {written:,} that a language model wrote, sentiment (by VADER, which reads "
            "English only) and topics (by NMF) come from the text."
        )
    if written > MOST_FITTED:
        lead += f" The topics were fitted to a sample of {MOST_FITTED:,}."
    return lead


def _posts(timeline: Timeline, topics: pd.DataFrame, moods: pd.DataFrame) -> list[Card]:
    lines = timeline.totals(topics, "topic", "posts")
    total = topics["topic"].nunique()
    caption = f"The {lines.shape[1]} commonest of {total:,}." if total > lines.shape[1] else ""
    mean, spread = (moods.set_index("time")[column] for column in ("sentiment", "spread"))
    return [
        timeline.steps("Topics", lines, f"posts {timeline.per}", caption),
        timeline.steps(
            "Sentiment of posts",
            mean.to_frame(""),
            "\N{MINUS SIGN}1 to 1",
            "The mean. The band is one standard deviation of the posts on either side.",
            [(mean - spread).clip(lower=-1), (mean + spread).clip(upper=1)],
        ),
    ]


def _topics(topics: pd.DataFrame) -> Table:
    weighted = topics.assign(total=topics["posts"] * topics["sentiment"])
    sums = weighted.groupby("topic", as_index=False)[["posts", "total"]].sum()
    shown = sums.nlargest(_LISTED, "posts")
    top = shown["posts"].max()
    rows: list[list[Cell | str]] = [
        [topic, number(total / posts, 2, signed=True), Cell(f"{posts:,}", bar=posts / top)]
        for topic, posts, total in shown.itertuples(index=False)
    ]
    note = f"The {len(shown)} commonest of {len(sums):,}." if len(shown) < len(sums) else ""
    return Table("What was posted about", ["Topic", "Mean sentiment", "Posts"], rows, note)


def _followers(timeline: Timeline, ties: pd.DataFrame) -> Card:
    counts = ties.groupby("time")["followers"]
    lines = pd.DataFrame(
        {"most": counts.max(), "90th percentile": counts.quantile(0.9), "median": counts.median()}
    )
    caption = f"Among the {count(ties['agent'].nunique(), 'agent')} that ever had a tie."
    return timeline.levels("Followers", lines, "per agent", caption)


def _stress(timeline: Timeline, stress: pd.DataFrame) -> list[Card]:
    means = stress.pivot(index="time", columns="score", values="mean")
    means = means.reindex(timeline.edges[:-1]).ffill()  # readings can be rarer than periods
    return [
        timeline.steps(
            "Stress", means.iloc[:, at : at + _SCORES_PER_CARD], "0 to 100", "The mean over agents."
        )
        for at in range(0, means.shape[1], _SCORES_PER_CARD)
    ]


def _bursts(activity: Activity) -> list[Table]:
    rows = []
    for kind in ("posts", "purchases", "trips"):
        agents = rows_of(partial(activity.burstiness, kind))
        if len(agents) and len(values := agents["burstiness"].dropna()):
            quantiles = [number(float(values.quantile(q)), 2) for q in (0.1, 0.5, 0.9)]
            rows.append([heading(kind), f"{len(values):,}", *quantiles])
    note = (
        "From the gaps between one agent's events: \N{MINUS SIGN}1 is like clockwork, 0 is random, "
        f"and 1 is a single burst. Agents with fewer than {FEWEST_EVENTS} events are left out."
    )
    columns = ["Events", "Agents", "10th percentile", "Median", "90th percentile"]
    return [Table("Burstiness", columns, rows, note)] if rows else []
