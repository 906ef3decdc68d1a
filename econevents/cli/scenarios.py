"""`list` and `new`."""

import inspect
from pathlib import Path
from typing import Annotated, Any

import typer

from econevents.authoring.templates import start_scenario
from econevents.causal.interventions import arguments
from econevents.cli.output import Answer, Json, columns
from econevents.discovery import installed, load
from econevents.engine.declarations import summary
from econevents.engine.scenario import Scenario, members

_WIDEST = 48


def describe(
    scenario: Annotated[str | None, typer.Argument(help="A name, or a .py file.")] = None,
    as_json: Json = False,
) -> Answer:
    """List the scenarios, or one's parameters, interventions, metrics and studies."""
    if scenario is None:
        rows = [{"name": name, "doc": load(name).doc} for name in installed()]
        return Answer({"scenarios": rows}, columns([list(row.values()) for row in rows]))
    loaded = load(scenario)
    sections = _sections(loaded)
    lines = [
        f"{loaded.name}: {loaded.doc}",
        f"Parts: {', '.join(p.__name__ for p in loaded.parts)}",
    ]
    for title, entries in sections.items():
        if entries:
            lines += ["", f"{title.capitalize()}:", columns(map(_row, entries))]
    data = {"name": loaded.name, "doc": loaded.doc, "parts": [p.__name__ for p in loaded.parts]}
    return Answer(data | sections, "\n".join(lines))


def _row(entry: dict[str, Any]) -> tuple[str, ...]:
    if "default" in entry:
        setting, live = f"{entry['name']}={entry['default']}", "live" if entry["live"] else ""
        if len(setting) > _WIDEST:  # which would push every other row's text off the screen
            return entry["name"], live, f"{_doc(entry)}. By default {entry['default']}"
        return setting, live, _doc(entry)
    call = f"({', '.join(entry['arguments'])})" if "arguments" in entry else ""
    return entry["name"] + call, entry["doc"]


def _doc(parameter: dict[str, Any]) -> str:
    if not parameter["source"]:
        return str(parameter["doc"])
    plausible = parameter["plausible"] and "plausibly {:g} to {:g}".format(*parameter["plausible"])
    facts = filter(None, [parameter["unit"], parameter["source"], plausible])
    return f"{parameter['doc']} ({'; '.join(facts)})"


def _sections(scenario: Scenario) -> dict[str, list[dict[str, Any]]]:
    def described(kind: str) -> list[tuple[str, Any]]:
        return [(name, getattr(part, name)) for name, (part, _) in scenario._members(kind).items()]

    def spelled(function: Any) -> list[str]:
        return [
            name if p.default is inspect.Parameter.empty else f"{name}={p.default!r}"
            for name, p in arguments(function).items()
        ]

    return {
        "parameters": [
            {"name": p.name, "default": p.plain(p.default), "live": p.live, "doc": p.doc}
            | {"unit": p.unit, "source": p.source, "plausible": p.plausible}
            for p in scenario.parameters.values()
        ],
        "interventions": [
            {"name": name, "arguments": spelled(function), "doc": summary(function)}
            for name, function in described("intervention")
        ],
        "metrics": [{"name": name, "doc": m.doc} for name, m in scenario._metrics().items()],
        "outcomes": [{"name": name, "doc": summary(f)} for name, f in described("outcome")],
        "actions": [{"name": name, "doc": summary(f)} for name, f in described("action")],
        "steps": [
            {"name": f"{part.__name__}.{name}", "doc": summary(getattr(part, name))}
            for part in scenario.parts
            for name, _ in members(part, "step")
        ],
        "studies": [
            {"name": name, "doc": " ".join(s.doc.split())} for name, s in scenario.studies.items()
        ],
    }


def new(
    name: Annotated[str, typer.Argument(help="The file to write, with or without .py.")],
    town: Annotated[
        bool, typer.Option("--town", help="Extend `town`, instead of starting from nothing.")
    ] = False,
    as_json: Json = False,
) -> Answer:
    """Start a scenario from a template, with templates for a town's tables beside it."""
    files = start_scenario(Path(name), town=town)
    text = (
        f"Wrote {', '.join(map(str, files))}\n"
        f"Try: econevents run {files[0]} --until 7d --out runs/{files[0].stem}"
    )
    return Answer({"files": [str(file) for file in files]}, text)
