"""`probe` and `distil`: trying a language model, and fitting a stand-in for it."""

import json
from pathlib import Path
from typing import Annotated, Any

from econevents.cli import options
from econevents.cli.llm import LlmOptions, estimate_answer, with_llm_options
from econevents.cli.options import option
from econevents.cli.output import Answer, Json, columns, dollars, number
from econevents.cli.series import Followed
from econevents.cli.settings import Settings
from econevents.discovery import load
from econevents.engine.errors import InputError
from econevents.minds.llm.settings import StoppedError
from econevents.runs.reading import Access, Run
from econevents.runs.tape import Tape
from econevents.simulation import Simulation
from econevents.studies import distilling, probing
from econevents.studies.listening import priced


def _model(llm: LlmOptions, settings: list[str] | None) -> str:
    if not llm.model or "model" in options.assignments(settings):
        raise InputError("Name the model to ask, with --model alone.")
    return str(llm.params()["model"])


@with_llm_options
def probe(
    folder: options.Folder,
    requests: Annotated[int, option("N", "How many to try.")] = probing.USUAL_REQUESTS,
    move: Annotated[
        list[str] | None,
        option("WORD", "Raise the facts so named. [default: income, pay, price, cost]"),
    ] = None,
    scenario: options.OwnScenario = None,
    settings: options.Settings = None,
    as_json: Json = False,
    *,
    llm: LlmOptions,
) -> Answer:
    """Try a model on a run's requests: validity, cost, time, and what moves its answers."""
    model, typed = _model(llm, settings), options.assignments(settings)
    private = [name for name, each in Run(folder).info.inputs.items() if each.file is None]
    run = Simulation.open(folder, scenario, **{k: typed.pop(k) for k in private if k in typed})
    params, access = options.parameters(run.scenario, typed) | llm.agents(), llm.access(Access())
    if llm.dry_run:
        heard, _ = probing.overheard(run, model, requests, params)
        calls = probing.variants(heard, model, move or ())
        return estimate_answer(priced(calls.values(), Tape(folder), access))
    found = probing.probe(run, model, requests=requests, move=move or (), llm=access, **params)
    valid, moved, costs = (_records(found.validity()), _records(found.movements()), found.costs())
    tokens = f"{costs['prompt_tokens']:.0f} + {costs['completion_tokens']:.0f} tokens"
    lines = [
        columns(
            [
                ("action", "replies", "valid", "commonest problem"),
                *(
                    (r["action"], r["replies"], _percent(r["valid"]), r["commonest_problem"])
                    for r in valid
                ),
            ],
            right=[1, 2],
        ),
        columns(
            [
                ("request", "answer", "n", "differs", "change", "low", "high"),
                *(
                    (
                        r["variant"],
                        r["answer"],
                        r["n"],
                        _percent(r["differs"]),
                        *(_percent(r[k], "+.1") for k in ("change", "low", "high")),
                    )
                    for r in moved
                ),
            ],
            right=range(2, 7),
        ),
        "A change is the mean, with its 95% interval. Asking again shows the model's own noise.\n"
        f"A call took {tokens} and {found.seconds:.2g} s, for {dollars(costs['cost_usd'])}. The "
        f"run's {_span(found.requests_in_run, 1)} calls would take "
        f"{_span(found.requests_in_run, found.seconds / 60)} minutes"
        + (f", and ${_span(found.requests_in_run, usd)}." if (usd := costs["cost_usd"]) else "."),
    ]
    data = {"model": model, "calls": len(found.replies), "requests_in_run": found.requests_in_run}
    return Answer(data | costs | {"validity": valid, "movements": moved}, "\n\n".join(lines))


def _span(counts: tuple[int, int], each: float) -> str:
    return " to ".join(dict.fromkeys(number(count * each) for count in counts))


def _records(table: Any) -> Any:
    return json.loads(table.reset_index().to_json(orient="records"))


def _percent(share: float | None, form: str = ".0") -> str:
    return "-" if share is None else f"{share:{form}%}"


@with_llm_options
def distil(
    scenario: options.ScenarioName,
    out: Annotated[Path, option("DIR", "A new folder, or this distillation's own.")],
    do: Annotated[
        list[str] | None, option("X", "A change that it must have seen. Each gets its own runs.")
    ] = None,
    until: Annotated[str, option("T", "When each run stops.")] = "4w",
    seeds: Annotated[int, option("N", "How many towns.")] = 2,
    calls: Annotated[
        int, option("N", "How many situations to ask about.")
    ] = distilling.USUAL_CALLS,
    refine: Annotated[
        Path | None, option("DIR", "A stand-in to add to, above all on what it has not seen.")
    ] = None,
    source: options.Map = None,
    settings: options.Settings = None,
    params: options.Params = None,
    series: Followed = None,
    as_json: Json = False,
    *,
    llm: LlmOptions,
) -> Answer:
    """Fit a fast stand-in for a model's plans, or resume doing so."""
    given = Settings.read(load(scenario), settings, source, params, series, None, None)
    events = given.file.interventions(given.scenario, 0, given.scenario._start_date(given.values))
    arms = [*[events] * bool(events), *(do or ())]
    job = distilling.Distilling.of(
        given.scenario,
        _model(llm, settings),
        until,
        arms,
        seeds,
        calls,
        refine,
        given.values | llm.agents(),
    )
    if llm.dry_run:
        return estimate_answer(job.estimate(llm.access(Access())))
    try:
        stand_in = job.conduct(out, llm.access(Access()))
    except (KeyboardInterrupt, StoppedError) as stop:
        raise StoppedError(f"Stopped. {stop} Run the same command again to resume.") from None
    usage, contents = Tape(out).usage(), stand_in._contents
    text = (
        f"{columns(stand_in._test_rows(), right=range(3, 10))}\n{stand_in._TESTED}\n\n"
        f"{contents.valid:,} of {contents.asked:,} answers were valid and used. It has bought "
        f"{usage.calls:,} calls, for {dollars(usage.cost_usd)}. Open {out / 'report.html'}, and "
        f"use it with --set stand_in={out}."
    )
    data = contents.model_dump(mode="json", exclude={"kinds", "format"})
    return Answer({"path": str(out), "calls": usage.calls, **data}, text)
