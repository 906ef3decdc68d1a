"""The regularities that a macro model should show, and four experiments."""

from econevents import Arm, Study

from .measures import FORK, regularities, responses, volatility

RULES = ["adaptive", "len", "cats", "learner"]
MODELS = ["plain", "full"]
# This changes every prompt and tells nothing, so its effect is the model's own noise.
NOISE = "news('There is no news this month.')"
PATHS = ["unemployment", "inflation", "real_gdp", "saving_rate", "work_offered", "interest_rate"]

stylised = Study(
    "regularities",
    "The curves of Phillips, Okun and Beveridge, for each policy of households.",
    arms={
        f"{policy}, {size}": Arm(
            policy=policy,
            firm_policy=policy if policy == "full" else "adaptive",
            households=size,
            llm_only=policy in MODELS,
        )
        for size in (100, 300)
        for policy in RULES + MODELS
    }
    | {
        "wages frozen": Arm(policy="adaptive", firm_policy="adaptive", wage_step=0),
        "no firm's luck": Arm(policy="adaptive", firm_policy="adaptive", productivity_shock=0),
    },
    contrasts={},
    until="20y",
    seeds=20,
    outcomes=["firm_failures"],
    measure=regularities,
    units={"mean_*": "share", "years_*": "share"},
)

NEWS = (
    "news('The government has declared a national emergency, because of the spread of COVID-19.', "
    "tone=-0.8)"
)
NOTICE = f"{NEWS}@{FORK}..12y"
emergency = Study(
    "emergency",
    "A notice of an emergency, and nothing else. Rule agents get it as -0.8 to their sentiment.",
    arms={
        "calm": Arm(),
        "notice": Arm(NOTICE),
        "calm, no sentiment": Arm("sentiment=False"),
        "notice, no sentiment": Arm("sentiment=False", NOTICE),
    },
    contrasts={
        "the notice": {"notice": 1, "calm": -1},
        "the notice, with no sentiment": {"notice, no sentiment": 1, "calm, no sentiment": -1},
    },
    at=FORK,
    until="14y",
    seeds=20,
    outcomes=[*PATHS, "mean_sentiment"],
    measure=responses,
    units={"*": "share"},
    noise_floor=NOISE,
)

ablation = Study(
    "ablation",
    "The economy without each of memory, sentiment, belief and investment.",
    arms={
        "whole": Arm(),
        "no memory": Arm(memory=False),
        "no sentiment": Arm(sentiment=False),
        "no belief": Arm(persona=False),
        "no investment": Arm(investment=False),
    },
    until="20y",
    seeds=20,
    outcomes=["real_gdp"],
    measure=volatility,
    units={"*": "share"},
    noise_floor=NOISE,
)

competition = Study(
    "competition",
    "Firms that cut their prices, against firms that spend on research.",
    arms={
        "usual": Arm(),
        "all cut": Arm("price_cutters=1"),
        "all innovate": Arm("innovators=1"),
        "half and half": Arm("price_cutters=0.5", "innovators=0.5"),
        "research bears no fruit": Arm("innovators=1", "research_return=0"),
    },
    at=FORK,
    until="20y",
    seeds=20,
    outcomes=["profit", "consumer_surplus", "total_surplus", "profit_by_strategy", "real_gdp"],
    noise_floor=NOISE,
)

policy = Study(
    "policy",
    "Impulse responses to a year of a pegged interest rate, and to a year of higher tax.",
    arms={
        "rule": Arm(),
        "rate pegged at 6%": Arm(f"pegged_rate=0.06@{FORK}..11y"),
        "tax up a fifth, handed back": Arm(f"tax_scale=1.2@{FORK}..11y"),
        "surtax of 2%, kept": Arm(f"surtax=0.02@{FORK}..11y"),
        "placebo": Arm(luck=1),
    },
    at=FORK,
    until="14y",
    seeds=20,
    outcomes=[*PATHS, "investment_rate", "gini"],
    measure=responses,
    units={"*": "share"},
    noise_floor=NOISE,
)

STUDIES = [stylised, emergency, ablation, competition, policy]
