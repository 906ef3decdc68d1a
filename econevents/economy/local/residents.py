"""Who lives in the town, and what each household spends its money on."""

import math
from statistics import NormalDist
from typing import Literal

import numpy as np

from econevents.economy.local.agents import Household
from econevents.economy.local.businesses import spread_of
from econevents.economy.local.sectors import (
    INDEX,
    MONTH_DAYS,
    WEEK_DAYS,
    Floats,
    Positive,
    assumed,
    by_sector,
    ratio,
)
from econevents.economy.local.shares import SKILLS
from econevents.economy.local.structure import Structure
from econevents.economy.town import registers
from econevents.economy.town.own_data import OwnData
from econevents.economy.town.prices import LARGEST, SHIFT_HOURS, PriceList
from econevents.engine import roles
from econevents.engine.declarations import derived
from econevents.engine.errors import InputError, unknown
from econevents.engine.luck import Keys, keys_of
from econevents.engine.needs import needs
from econevents.engine.state import Part
from econevents.engine.world import World
from econevents.geography import Streets

_TENURES = {
    **dict.fromkeys(("tenant", "rent", "rents", "rented", "renter", "renting"), "tenant"),
    **dict.fromkeys(("owner", "own", "owns", "owned"), "owner"),
}
_SKILLS = {skill: skill for skill in SKILLS} | {"medium": "middle"}
_UNSURVEYED = registers.Household(None, 0, None, None, 1.0, None, None, {})


class Residents(Part):
    """Draws the households, from a survey or from stated distributions.

    A survey can have the further columns `skill` (low, middle or high) and `tenure` (owner or
    tenant). Households are ranked by income for each head, and cut into the matrix's groups so that
    each group has its share of all income.
    """

    needs = needs(Streets, OwnData, PriceList, Structure)

    savers = roles.wealth(Household, "wealth")

    median_income: float | None = assumed(
        None,
        "A household's, in a month. By default `household_hours` at the usual wage",
        "money",
        None,
        gt=0,
        le=LARGEST,
    )
    household_hours: float = assumed(
        55, "What the median household works in a week", "hours", (35, 80), gt=0, le=500
    )
    full_time_hours: float = assumed(
        40, "The most that one person usually works in a week", "hours", (35, 50), gt=0, le=168
    )
    income_gini: float = assumed(
        0.35, "Of households' incomes, which are lognormal", "ratio", (0.25, 0.5), ge=0, le=0.9
    )
    household_size: float = assumed(3.5, "The mean", "count", (1.8, 5.5), ge=1, le=30)
    savings_months: float = assumed(
        3, "The median household's cash, in months of income", "months", (0.5, 6), ge=0, le=600
    )
    savings_spread: float = assumed(
        1, "The standard deviation of the logarithm of that", "ratio", (0.5, 1.5), ge=0, le=3
    )
    savings_gradient: float = assumed(
        0.5, "The elasticity of those months to income", "ratio", (0, 1), ge=0, le=3
    )
    credit_months: float = assumed(
        1, "What a household can borrow, in months of income", "months", (0.25, 3), ge=0, le=600
    )
    tenants: float = assumed(0.4, "Households that rent", "share", (0.1, 0.7), ge=0, le=1)
    highest_rent: float = assumed(
        0.5, "The most of its spending that a tenant puts to rent", "share", (0.3, 0.6), ge=0, le=1
    )
    skill_pay: dict[Literal["low", "middle", "high"], Positive] = assumed(
        {"low": 0.7, "middle": 1, "high": 1.8}, "Pay relative to the usual wage", "ratio", (0.5, 3)
    )
    neighbourhood_m: float = assumed(
        300, "The side of the squares that are neighbourhoods", "m", (100, 1000), ge=1
    )

    opening_median: float = 0.0
    """The median income at the start, a month."""

    @derived
    def households(self) -> list[Household]:
        """By row."""
        return list(self.world.agents(Household))

    @derived
    def keys(self) -> Keys:
        return keys_of(self.households)

    @derived
    def hourly_wage(self) -> float:
        """The usual one, at the start."""
        return self.world.part(PriceList).shift_pay / SHIFT_HOURS

    @derived
    def premiums(self) -> dict[str, float]:
        """`skill_pay`, for every skill."""
        return dict(zip(SKILLS, by_sector(self, "skill_pay", SKILLS).tolist(), strict=True))

    @derived
    def baskets(self) -> Floats:
        """For each household, the share of its consumption that it buys from each sector in town.

        A group's tenants pay all of its rent.
        """
        structure, housing = self.world.part(Structure), INDEX["housing"]
        shares = structure.shares
        groups = np.array([each.group_rank - 1 for each in self.households])
        income = np.array([each.usual_income for each in self.households])
        rents = np.array([each.tenure == "tenant" for each in self.households])
        usual = ratio(shares.spending, 1 - shares.saving).T[groups]
        renting = ratio(np.bincount(groups, income * rents), np.bincount(groups, income))[groups]
        rent = rents * np.minimum(ratio(usual[:, housing], renting), self.highest_rent)
        baskets = usual * ratio(1 - rent, 1 - usual[:, housing])[:, None]
        baskets[:, housing] = rent
        return np.asarray(baskets * structure.local)

    @property
    def _median(self) -> float:
        if self.median_income:
            return self.world.money(self.median_income) / MONTH_DAYS
        return self.hourly_wage * self.household_hours / WEEK_DAYS

    @property
    def _sigma(self) -> float:
        return math.sqrt(2) * NormalDist().inv_cdf((1 + self.income_gini) / 2)

    def mean_income(self, survey: list[registers.Household]) -> float:
        """A household's, a day."""
        if stated := [(row.income, row.weight) for row in survey if row.income is not None]:
            incomes, weights = zip(*stated, strict=True)
            if not any(incomes):
                raise InputError(
                    "Every income in the survey is 0. Fill them in, or leave it blank."
                )
            return float(np.average(incomes, weights=weights)) * self.world.minor_units / MONTH_DAYS
        return self._median * math.exp(self._sigma**2 / 2)

    def populate(self, world: World, count: int, survey: list[registers.Household]) -> None:
        rows, luck = self._sampled(survey, count), self.random("households")
        spread = [spread_of((rank + 0.5) / count, self._sigma) for rank in range(count)]
        drawn = np.array(luck.sample(range(count), count))
        unit = self.mean_income(survey) * count / sum(spread)
        incomes = [
            unit * spread[rank]
            if row.income is None
            else row.income * world.minor_units / MONTH_DAYS
            for row, rank in zip(rows, drawn, strict=True)
        ]
        sizes = [row.size or 1 + luck.poisson(self.household_size - 1) for row in rows]
        self.opening_median = float(np.median(incomes)) * MONTH_DAYS
        if not self.opening_median:
            raise InputError(
                "Most incomes in the survey are 0. Count remittances, pensions and own produce "
                "as income, or leave blank what is not known."
            )
        order = np.argsort(np.divide(incomes, sizes), kind="stable")
        ranked = np.array(incomes)[order]
        cuts = world.part(Structure).shares.group_income.cumsum()[:-1] * ranked.sum()
        groups = cuts.searchsorted(ranked.cumsum() - ranked / 2).tolist()
        offset = luck.uniform()
        for place, (index, group) in enumerate(zip(order.tolist(), groups, strict=True)):
            # Every so many rent, so that each group has its share of tenants.
            rents = (offset + place * self.tenants) % 1 < self.tenants
            self._add(world, place, rows[index], incomes[index], sizes[index], group, rents)

    def _sampled(self, survey: list[registers.Household], count: int) -> list[registers.Household]:
        """At even steps through the survey's weights, from the lowest income to the highest."""
        if not survey:
            return [_UNSURVEYED] * count
        rows = sorted(survey, key=lambda row: row.income or 0)
        ends = np.cumsum([row.weight for row in rows])
        steps = (np.arange(count) + self.random("survey").uniform()) * ends[-1] / count
        return [rows[index] for index in ends[:-1].searchsorted(steps)]

    def _add(
        self,
        world: World,
        place: int,
        row: registers.Household,
        income: float,
        size: int,
        group: int,
        rents: bool,
    ) -> None:
        streets, shares = world.part(Streets), world.part(Structure).shares
        town, luck, month = streets.town, self.random("household"), income * MONTH_DAYS
        home = luck.integer(0, len(town.home_nodes) - 1)
        home = streets._home_in(row.ward, luck, home) if row.home is None else row.home
        node, lon, lat = int(town.home_nodes[home]), town.home_lon[home], town.home_lat[home]
        months = luck.lognormal(self.savings_months, self.savings_spread)
        months *= (month / self.opening_median) ** self.savings_gradient
        wealth = round(months * month) if row.wealth is None else world.money(row.wealth)
        debt = max(0, -wealth)
        skill = luck.pick(SKILLS, shares.skills[:, group] / [*self.premiums.values()])
        east, north = (int(metres // self.neighbourhood_m) for metres in town.project(lon, lat))
        wallet = world.open_account(
            wealth + debt,
            sector=shares.groups[group],
            credit=debt + round(self.credit_months * month),
        )
        household = Household(
            wallet=wallet,
            node=node,
            home=node,
            size=size,
            row=place,
            group=shares.groups[group],
            group_rank=group + 1,
            skill=_stated(row, "skill", _SKILLS) or skill,
            tenure=_stated(row, "tenure", _TENURES) or ("tenant" if rents else "owner"),
            lon=float(lon),
            lat=float(lat),
            neighbourhood=f"{east:+d}{north:+d}",
            extra=dict(row.extra),
            usual_income=income,
            recent_income=income,
            opening_debt=debt,
        )
        world.add(household)


def _stated(row: registers.Household, column: str, words: dict[str, str]) -> str | None:
    if (value := row.extra.get(column)) is None:
        return None
    if (word := str(value).casefold()) not in words:
        raise InputError(
            f"In the survey: {unknown(column, str(value), sorted({*words.values()}))} To keep "
            "the column only as an attribute, rename it."
        )
    return words[word]
