"""Who follows whom, counted over time."""

import numpy as np
import pandas as pd

from econevents.analysis.sources import Source
from econevents.engine.times import Time


def followers(source: Source, every: Time) -> pd.DataFrame:
    rows = source.played("follows", time=int, follower=str, followed=str, following=bool).dropna()
    agents = pd.Index(sorted({*rows["follower"], *rows["followed"]}))
    end = max(source.end, int(rows["time"].max()) if len(rows) else 0)
    times = np.unique([*source.periods(rows["time"], every, len(agents)), end])
    # A row that repeats a tie's state changes nothing.
    state = rows["following"].astype(int)
    change = state - state.groupby([rows["follower"], rows["followed"]]).shift(fill_value=0)
    table = pd.MultiIndex.from_product([times, agents], names=["time", "agent"]).to_frame(False)
    for name, side in (("followers", "followed"), ("following", "follower")):
        counts = np.zeros((len(times), len(agents)), dtype=np.int64)
        cells = times.searchsorted(rows["time"]), agents.get_indexer(pd.Index(rows[side]))
        np.add.at(counts, cells, change.to_numpy())
        table[name] = counts.cumsum(axis=0).ravel()
    return table
