"""What makes the cycle last, the regularities under each policy, and two experiments."""

from typing import Any

from econevents import Arm, Study

from ..macro.studies import MODELS, NEWS, NOISE
from .measures import FORK, cycle, regularities, responses, shares_of_before

WITHOUT: dict[str, dict[str, Any]] = {
    "habits": {"habit": 0},
    "labour hoarding": {"hiring_inertia": 0, "idle_time": 0, "extra_effort": 0},
    "indexation": {"indexation": 0},
}
NONE_OF_THEM = {name: value for each in WITHOUT.values() for name, value in each.items()}

persistence = Study(
    "persistence",
    "The business cycle without each of its mechanisms.",
    arms={"whole": Arm()}
    | {f"no {name}": Arm(**settings) for name, settings in WITHOUT.items()}
    | {"none of the three": Arm(**NONE_OF_THEM)},
    until="35y",
    seeds=20,
    outcomes=["firm_failures"],
    measure=cycle,
    units={"mean_*": "share", "sd_*": "share"},
)

stylised = Study(
    "regularities",
    "The curves of Phillips, Okun and Beveridge, and the reward, for each policy of households.",
    arms={
        policy: Arm(
            policy=policy,
            firm_policy=policy if policy == "full" else "adaptive",
            llm_only=policy in MODELS,
        )
        for policy in ["adaptive", "len", "cats", "learner", "neural", "random", *MODELS]
    },
    contrasts={
        f"neural against {other}": {"neural": 1, other: -1}
        for other in ("random", "learner", "adaptive")
    },
    until="35y",
    seeds=10,
    outcomes=["firm_failures"],
    measure=regularities,
    units={"mean_reward": "log points", "mean_*": "share"},
)

KNOCK_OUTS = {
    "": [],
    ", no side work": ["side_work_threshold=None"],
}
emergency = Study(
    "emergency",
    "A notice of an emergency, and nothing else. Rule agents get it as -0.8 to their sentiment.",
    arms={
        f"{arm}{label}": Arm(*changes, *news)
        for label, changes in KNOCK_OUTS.items()
        for arm, news in (("calm", []), ("notice", [f"{NEWS}@{FORK}..17y"]))
    },
    contrasts={
        f"the notice{label}": {f"notice{label}": 1, f"calm{label}": -1} for label in KNOCK_OUTS
    },
    at=FORK,
    until="20y",
    seeds=20,
    outcomes=["unemployment", "inflation", "real_gdp", "saving_rate", "second_incomes"],
    measure=responses,
    units={"*": "share"},
    noise_floor=NOISE,
)

# Round figures for Nepal's border. All else stays as it was fitted to the United States.
LIKE_NEPAL = {
    "regime": "peg",
    "remittance_flow": 0.25,
    "export_demand": 0.06,
    "tourism_demand": 0.02,
    "first_reserves": 4,
}
REGIMES = {
    "peg": [],
    "float": ["regime='float'"],
    "peg, flexible prices": ["wage_rigidity=0", "wage_step=0.2", "price_step=0.3", "indexation=0"],
    "float, no habits": ["regime='float'", "habit=0"],
}
remittances = Study(
    "remittances",
    "Remittances of a quarter of GDP stop for good, under a peg and under a float.",
    arms={
        f"{regime}: {arm}": Arm(*changes, *stop)
        for regime, changes in REGIMES.items()
        for arm, stop in (("go on", []), ("stop", ["remittance_flow=0"]))
    },
    contrasts={regime: {f"{regime}: stop": 1, f"{regime}: go on": -1} for regime in REGIMES},
    params=LIKE_NEPAL,
    at=FORK,
    until="20y",
    seeds=20,
    outcomes=["real_gdp", "unemployment", "reserves", "exchange_rate", "real_exchange_rate"],
    measure=shares_of_before,
    units={"*": "share"},
    noise_floor=NOISE,
)

STUDIES = [persistence, stylised, emergency, remittances]
