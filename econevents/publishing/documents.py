"""What a referee reads: the README, the description of the model, and a document of all results."""

import platform
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import jinja2

from econevents.geography.maps import Map
from econevents.publishing import latex
from econevents.publishing.declarations import Described
from econevents.publishing.disclosure import FEWEST_AGENTS
from econevents.publishing.environment import Environment
from econevents.publishing.exhibits import Exhibits, Table, stored_unit
from econevents.publishing.recipes import Files, PackageRecipe
from econevents.reports import changes, words
from econevents.reports.units import quantity
from econevents.runs.reading import RunInfo, StoredInput


@dataclass(frozen=True)
class Contents:
    """All that the documents describe."""

    recipe: PackageRecipe
    identity: str
    """The hash of the plan, as the author's folder has it."""
    doc: str
    parts: Sequence[Described]
    parameters: Table
    exhibits: Exhibits
    environment: Environment
    remarks: Sequence[str]
    """What a reader must know of the results, such as a misfit."""
    withheld: Sequence[str]
    doubts: Sequence[str]
    """What could keep the results from being reproduced."""


def documents(contents: Contents, files: Files) -> Files:
    """`files` are those of the recipe."""
    recipe, info = contents.recipe, contents.recipe.run
    inputs = {
        (name, each.sha256): each for own in recipe.inputs.values() for name, each in own.items()
    }
    with words.dated(info.start_date):
        facts = vars(contents) | {
            "info": info,
            "title": _title(recipe),
            "design": _design(recipe),
            "inputs": [(name, each, _credit(each, files)) for (name, _), each in inputs.items()],
            "series": sorted({*_series(recipe)}),
            "fits": _fits(recipe),
            "measured": _measured(recipe),
            "calls": _calls(recipe),
            "pulse": words.duration(info.pulse),
            "money": words.money_unit(info),
            "python": platform.python_version(),
            "fewest": FEWEST_AGENTS,
            "other_script": latex.OTHER_SCRIPT,
        }
    names = ("README.md", "model.md", "results.tex")
    return {name: _render(name, facts).encode(errors="replace") for name in names}


def _render(name: str, facts: dict[str, Any]) -> str:
    """Every value is escaped for its format, unless the template marks it as `safe`."""
    escape = latex.escaped if name.endswith(".tex") else _markdown
    templates = jinja2.Environment(  # noqa: S701  # none of them is HTML
        "<%",
        "%>",
        "<<",
        ">>",
        "<#",
        "#>",
        loader=jinja2.PackageLoader("econevents.publishing"),
        finalize=lambda value: value if hasattr(value, "__html__") else escape(str(value)),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["paragraphs"] = _paragraphs
    return templates.get_template(f"{name}.jinja").render(facts)


def _markdown(text: str) -> str:
    """On one line, with no tag, link or table cell of its own."""
    return re.sub(r"([|<]|(?<=\])\()", r"\\\1", " ".join(text.split()))


def _paragraphs(doc: str) -> Iterator[tuple[str, list[str]]]:
    """Each with its lines, if it has a list or an indented formula, which must keep them."""
    for text in filter(str.strip, re.split(r"\n\s*\n", doc)):
        is_laid_out = re.search(r"^( |[-*] |\d\. )", text, re.MULTILINE)
        yield text, textwrap.dedent(text).splitlines() if is_laid_out else []


def _title(recipe: PackageRecipe) -> str:
    if recipe.study:
        return recipe.study.doc.removesuffix(".") or f"The study {recipe.study.study}"
    return f"A fit of {recipe.run.scenario} to data"


def _design(recipe: PackageRecipe) -> str:
    if fit := recipe.fit:
        past = changes.texts_of(fit.lineage)
        events = [changes.describe(text, 0, recipe.run, past[:n]) for n, text in enumerate(past)]
        return (
            f"The model {fit.scenario} is fitted to {words.count(len(fit.targets), 'observation')} "
            f"of {len(fit.series())} series, in {words.count(len(fit.ranges), 'parameter')}. That "
            f"takes {fit.runs:,} runs ({words.span(max(each.end for each in fit.targets))})."
        ) + f" Each has: {'; '.join(events)}." * bool(events)
    if (plan := recipe.study) is None:
        return ""
    count = len(plan.replications())
    seeds, futures = words.count(plan.seeds, "seed"), words.count(plan.futures, "future")
    return (
        f"The model {plan.scenario} is run in {words.count(len(plan.arms), 'arm')} and {count:,} "
        f"replications: {seeds} with {futures}"
        + f", for each of {len(plan.draws)} draws of its parameters" * bool(plan.draws)
        + f". That makes {count * len(plan.arms):,} runs ({words.span(plan.until)})."
        + " The best two arms are then run again on fresh luck." * bool(plan.objective)
    )


def _credit(stored: StoredInput, files: Files) -> str:
    if not (stored.file and stored.file.endswith(".map")):
        return ""
    town = Map.from_bytes(files[stored.file])
    return "a fictional town" if town.fictional else town.attribution


def _texts(recipe: PackageRecipe) -> list[str]:
    """Every intervention of the plan."""
    if plan := recipe.study:
        own = [text for arm in plan.arms.values() for text in (*arm.series, *arm.do)]
        return [*changes.texts_of(plan.history), *own]
    return changes.texts_of(recipe.fit.lineage if recipe.fit else [])


def _series(recipe: PackageRecipe) -> list[str]:
    return [words.intervention(text, 0)[0] for text in _texts(recipe) if "=series(" in text]


def _fits(recipe: PackageRecipe) -> list[str]:
    origins = recipe.study.drawn_from.values() if recipe.study else ()
    return sorted({each for each in origins if each.startswith("the fit")})


def _calls(recipe: PackageRecipe) -> list[tuple[str, str]]:
    used = {text.partition("(")[0] for text in _texts(recipe)}
    return [(each.name, each.doc) for each in recipe.run.controls if each.name in used]


def _measured(recipe: PackageRecipe) -> list[tuple[str, str, str]]:
    info: RunInfo = recipe.run
    names = [target.metric for target in recipe.fit.targets] if recipe.fit else []
    names += recipe.study.outcomes if recipe.study else []
    shown = {
        name: quantity(name, info) for name in dict.fromkeys(n.partition("[")[0] for n in names)
    }
    return [(name, stored_unit(name, info), q.doc) for name, q in shown.items()]
