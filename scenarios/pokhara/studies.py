"""The paper's experiments, and the one that it leaves open."""

from econevents import Arm, Study

from .measures import margins, propensities

# One paisa changes a prompt and nothing else, so its effect is the model's own noise.
PAISA = "grant(0.01, 1, among='llm')"
HEADLINE = ["revenue", "wages", "repriced_share", "gini", "wealth_rank_persistence", "employment"]
# As many as the town needs at two arrivals an hour, so that all arms face one labour supply.
SAME_LABOUR = {"outside_workers": 15}

tourism = Study(
    "tourism",
    "Twelve times the tourists: who gets their money?",
    arms={"low": Arm(arrivals_per_hour=0.25), "high": Arm(arrivals_per_hour=3)},
    until="14d",
    seeds=9,
    params=SAME_LABOUR,
    outcomes=[*HEADLINE, "outside_wages", "hourly_wage", "real_income"],
    measure=margins,
    units={"revenue_each": "money", "pay_*": "money"},
    by=["wealth_quintile"],
    floors={"tourist_arrivals": 56.5},
    follow="arrival",
    noise_floor=PAISA,
)

shock = Study(
    "shock",
    "A quiet season, five days of twelve times the arrivals, and quiet again.",
    arms={"quiet": Arm(), "shock": Arm("arrivals_per_hour=3@4d..9d")},
    at="4d",
    until="14d",
    seeds=9,
    params={"arrivals_per_hour": 0.25, **SAME_LABOUR},
    outcomes=["tourists", *HEADLINE],
    noise_floor=PAISA,
)

grant = Study(
    "grant",
    "NPR 5,000 to 20 residents, drawn at random, after the first day.",
    arms={"none": Arm(), "grant": Arm("grant(5000, 20, among='llm')")},
    at="1d",
    until="14d",
    seeds=9,
    outcomes=["revenue", "gini", "real_consumption", "real_wealth"],
    measure=propensities,
    units={"mpc_*": "per unit granted", "daily_spending_gap": "money"},
    treated=("grants", "resident"),
    follow="grant",
    noise_floor=PAISA,
)

horizon = Study(
    "horizon",
    "How far wealth moves in half a year.",
    arms={"baseline": Arm()},
    until="26w",
    seeds=4,
    outcomes=["gini", "wealth_rank_persistence", "quintile_mobility", "repriced_share"],
)

layout = Study(
    "layout",
    "A placebo: the same businesses, shuffled among the same premises.",
    arms={"mapped": Arm(), "shuffled": Arm(layout=1)},
    until="14d",
    seeds=9,
    outcomes=HEADLINE,
    noise_floor=PAISA,
)

memory = Study(
    "memory",
    "Residents with memory, and without.",
    arms={"memory": Arm(), "no memory": Arm(memory=False)},
    until="14d",
    seeds=6,
    outcomes=HEADLINE,
    noise_floor=PAISA,
)

model = Study(
    "model",
    "The same town under rules, and under each model given.",
    arms={},
    compares_models=True,
    until="14d",
    seeds=9,
    outcomes=HEADLINE,
)

SWITCHES = {
    "nothing": [],
    "prices": ["adjust_prices=True"],
    "wages": ["adjust_wages=True"],
    "payout": ["pay_out_profit=True"],
    "all three": ["adjust_prices=True", "adjust_wages=True", "pay_out_profit=True"],
    "the prompt": [
        "owner_prompt='You run a business in a town, and aim to make it as profitable as you can. "
        "Each morning you may change its prices, its wage, its staff and its stock, or leave them. "
        "Money is in $currency.'"
    ],
}
BOOM = {name: {f"boom, {name}": 1, f"calm, {name}": -1} for name in SWITCHES}

transmission = Study(
    "transmission",
    "Arrivals triple. Which adjustment gets the boom through to workers?",
    arms={
        f"{season}, {name}": Arm(*switches, *change, llm_only=name == "the prompt")
        for name, switches in SWITCHES.items()
        for season, change in {"calm": [], "boom": ["arrivals_per_hour=6"]}.items()
    },
    contrasts={f"boom with {name} adjusting": weights for name, weights in BOOM.items()}
    | {
        f"what {name} adds": weights | {arm: -weight for arm, weight in BOOM["nothing"].items()}
        for name, weights in BOOM.items()
        if name != "nothing"
    },
    at="1w",
    until="5w",
    seeds=6,
    params=SAME_LABOUR,
    outcomes=["revenue", "wages", "outside_wages", "hourly_wage", "owner_income", "real_income"],
    by=["owns_business"],
    noise_floor=PAISA,
)

STUDIES = [tourism, shock, grant, horizon, layout, memory, model, transmission]
