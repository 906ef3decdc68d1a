"""The parameters that a study or a fit used: each one's value, how it got it, and its source."""

import json
import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from econevents.publishing.declarations import Declared, Described
from econevents.publishing.exhibits import Row, Table, parameter_unit
from econevents.publishing.recipes import PackageRecipe
from econevents.reports import changes, words
from econevents.reports.blocks import Cell
from econevents.runs.fits import Findings
from econevents.runs.reading import RunInfo
from econevents.runs.roles import Label

_LABELS = {
    "part": "Part of the model",
    "title": "Parameter, in words",
    "value": "Value at the start, as JSON. Blank if it is drawn, fitted or set by each arm",
    "unit": "Unit. A share is a fraction",
    "shown": "Value, in words",
    "how": "How it got its value: default, set, drawn or fitted",
    "source": "Where the value comes from",
    "description": "What it means",
}
_OF_THE_ENGINE = {"start_date": Declared("The run begins at midnight on this day", None)}
_UNKNOWN = "default or set"
_NOTE = (
    "A default is the value that the model declares. A set value was chosen by the author, a drawn "
    "one differs between replications, and a fitted one comes from data."
)


def parameter_table(
    recipe: PackageRecipe, parts: Sequence[Described], findings: Findings | None
) -> Table:
    """By part. `findings` are those of a fit."""
    info, rows = recipe.run, []
    owners = {name: (part.name, each) for part in parts for name, each in part.parameters.items()}
    values = recipe.study.params if recipe.study else info.params
    for name in [
        *(name for name in owners if name in values),
        *(n for n in values if n not in owners),
    ]:
        part, declared = owners.get(name, ("Others", _OF_THE_ENGINE.get(name, Declared())))
        label = info.roles.parameters.get(name, Label())
        row = {"part": part, "parameter": name, "title": words.label(name, info)}
        row["unit"] = parameter_unit(name, info)
        row |= _fixed(name, values[name], declared, label, recipe) | {"description": declared.doc}
        varied = _varied(name, recipe, findings)
        # A mapping of which only some entries vary keeps a row for the rest.
        rows += [row] * (name not in varied)
        for key, own in varied.items():
            title = row["title"] + f": {key.partition('.')[2]}" * (key != name)
            rows.append(row | {"parameter": key, "title": title, "value": ""} | own)
    data = pd.DataFrame(rows, columns=["part", "parameter", *[*_LABELS][1:]])
    panels: dict[str, list[Row]] = {}
    for row in rows:
        cells = [row["shown"], row["how"], row["source"] or words.MISSING]
        panels.setdefault(row["part"], []).append([Cell(row["title"], row["parameter"]), *cells])
    note = _NOTE + f" “{_UNKNOWN.capitalize()}”: the code computes the default." * any(
        row["how"] == _UNKNOWN for row in rows
    )
    columns = ["Parameter", "Value", "How", "Source"]
    return Table("parameters", "The parameters used", data, columns, panels, note, 4, _LABELS)


def _in_full(name: str, value: Any, info: RunInfo) -> str:
    """A report would cut a schedule or a mapping short."""
    is_long = isinstance(value, str | list | dict)
    return str(value) if is_long else changes.value_text(name, value, info)


def _fixed(
    name: str, value: Any, declared: Declared, label: Label, recipe: PackageRecipe
) -> dict[str, str]:
    info, study = recipe.run, recipe.study
    shown, source, how = _in_full(name, value, info), label.source or declared.source, "default"
    is_file = any(name in inputs for inputs in recipe.inputs.values())
    if is_file:
        how = "default" if value == declared.default else "set"
        source = "A private file" if name in recipe.private else "In recipe/inputs"
    elif declared.default is ...:
        how = _UNKNOWN
    elif value != declared.default:
        usual = _in_full(name, declared.default, info)
        how, source = "set", f"The author. The default is {usual}" + f" ({source})" * bool(source)
    if study and any(name in arm.params for arm in study.arms.values()):
        used = (_in_full(name, arm.params.get(name, value), info) for arm in study.arms.values())
        shown = f"by arm: {'; '.join(dict.fromkeys(used))}"
        return {"value": "", "shown": shown, "how": "set", "source": "The study's arms"}
    lineage = study.history if study else recipe.fit.lineage if recipe.fit else []
    texts = changes.texts_of(lineage)
    texts += [x for arm in (study.arms.values() if study else ()) for x in (*arm.series, *arm.do)]
    if any(text.startswith(f"{name}=series(") for text in texts):
        shown += ", then a series"
    elif any(re.match(rf"{re.escape(name)}\*?=", text) for text in texts):
        shown += ", until changed"
    text = json.dumps(value, ensure_ascii=False)
    return {"value": text, "shown": shown, "how": how, "source": source}


def _varied(
    name: str, recipe: PackageRecipe, findings: Findings | None
) -> dict[str, dict[str, str]]:
    """For the parameter, or for those of its entries that are drawn or fitted."""

    def texts(*values: float) -> list[str]:
        places = words.decimals([max(values) - min(values) or values[0]])
        places = places or words.decimals(values)
        return [changes.value_text(name, round(each, places), recipe.run) for each in values]

    found, label = {}, recipe.run.roles.parameters.get(name, Label())
    if recipe.fit and findings:
        for key, each in findings.parameters.items():
            shown = "{} ({} to {})".format(*texts(each.median, each.low, each.high))
            source = f"This fit, within {recipe.fit.ranges[key]}: {each.status}"
            found[key] = {"shown": shown, "how": "fitted", "source": source}
    if recipe.study:
        for key, origin in recipe.study.drawn_from.items():
            draws = [draw[key] for draw in recipe.study.draws]
            how = "fitted" if origin.startswith("the fit") else "drawn"
            source = f"Drawn from {origin}"
            source += f" ({label.source})" * bool(label.source and how == "drawn")
            shown = " to ".join(texts(min(draws), max(draws)))
            found[key] = {"shown": shown, "how": how, "source": source}
    return {key: each for key, each in found.items() if key.partition(".")[0] == name}
