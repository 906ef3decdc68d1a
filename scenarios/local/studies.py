"""Five experiments. All run at daily resolution, since each takes a year or more."""

from typing import Any

from econevents import Arm, Study

from .measures import cash_effects, depths, multipliers, visitors_money, wage_elasticity

DAILY = {"resolution": "daily"}
SLOW_PURCHASES = "shop bar lodging service farm workshop builder wholesaler dealer"
SLOW_PURCHASES += " transport office public housing"

MATRIX_ASSUMPTIONS: dict[str, Any] = {
    # All that the matrix says is made at home is made in town, by people who live there.
    "local_share": 1,
    "commuters": 0,
    "absentee_owners": 0,
    # Prices are fixed, and there is capacity to spare.
    "slack": 0.9,
    "vacancy": 0.9,
    "seats": 1000,
    "wage_response": 0,
    "closure_rate": 0,
    # Government, investment and the outside do not respond.
    "fastest_growth": 0,
    "taxes_kept": 0,
    "interest_rate": 0,
    # Shares are fixed. Short lags let every round be spent before the study ends.
    "staffing_weeks": 1,
    "lease_weeks": 1,
    "spending_days": 10,
    "patience": 0,
    "days_between": dict.fromkeys(SLOW_PURCHASES.split(), 7),
}

MULTIPLIERS = {"*multiplier": "per unit transferred", "*": "share"}

multiplier = Study(
    "multiplier",
    "Half a year of transfers to the poorest group, under a matrix's own assumptions.",
    arms={
        "none": Arm(),
        "transfer": Arm("transfer(months=0.05, every='1w', where='group_rank=1')@0..26w"),
    },
    until="50w",
    seeds=5,
    params=DAILY | MATRIX_ASSUMPTIONS | {"arrivals_per_hour": 0, "household_count": 4000},
    outcomes=["value_added", "resident_income", "price_index"],
    measure=multipliers,
    units=MULTIPLIERS,
)

# Three payments, which come to three quarters of a year's median income.
CASH = "transfer(months=3, every='4mo', poorest=0.333, by='neighbourhood', share={})@0..1y"
cash = Study(
    "cash",
    "Egger et al.'s design: large transfers to the poorest third, in neighbourhoods drawn by lot.",
    arms={
        "none": Arm(),
        "a third of neighbourhoods": Arm(CASH.format(0.333)),
        "two thirds": Arm(CASH.format(0.667)),
    },
    until="27mo",
    seeds=5,
    params=DAILY,
    outcomes=[
        *("value_added", "price_index", "employment", "poverty_rate"),
        *("spending", "receipts", "welfare"),
    ],
    measure=cash_effects,
    units=MULTIPLIERS,
    treated=("transfers", "household"),
)

visitors = Study(
    "visitors",
    "A fifth more visitors, for a year. Who gets their money?",
    arms={"usual": Arm(), "a fifth more": Arm("season=1.2")},
    until="1y",
    seeds=5,
    params=DAILY,
    outcomes=["visitor_revenue", "resident_income", "employment", "price_index", "welfare"],
    measure=visitors_money,
    units={"*": "per unit that visitors spend"},
    by=["group", "livelihood"],
)

collapse = Study(
    "collapse",
    "Lakeside under real arrivals from 2019 to 2023, which a series must give, and with relief.",
    arms={
        "collapse": Arm(),
        "relief": Arm("transfer(months=0.15, every='1mo', poorest=0.4)@2020-04-01..2022-01-01"),
        "no collapse": Arm("season=1"),
    },
    at="2020-02-01",
    until="2024-01-01",
    seeds=5,
    params=DAILY | {"map": "pokhara", "start_date": "2019-01-01", "season": None, "scale": 0.05},
    outcomes=[
        *("value_added", "resident_income", "transferred", "employment", "poverty_rate"),
        *("firms", "sector_prices[lodging]", "sector_prices[housing]", "welfare"),
    ],
    measure=depths,
    units={"highest_poverty": "share"},
    by=["group"],
)

minimum_wage = Study(
    "minimum_wage",
    "A minimum at 60% and 80% of median pay. In the last arm, firms cannot save on low-paid hours.",
    arms={
        "none": Arm(),
        "60%": Arm("minimum_wage_share=0.6"),
        "80%": Arm("minimum_wage_share=0.8"),
        "80%, no substitution": Arm("minimum_wage_share=0.8", "labour_substitution=0"),
    },
    until="1y",
    seeds=5,
    params=DAILY,
    outcomes=["employment", "hourly_wage", "price_index", "poverty_rate", "welfare"],
    measure=wage_elasticity,
    units={"share_*": "share"},
    by=["skill"],
)

STUDIES = [multiplier, cash, visitors, collapse, minimum_wage]
