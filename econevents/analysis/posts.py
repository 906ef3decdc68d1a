"""The sentiment and topics of posts over time."""

from collections.abc import Sequence

import pandas as pd

from econevents.analysis.origins import ORIGINS
from econevents.analysis.sources import Source, by_period, require_whole
from econevents.analysis.texts import OTHER, sentiments_of, topics_of
from econevents.engine.errors import unknown
from econevents.engine.times import Time


def posts_from(source: Source, origins: Sequence[str]) -> pd.DataFrame:
    rows = source.played(
        "posts",
        time=int,
        post=str,
        author=str,
        topic=str,
        sentiment=float,
        text=str,
        about=str,
        origin=str,
    )
    origins = [origins] if isinstance(origins, str) else origins
    known = {*ORIGINS, *rows["origin"].dropna().unique()}
    for origin in origins:
        if origin not in known:
            raise unknown("origin", str(origin), known)
    return rows[rows["origin"].isin(origins)].reset_index(drop=True)


def _scored(source: Source, origins: Sequence[str]) -> pd.DataFrame:
    """A model's account of its own post is not taken on trust: its text is read instead."""
    rows = posts_from(source, origins)
    if (written := rows["origin"] == "model").any():
        rows.loc[written, "sentiment"] = sentiments_of(rows["text"][written].fillna(""))
    return rows


def _summary(rows: pd.DataFrame, grid: pd.Index) -> pd.DataFrame:
    groups = rows.groupby(list(grid.names))["sentiment"]
    columns = {"posts": groups.size(), "sentiment": groups.mean(), "spread": groups.std()}
    table = pd.DataFrame(columns).reindex(grid)
    return table.assign(posts=table["posts"].fillna(0).astype(int)).reset_index()


def sentiment(source: Source, every: Time, origins: Sequence[str]) -> pd.DataFrame:
    rows = by_period(_scored(source, origins), every)
    return _summary(rows, pd.Index(source.periods(rows["time"], every), name="time"))


def posts(source: Source, origins: Sequence[str], most: int, seed: int) -> pd.DataFrame:
    require_whole("most", most, 1)
    require_whole("seed", seed, 0)
    rows = _scored(source, origins)
    rows["topic"] = rows["topic"].astype(object).where(rows["topic"].notna(), OTHER)
    if (written := rows["origin"] == "model").any():
        rows.loc[written, "topic"] = topics_of(rows["text"][written].fillna(""), most, seed)
    return rows


def topics(
    source: Source, every: Time, origins: Sequence[str], most: int, seed: int
) -> pd.DataFrame:
    rows = by_period(posts(source, origins, most, seed), every)
    names = sorted(rows["topic"].unique())
    times = source.periods(rows["time"], every, len(names))
    table = _summary(rows, pd.MultiIndex.from_product([times, names], names=["time", "topic"]))
    table.insert(3, "share", table["posts"] / table.groupby("time")["posts"].transform("sum"))
    return table
