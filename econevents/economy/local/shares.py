"""From a social accounting matrix to the town's shares of costs and spending, and multipliers.

In a matrix, columns pay rows. Commodities, factors and enterprises only pass money on, so they
are solved out, which changes no multiplier. Adding activities up into sectors changes it a little.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from econevents.economy.local.account_codes import RETAILERS
from econevents.economy.local.sectors import INDEX, SECTORS, Floats, product, ratio, shares_of
from econevents.engine.errors import InputError

SKILLS = ("low", "middle", "high")
_PRODUCTS = (*RETAILERS, "product")
_ACTIVITIES = (*SECTORS, "hospitality")
_EXPORTERS = ("farm", "workshop", "wholesaler", "transport", "office")
# IFPRI's letters are for no schooling, and primary, secondary and tertiary.
_LEVELS = ("n", "p", "s", "t", *SKILLS)
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Shares:
    """Rows are sectors, or skills. Groups of households are in order, from the poorest."""

    groups: list[str]

    # For each unit that a sector sells. What is left buys imports.
    inputs: Floats
    """A column for each buyer."""
    sales_tax: Floats
    wages: Floats
    """A column for each group, and a last one for workers who live elsewhere."""
    profits: Floats
    """The same for owners."""
    profit_tax: Floats
    retained: Floats

    # For each unit of a group's income.
    income_tax: Floats
    pensions: Floats
    remittances: Floats
    # For each unit of it that is left after tax. The rest is spent outside.
    spending: Floats
    saving: Floats

    # For each unit of all households' income.
    group_income: Floats
    public: Floats
    investment: Floats

    exports: Floats
    """They add up to 1."""
    equipment: Floats
    """What a unit of investment buys from each sector."""
    skills: Floats
    """Each skill's share of a group's wages."""
    unaggregated_multiplier: float

    @cached_property
    def wage_share(self) -> Floats:
        return np.asarray(self.wages.sum(1))

    @cached_property
    def value_added(self) -> Floats:
        return np.asarray(self.wage_share + self.profits.sum(1) + self.profit_tax + self.retained)

    @cached_property
    def imports(self) -> Floats:
        return np.asarray(1 - self.inputs.sum(0) - self.sales_tax - self.value_added).clip(min=0)

    def multiplier(self, local: Floats, income: Floats) -> float:
        """Value added for each unit that the poorest group is given, free of tax.

        `local` is each sector's local share, and `income` what each group gets of its sales.
        """
        spent = local[:, None] * self.spending
        rounds = local[:, None] * self.inputs + product(spent * (1 - self.income_tax), income.T)
        sales = np.linalg.solve(np.eye(len(SECTORS)) - rounds, spent[:, 0])
        return float((self.value_added * sales).sum())


class Aggregation:
    """`cells` are amounts, and `hospitality` divides that activity among the sectors."""

    def __init__(
        self, codes: Sequence[str], meanings: Sequence[str], cells: Floats, hospitality: Floats
    ) -> None:
        self.codes, self.meanings, self.cells = codes, np.array(meanings), cells
        self.columns = shares_of(cells)
        self._check()
        self.groups = self._ranked("households")
        self.sectors = np.array([self._are(sector) for sector in SECTORS], dtype=float)
        self.sectors += np.outer(hospitality, self._are("hospitality"))
        # A tax on a commodity is in its sellers' prices, so they receive it and then pay it.
        self.gross = self.columns.copy()
        self.gross[np.ix_(self._are("government"), self._are(*_PRODUCTS))] = 0
        self.gross = shares_of(self.gross)

    def _are(self, *meanings: str) -> Mask:
        return np.isin(self.meanings, meanings)

    def _ranked(self, meaning: str) -> list[int]:
        """From the lowest: by their codes, if each ends in a number or a skill, or else as given.

        IFPRI's quintiles are the nation's, so rural and urban ones take turns.
        """
        accounts: list[int] = np.flatnonzero(self._are(meaning)).tolist()
        ranks = {}
        for account in accounts:
            code = self.codes[account].casefold()
            if not (end := re.search(r"\d{1,9}$|\b(n|p|s|t|low|middle|high)$", code)):
                return accounts
            ranks[account] = (_LEVELS.index(end[1]) if end[1] else int(end[0]), code)
        return sorted(accounts, key=ranks.__getitem__)

    def _check(self) -> None:
        for name, accounts in {
            "activities": self._are(*_ACTIVITIES),
            "labour or capital": self._are("labour", "capital"),
            "households": self._are("households"),
        }.items():
            if not self.cells[:, accounts].any():
                raise InputError(f"It has no accounts for {name}. Name them in account_codes.")
        earned = self.cells[np.ix_(self._are("labour", "capital"), self._are(*_ACTIVITIES))]
        if not earned.any():
            raise InputError(
                "No activity pays labour or capital, so its rows and columns seem swapped. "
                "Transpose it: each column must pay, and each row receive."
            )

    def _passed_on(self, payments: Floats, columns: Floats, *meanings: str) -> Floats:
        """Where the payments to such accounts end up, if those pay on by these `columns`."""
        through = self._are(*meanings)
        within = columns[np.ix_(through, through)]
        paid = np.linalg.solve(np.eye(len(within)) - within, payments[through])
        return product(columns[:, through] * ~through[:, None], paid)

    def _to(self, payments: Floats, *meanings: str) -> Floats:
        total: Floats = payments[self._are(*meanings)].sum(0)
        return total

    def shares(self) -> Shares:
        bought = self.cells + self._passed_on(self.cells, self.gross, *_PRODUCTS)
        wages, profits = (
            self._passed_on(self.cells, self.columns, each) for each in ("labour", "capital")
        )
        received = self.cells + wages + profits
        purchases = product(self.sectors, bought)
        costs, retail = self._costs(bought, wages, profits)

        groups, count = self.groups, len(SECTORS)
        income = self.cells[:, groups].clip(min=0).sum(0)
        tax = self._to(self.cells, "government")[groups].clip(min=0)
        spending = (purchases[:, groups] + retail).clip(min=0)
        invested = self._to(purchases.T, "saving").clip(min=0)
        exports = self._to(purchases.T, "outside").clip(min=0) * np.isin(SECTORS, _EXPORTERS)
        inputs, sales_tax, paid, owned, (profit_tax, retained, _) = np.split(
            costs, np.cumsum([count, 1, len(groups) + 1, len(groups) + 1])
        )
        investment = max(self.cells[:, self._are("saving")].clip(min=0).sum(), invested.sum())
        return Shares(
            groups=[self.codes[group] for group in groups],
            inputs=inputs,
            sales_tax=sales_tax[0],
            wages=paid.T,
            profits=owned.T,
            profit_tax=profit_tax,
            retained=retained,
            income_tax=ratio(tax, income),
            pensions=ratio(self._to(received[groups].T, "government"), income).clip(min=0),
            remittances=ratio(self._to(received[groups].T, "outside"), income).clip(min=0),
            spending=ratio(spending, income - tax),
            saving=ratio(self._to(self.cells, "saving")[groups].clip(min=0), income - tax),
            group_income=shares_of(income),
            public=self._to(purchases.T, "government").clip(min=0) / income.sum(),
            investment=invested / income.sum(),
            exports=shares_of(exports if exports.any() else np.isin(SECTORS, _EXPORTERS) * 1.0),
            equipment=ratio(invested, np.array(investment)),
            skills=self._skills(),
            unaggregated_multiplier=self._multiplier(),
        )

    def _costs(self, bought: Floats, wages: Floats, profits: Floats) -> tuple[Floats, Floats]:
        """Each sector's column of shares, and how retailers change what each group buys."""
        net = self.cells + self._passed_on(self.cells, self.columns, *_PRODUCTS)
        on_products = (bought - net)[:, ~self._are(*_PRODUCTS)].sum(1)
        rows = [
            *product(self.sectors, bought),
            on_products + self._to(self.cells, "government"),
            *wages[self.groups],
            wages.sum(0) - wages[self.groups].sum(0),
            *(profits + self.cells)[self.groups],
            self._to(profits, "outside"),
            self._to(profits, "government"),
            self._to(profits + self.cells, "saving"),
            self._to(bought, "outside"),
        ]
        costs = product(np.array(rows), self.sectors.T).clip(min=0)
        average = shares_of(costs.sum(1))
        trade = INDEX["wholesaler"]
        margin = shares_of(costs[:, trade]) if costs[:, trade].any() else average
        retail = np.zeros((len(SECTORS), len(self.groups)))
        for meaning, retailer in RETAILERS.items():
            baskets = self.cells[self._are(meaning)][:, self.groups]
            sources = product(self.gross[:, self._are(meaning)], baskets)
            sources += self._passed_on(sources, self.gross, *_PRODUCTS)
            makers = product(self.sectors, sources)
            retail -= makers
            retail[INDEX[retailer]] += baskets.sum(0)
            # A retailer buys the goods from their makers, and does the trading itself.
            column = costs[:, INDEX[retailer]]
            column += makers[trade].sum() * margin
            column[: len(SECTORS)] += makers.sum(1) * (np.arange(len(SECTORS)) != trade)
            column[-1] += self._to(sources, "outside").sum()
        costs[:, ~costs.any(0)] = average[:, None]
        return shares_of(costs.clip(min=0)), retail

    def _skills(self) -> Floats:
        labour = self._ranked("labour")
        skills = np.zeros((len(SKILLS), len(self.groups)))
        for place, account in enumerate(labour):
            level = len(SKILLS) * (2 * place + 1) // (2 * len(labour))
            skills[level] += self.cells[self.groups, account].clip(min=0)
        skills[len(SKILLS) // 2, ~skills.any(0)] = 1
        return shares_of(skills)

    def _multiplier(self) -> float:
        inside = ~self._are("government", "saving", "outside")
        first = self.columns[:, self.groups[0]]
        given = first / (1 - first[self._are("government")].sum())
        rounds = self.columns[np.ix_(inside, inside)]
        totals = np.zeros(len(inside))
        totals[inside] = np.linalg.solve(np.eye(len(rounds)) - rounds, given[inside])
        paid = self._to(self.columns, "labour", "capital") * totals
        return float(paid[self._are(*_ACTIVITIES)].sum())
