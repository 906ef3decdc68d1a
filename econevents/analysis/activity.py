"""What a run's agents did. The work is imported on use, since every run imports this package."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Literal

from econevents.analysis.origins import OWN_POSTS

if TYPE_CHECKING:
    import pandas as pd

    from econevents.analysis.sources import HasTables
    from econevents.engine.times import Time


class Activity:
    """Trade, travel and social life in a simulation, or in the run folder at a path.

    Each method returns a DataFrame, with money in the main unit. `every` is the length of a period,
    and `time` is the second at which one starts. The run's end may cut the last one short.
    """

    def __init__(self, run: HasTables | str | PathLike[str]) -> None:
        from econevents.analysis.sources import Source

        self._source = Source(run)

    def sales(self, every: Time = "1d") -> pd.DataFrame:
        """`quantity` and `revenue` by `time`, `business` (the seller) and `item`, with zeros."""
        from econevents.analysis.trade import sales

        return sales(self._source, every)

    def prices(self) -> pd.DataFrame:
        """Each `price` set, by `time`, `business` and `item`, and `relative` to the first one."""
        from econevents.analysis.trade import prices

        return prices(self._source)

    def social_accounts(self) -> pd.DataFrame:
        """The social accounting matrix of the whole run, in which each column pays each row."""
        from econevents.analysis.matrix import social_accounts

        return social_accounts(self._source)

    def distance(self, every: Time = "1d") -> pd.DataFrame:
        """`trips`, `distance_m` and `fare` by `time`, `agent` and `mode`, where there were any."""
        from econevents.analysis.travel import distance

        return distance(self._source, every)

    def followers(self, every: Time = "1d") -> pd.DataFrame:
        """Each `agent`'s `followers` and `following` at each `time`, and at the run's end."""
        from econevents.analysis.ties import followers

        return followers(self._source, every)

    def stress(self, every: Time = "1d") -> pd.DataFrame:
        """By `time` and `score`: the number of `agents`, and their `mean`, `p10` and `p90`."""
        from econevents.analysis.stress import stress

        return stress(self._source, every)

    def posts(
        self, *, origins: Sequence[str] = OWN_POSTS, most: int = 6, seed: int = 0
    ) -> pd.DataFrame:
        """The rows of `posts`, with a language model's `topic` and `sentiment` read from `text`."""
        from econevents.analysis.posts import posts

        return posts(self._source, origins, most, seed)

    def sentiment(self, every: Time = "1d", *, origins: Sequence[str] = OWN_POSTS) -> pd.DataFrame:
        """By `time`: the `posts`, their mean `sentiment` (-1 to 1) and its `spread`.

        A language model's posts are scored from their text by VADER, which reads English only.
        """
        from econevents.analysis.posts import sentiment

        return sentiment(self._source, every, origins)

    def topics(
        self,
        every: Time = "1d",
        *,
        origins: Sequence[str] = OWN_POSTS,
        most: int = 6,
        seed: int = 0,
    ) -> pd.DataFrame:
        """By `time` and `topic`: the `posts`, their `share`, `sentiment` and `spread`.

        A language model's posts are sorted by their text into at `most` so many topics.
        """
        from econevents.analysis.posts import topics

        return topics(self._source, every, origins, most, seed)

    def baskets(self, clusters: int | None = None, *, seed: int = 0) -> pd.DataFrame:
        """What each buyer bought each day: a column an item, by `time`, `buyer` and `cluster`.

        By default the number of clusters is the one that `basket_stability` chooses.
        """
        from econevents.analysis.baskets import baskets

        return baskets(self._source, clusters, seed)

    def basket_stability(self, *, seed: int = 0) -> pd.DataFrame:
        """For each number of `clusters`: its `stability`, the `sd` of that, and if it is `chosen`.

        Stability is the mean adjusted Rand index between the clusters and those of resamples.
        """
        from econevents.analysis.baskets import basket_stability

        return basket_stability(self._source, seed)

    def burstiness(self, of: Literal["posts", "purchases", "trips"] = "posts") -> pd.DataFrame:
        """Each `agent`'s `events`, `mean_gap_s` and `burstiness`: -1 if regular, 0 if random."""
        from econevents.analysis.bursts import burstiness

        return burstiness(self._source, of)
