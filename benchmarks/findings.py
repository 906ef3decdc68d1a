"""Print the figures of docs/findings.md. Each step resumes if it is run again.

Usage: python benchmarks/findings.py distil OUT URL NAME      for each model; 25 minutes for a 3B
       python benchmarks/findings.py direct OUT URL NAME      10 minutes
       python benchmarks/findings.py example OUT NAME         notebooks/smollm3.zip, from that
       python benchmarks/findings.py grant|boom|notice OUT    from the stand-ins in OUT, no model

URL is that of an OpenAI-compatible server, and NAME the model that it serves.
benchmarks/findings.zip holds the stand-ins of the page, and their answers: unpack it as OUT.
"""

import logging
import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd

import econevents as ee
from econevents.runs.tape import Tape
from econevents.studies import distil

SMALL = {"map": "generated", "residents": 10, "arrivals_per_hour": 0.25}
BUSY = {"map": "generated", "residents": 20, "arrivals_per_hour": 1, "llm_owners": 200}
GRANT, BOOM = "grant(5000, 10)", "arrivals_per_hour=3"
PROFIT = (
    "You run a business in a town, and aim to make it as profitable as you can. "
    "Money is in $currency."
)
NOTICE = "news('The government has declared a national emergency, because of the spread of "
NOTICE += "COVID-19.', tone=-0.8)@1y..2y"
NO_NEWS = "news('There is no news.')"
MINDS = {"full": {}, "no memory or sentiment": {"memory": False, "sentiment": False}}
DRAWS = {"draws": 20, "seeds": 2}
logging.getLogger("econevents.notes").setLevel(logging.ERROR)


def access(url):
    return ee.LLM(api_base=url, concurrency=4, timeout_s=600)


def distil_all(out, url, name):
    """A stand-in for each question, and then one for all of a scenario's."""
    out, model = Path(out, name), f"openai/{name}"
    households = SMALL | {"owner_share": 0, "do": [f"{GRANT}@1d"], "until": "2w", "seeds": 10}
    owners = BUSY | {"llm_agents": 0, "do": [BOOM], "until": "3w"}
    macro = {"do": [NOTICE, f"{NO_NEWS}@1y..2y"], "until": "2y", "seeds": 1, "calls": 90}
    steps = {
        "pokhara": [
            households | {"calls": 160},
            owners | {"calls": 120},
            owners | {"calls": 120, "owner_prompt": PROFIT},
        ],
        "macro": [macro | each for each in MINDS.values()],
    }
    for scenario, settings in steps.items():
        last = None
        for step, each in enumerate(settings, 1):
            folder = out / (scenario if step == len(settings) else f"{scenario}-{step}")
            stand_in = distil(scenario, model, out=folder, refine=last, llm=access(url), **each)
            last = folder
        print(name, stand_in.tests().round(2), sep="\n", flush=True)


def spent(run, _):
    """What residents spend from the day of the grant, over its size."""
    legs = run.table("transactions").query("kind in ['purchase', 'vat', 'bills'] and time >= 86400")
    paid = legs["amount"][legs["payer"].str.startswith("resident")].sum()
    return {"share_spent": paid / 100 / (5000 * 10)}


def show(result, *metrics):
    table = result.effects()
    is_shown = table["metric"].isin(metrics) | table["metric"].str.startswith("mean_")
    last = table[is_shown & (table["time"] == table["time"].max())]
    columns = ["contrast", "metric", "estimate", "low", "high", "range_low", "range_high"]
    print(last.filter([*columns, "ratio", "control"]).to_string(index=False, float_format="%.4g"))


def direct(out, url, name):
    arms = {"none": ee.Arm(), "grant": ee.Arm(GRANT), "no news": ee.Arm(NO_NEWS)}
    outcomes = ["meals_missed", "revenue"]
    study = ee.Study("grant", arms=arms, at="1d", until="2w", outcomes=outcomes, measure=spent)
    folder, models = Path(out, name, "direct"), [f"openai/{name}"]
    result = ee.run_study(
        "pokhara", study, out=folder, seeds=4, models=models, llm=access(url), plans=True, **SMALL
    )
    show(result, "share_spent", "failed_decisions", *outcomes)
    runs = [ee.Simulation.open(path) for path in sorted(folder.glob("runs/*/future-0/[0-9]*"))]
    replies = pd.concat([run.table("decisions") for run in runs]).drop_duplicates("key")
    first = replies[replies["attempt"] == 1]
    print(f"{len(first)} decisions, {first['problem'].isna().mean():.1%} valid at once")
    print(replies["problem"].value_counts().to_string())
    plans = runs[0].table("decisions")[["prompt_tokens", "completion_tokens"]].sum().sum()
    hourly = ee.Simulation("pokhara", model=models[0], memory=False, **SMALL).estimate("2w")
    print(f"Tokens a resident-day: {plans / 140:.0f}; hourly, {hourly.prompt_tokens[0] / 140:,.0f}")


def example(out, name):
    """The direct run's first town, with its other arms' replies, as the notebook opens it."""
    with tempfile.TemporaryDirectory() as folder:
        settings = {"model": f"openai/{name}", "plans": True, "llm": ee.LLM(replay_only=True)}
        run = ee.Simulation("pokhara", out=Path(folder, "smollm3"), **settings, **SMALL)
        for tape in sorted(Path(out, name).glob("direct/runs/seed-0/*/[0-9]*/tape.sqlite")):
            Tape(run.path).inherit(Tape(tape.parent))
        run.run("2w")
        shutil.make_archive(str(Path(out, "smollm3")), "zip", folder)


def stand_ins(out, scenario):
    return {path.parts[-3]: path for path in sorted(Path(out).glob(f"*/{scenario}/stand-in.json"))}


def compare(out, name, scenario, minds, changes, swaps=(), **design):
    """Each change against none, under each of the `minds`, and the difference between `swaps`."""
    arms = {
        f"{mind} with {label}": ee.Arm(*do, **params)
        for mind, params in minds.items()
        for label, do in ({"none": ()} | changes).items()
    }
    effects = {
        f"{mind}: {label}": {f"{mind} with {label}": 1, f"{mind} with none": -1}
        for mind in minds
        for label in changes
    }
    change = next(iter(changes))
    for a, b in swaps:
        less = {arm: -weight for arm, weight in effects[f"{b}: {change}"].items()}
        effects[f"{a} less {b}"] = effects[f"{a}: {change}"] | less
    counts = DRAWS if any("stand_in" in each for each in minds.values()) else {"seeds": 10}
    study = ee.Study(name, arms=arms, contrasts=effects, **counts, **design)
    result = ee.run_study(scenario, study, out=Path(out, name), workers=2, measure_only=True)
    show(result, "share_spent", "unfamiliar_situations", *design["outcomes"])


def grant(out):
    design = {"at": "1d", "until": "2w", "params": SMALL, "measure": spent}
    design |= {"outcomes": ["meals_missed"], "changes": {"grant": [GRANT]}}
    rules = {kind: {"rules": kind} for kind in ("sticky", "adaptive")}
    compare(out, "grant-rules", "pokhara", rules, **design)
    minds = {name: {"stand_in": path} for name, path in stand_ins(out, "pokhara").items()}
    compare(out, "grant", "pokhara", minds, swaps=[[*minds]] * (len(minds) == 2), **design)


def boom(out):
    design = {"until": "3w", "params": BUSY | {"llm_agents": 0}, "changes": {"boom": [BOOM]}}
    design["outcomes"] = ["revenue", "price_index", "hourly_wage", "positions"]
    rules = {kind: {"rules": kind} for kind in ("sticky", "adaptive")}
    compare(out, "boom-rules", "pokhara", rules, **design)
    paths, minds = stand_ins(out, "pokhara"), {}
    for name, path in paths.items():
        minds[name] = {"stand_in": path}
        minds[f"{name} for profit"] = {"stand_in": path, "owner_prompt": PROFIT}
    swaps = [(f"{name} for profit", name) for name in paths] + [[*paths]] * (len(paths) == 2)
    compare(out, "boom", "pokhara", minds, swaps=swaps, **design)


def first_year(run, _):
    rows = run.table("metrics").query(f"unit.isna() and time > {ee.seconds('1y')}")
    means = rows.groupby("metric")["value"].mean()
    return {f"mean_{name}": means[name] for name in ("saving_rate", "work_offered", "unemployment")}


def notice(out):
    design = {"at": "1y", "until": "2y", "measure": first_year, "outcomes": ["gini"]}
    design["changes"] = {"notice": [NOTICE], "no news": [f"{NO_NEWS}@1y..2y"]}
    compare(out, "notice-rules", "macro", MINDS, **design)
    minds = {
        f"{name}, {label}": {"stand_in": path, **params}
        for name, path in stand_ins(out, "macro").items()
        for label, params in MINDS.items()
    }
    compare(out, "notice", "macro", minds, **design)


if __name__ == "__main__":
    pd.set_option("display.width", 160, "display.max_columns", 20)
    steps = {"distil": distil_all, "direct": direct, "grant": grant, "boom": boom, "notice": notice}
    (steps | {"example": example})[sys.argv[1]](*sys.argv[2:])
