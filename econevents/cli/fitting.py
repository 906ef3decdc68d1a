"""`fit`."""

from pathlib import Path
from typing import Annotated

from econevents.cli import options
from econevents.cli.options import option
from econevents.cli.output import Answer, Json, columns, number
from econevents.cli.series import Followed
from econevents.cli.settings import Settings
from econevents.discovery import load
from econevents.minds.llm.settings import StoppedError
from econevents.runs.fits import FitFolder
from econevents.studies.fitting import conducting


def fit(
    scenario: options.ScenarioName,
    data: Annotated[
        Path, option("FILE", "A table of time or date, metric, value, and perhaps se.")
    ],
    vary: Annotated[list[str], option("NAME=LOW..HIGH", "A parameter to fit, and its range.")],
    out: Annotated[Path, option("DIR", "A new folder, or this fit's own.")],
    until: Annotated[str | None, option("T", "Data must end by then. [default: their end]")] = None,
    hold_out_from: Annotated[
        str | None, option("T", "Forecast later data; do not fit them.")
    ] = None,
    runs: Annotated[int, option("N", "How many to spend.")] = conducting.USUAL_RUNS,
    discrepancy: Annotated[
        float, option("SHARE", "How wrong the model may be even where it fits, such as 0.05.")
    ] = 0,
    workers: options.Workers = 1,
    scheduler: options.Scheduler = None,
    source: options.Map = None,
    settings: options.Settings = None,
    params: options.Params = None,
    series: Followed = None,
    do: options.Do = None,
    private: options.Private = None,
    as_json: Json = False,
) -> Answer:
    """Find the parameters that agree with observed series, or resume doing so."""
    given = Settings.read(load(scenario), settings, source, params, series, private, vary)
    events = given.file.interventions(given.scenario, 0, given.scenario._start_date(given.values))
    try:
        conducting.fit(
            given.scenario,
            data,
            vary,
            out=out,
            until=until,
            hold_out_from=hold_out_from,
            runs=runs,
            discrepancy=discrepancy,
            workers=workers,
            scheduler=scheduler,
            do=[*events, *(do or ())],
            private=private or (),
            params=given.values,
        )
    except KeyboardInterrupt:
        raise StoppedError("Stopped. Run the same command again to resume.") from None
    return _summary(FitFolder(out))


def _summary(folder: FitFolder) -> Answer:
    from econevents.reports.fit import reading, verdict

    plan, found, info = folder.info, folder.findings, folder.base().info
    series = [
        (name, len(places), reading([plan.targets[n] for n in places], info), each.status)
        for (name, places), each in zip(plan.series().items(), found.series.values(), strict=True)
    ]
    parameters = [
        (name, *map(number, (each.median, each.low, each.high, each.best)), each.status)
        for name, each in found.parameters.items()
    ]
    scores = [
        (
            name,
            f"{s.inside} of {s.count}",
            *map(number, (s.model, s.naive, s.seasonal, s.autoregressive)),
        )
        for name, s in found.forecasts.items()
    ]
    heading = ("held out", "in band", "model's error", "naive", "seasonal", "autoregressive")
    lines = [
        columns([("series", "values", "read as", ""), *series], right=[1]),
        columns([("parameter", "median", "low", "high", "best", ""), *parameters], range(1, 5)),
        *[columns([heading, *scores], range(1, 6))] * bool(scores),
        "\n".join([*verdict(folder), f"Wrote draws.csv and report.html in {folder.path}."]),
    ]
    data = {"path": str(folder.path), "plan": plan.hash, "runs": plan.runs, "missed": found.missed}
    shown = found.model_dump(mode="json", exclude={"bands", "draws_sha256"})
    return Answer(data | shown, "\n\n".join(lines))
