"""How often `ee.effect` misleads about a rare event, whose paired differences often tie at zero.

python benchmarks/ties.py
"""

from dataclasses import replace

import pandas as pd

import econevents as ee

TRIALS, FUTURES, BEFORE, AFTER = 200, (3, 10), 0.05, 0.15


class Fires(ee.Part):
    risk: float = ee.param(BEFORE, live=True)
    fires: int = 0

    def pulse(self, world: ee.World) -> None:
        self.fires += self.random("fire").uniform(0, 1) < self.risk

    @ee.metric
    def burnt(self, world: ee.World) -> int:
        return self.fires


def main() -> None:
    scenario, rows = ee.Scenario(Fires), []
    for seed in range(TRIALS):
        start = ee.Simulation(scenario, seed=seed).run("30m")
        effect = ee.effect(start, do=f"risk={AFTER}", until="90m", futures=max(FUTURES))
        for count in FUTURES:
            first = replace(effect, pairs=effect.pairs[effect.pairs["future"] < count])
            rows.append(first.table().loc["burnt"])
    table, truth = pd.DataFrame(rows), AFTER - BEFORE
    shares = pd.DataFrame(
        {
            "covers": (table["low"] <= truth) & (truth <= table["high"]),
            "misses": (truth < table["low"]) | (table["high"] < truth),
            "no interval": table["low"].isna(),
        }
    )
    print(shares.groupby(table["n"].to_numpy()).mean().rename_axis("futures"))


if __name__ == "__main__":
    main()
