"""Households of two groups move house if too few of their neighbours are like them.

Schelling's (1971) model, on a grid or, with --map, on real homes. Each month is one round.
"""

from collections import Counter
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np
from scipy.spatial import KDTree

import econevents as ee
from econevents.geography import Map, Streets
from econevents.minds import Chooser, Choosing, Minds


def buildings_of(town: Map) -> tuple[Any, Any]:
    """Each one's position in metres, and its first flat. A building counts as one home."""
    flats = np.column_stack(town.project(town.home_lon, town.home_lat))
    return np.unique(flats, axis=0, return_index=True)


class Household(Chooser):
    """A circle or a square, which lives in one of the town's homes."""

    ROLE = "You live in a town of two groups, circles and squares. Each month you may move house."
    group: str
    home: int
    alike: float = 0  # the share of its neighbours in its own group, as the month began

    def attributes(self) -> dict[str, Any]:
        return super().attributes() | self.world.part(Town).addresses[self.home]


class Town(ee.Part):
    """Fills most homes with households of two groups, and moves the discontented each month.

    The homes are the buildings of a map if the scenario has `Streets` and a `map`. Otherwise they
    are the squares of a grid.
    """

    squares = ee.roles.on_grid(Household, group="group")
    buildings = ee.roles.on_map(Household, group="group")

    grid: int = ee.param(
        20, "Used if there is no map", ge=4, le=500, label="Side of the grid", unit="homes"
    )
    density: float = ee.param(
        0.8, "For each home", gt=0, lt=1, label="Chance of being lived in", unit="share"
    )
    circles: float = ee.param(
        0.5, "The chance of being one", gt=0, lt=1, label="Share of circles", unit="share"
    )
    wanted: float = ee.param(
        0.3, "The least share", live=True, ge=0, le=1, label="Like neighbours wanted", unit="share"
    )

    near: list[list[int]]  # for each home, those around it
    district: list[int]
    occupant: dict[int, Household] = {}

    def town(self) -> Map | None:
        streets = self.world.find_part(Streets)
        return streets.town if streets and streets.map else None

    @ee.derived
    def addresses(self) -> list[dict[str, float]]:
        """Where each home is: its `x` and `y` on the grid, or its `lon` and `lat` on the map."""
        if (town := self.town()) is None:
            return [{"x": x, "y": y} for x in range(self.grid) for y in range(self.grid)]
        _, first = buildings_of(town)
        return [{"lon": float(town.home_lon[i]), "lat": float(town.home_lat[i])} for i in first]

    def build(self, world: ee.World) -> None:
        if (town := self.town()) is None:
            sites = np.array([(home["x"], home["y"]) for home in self.addresses])
            around = KDTree(sites).query_ball_point(sites, 1.5)  # eight, but for the edges
        else:
            sites, _ = buildings_of(town)
            around = np.asarray(KDTree(sites).query(sites, min(9, len(sites)))[1])
        self.near = [[int(n) for n in ns if n != home] for home, ns in enumerate(around)]
        # Sixteen districts, cut at the quartiles from west to east and from south to north.
        column, row = (np.digitize(v, np.quantile(v, [0.25, 0.5, 0.75])) for v in sites.T)
        self.district = (4 * row + column).tolist()
        for home in range(len(sites)):
            group = "circle" if self.random("group").chance(self.circles) else "square"
            if self.random("lived in").chance(self.density):
                self.occupant[home] = world.add(Household(group=group, home=home), name=home)

    def neighbours(self, household: Household) -> list[str]:
        return [self.occupant[n].group for n in self.near[household.home] if n in self.occupant]

    def alike(self, household: Household) -> float:
        groups = self.neighbours(household)
        return groups.count(household.group) / len(groups) if groups else 0

    def pulse(self, world: ee.World) -> None:
        for household in world.agents(Household):
            household.alike = self.alike(household)

    @ee.on(Choosing)
    def rule(self, world: ee.World, news: Choosing) -> None:
        if news.agent.alike < self.wanted:
            self.move(news.agent)

    @ee.observation(Household)
    def street(self, world: ee.World, household: Household) -> dict[str, Any]:
        return {
            "your_group": household.group,
            "share_of_your_neighbours_in_it": round(household.alike, 3),
            "least_share_that_you_would_like": self.wanted,
        }

    @ee.action
    def move(self, household: Household) -> ee.Result | None:
        """Move to an empty home, drawn at random."""
        if not (empty := [home for home in range(len(self.near)) if home not in self.occupant]):
            return ee.refuse("no_empty_home")
        del self.occupant[household.home]
        household.home = household.random("home").pick(empty)
        self.occupant[household.home] = household
        return None

    @ee.metric(unit="share", leads=True, reference="wanted")
    def like_neighbours(self, world: ee.World) -> float | None:
        """The mean share of neighbours in one's own group, among those who have any."""
        shares = [self.alike(each) for each in world.agents(Household) if self.neighbours(each)]
        return fmean(shares) if shares else None

    @ee.metric(unit="share", leads=True)
    def dissimilarity(self, world: ee.World) -> float | None:
        """The share of either group that would have to change district to match the other."""
        a, b = (
            Counter(self.district[h.home] for h in world.agents(Household) if h.group == group)
            for group in ("circle", "square")
        )
        return sum(abs(a[d] / a.total() - b[d] / b.total()) for d in a | b) / 2 if a and b else None


homes = ee.Study(
    "homes",
    "A wish for 30% like neighbours, against none, on the homes of a map.",
    arms={"no wish": ee.Arm(wanted=0), "30%": ee.Arm(wanted=0.3)},
    until="30mo",
    seeds=20,
    params={"map": "helsinki"},
    outcomes=["like_neighbours", "dissimilarity"],
)
grid = replace(homes, name="grid", doc="A wish for 30% against none, on a grid.", params={})

scenario = ee.Scenario(
    Streets,
    Town,
    Minds,
    name="segregation",
    pulse="1mo",
    studies=[homes, grid],
    max_turns=1,
    map=None,
)
