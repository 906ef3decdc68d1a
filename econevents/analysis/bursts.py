"""Whether an agent's events come like clockwork, at random, or in bursts."""

import pandas as pd

from econevents.analysis.origins import OWN_POSTS
from econevents.analysis.posts import posts_from
from econevents.analysis.sources import Source
from econevents.analysis.trade import purchases
from econevents.analysis.travel import journeys
from econevents.engine.errors import unknown

FEWEST_EVENTS = 5


def burstiness(source: Source, of: str) -> pd.DataFrame:
    events = _events(source, of)[["time", "agent"]].dropna().drop_duplicates()
    events = events.sort_values("time", kind="stable")
    gaps = events.groupby("agent")["time"].diff().groupby(events["agent"])
    count = gaps.count().where(gaps.size() >= FEWEST_EVENTS)
    variation = gaps.std(ddof=0) / gaps.mean()
    # The usual (r - 1) / (r + 1) cannot reach 1 with few gaps. This form can, and tends to it.
    above, below = (count + 1) ** 0.5, (count - 1) ** 0.5
    columns = {
        "events": gaps.size(),
        "mean_gap_s": gaps.mean(),
        "burstiness": (above * variation - below) / ((above - 2) * variation + below),
    }
    return pd.DataFrame(columns).reset_index()


def _events(source: Source, of: str) -> pd.DataFrame:
    if of == "posts":
        return posts_from(source, OWN_POSTS).rename(columns={"author": "agent"})
    if of == "purchases":
        return purchases(source).rename(columns={"buyer": "agent"})
    if of == "trips":
        return journeys(source)
    raise unknown("kind of event", str(of), ["posts", "purchases", "trips"])
