"""Teaches Sphinx's autodoc what a part declares, and that our docstrings mark code as Markdown."""

import re
from collections.abc import Iterable, Iterator

from sphinx.application import Sphinx

import econevents as ee
from econevents.engine.columns import RecordColumns
from econevents.engine.declarations import Param, declared_as
from econevents.engine.needs import Needs, needs_of
from econevents.engine.roles import Declared
from econevents.engine.scenario import members

_SIGNS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}
_LONGEST_DEFAULT = 40
_ANNOTATED = re.compile(r"(?:~typing\.)?Annotated\[(\w+), [\w.~]*FieldInfo\(.*?\]\)\]")
_CALLED = {"action": "An action.", "intervention": "An intervention.", "step": "A step."}
_WIRING = {"metric", "observation", "reaction", "replacement"}


def setup(app: Sphinx) -> None:
    """Sphinx calls this."""
    app.connect("autodoc-process-docstring", _describe)
    app.connect("autodoc-skip-member", _skip)
    app.connect("autodoc-process-signature", _without_validators)


def _without_validators(app, what, name, member, options, signature, returns):
    """`Annotated[int, …]` shows as `int`, since pydantic's limits print at great length."""
    if signature:
        return _ANNOTATED.sub(r"\1", signature), returns
    return None


def _skip(app, what, name, member, skip, options) -> bool | None:
    """Leave out what `_declarations` puts in tables, and what only the engine calls."""
    role = declared_as(member)
    is_hook = name in ("build", "pulse", "offers", "migrate", "wake") and not member.__doc__
    is_declaration = isinstance(member, Param | Needs | Declared | RecordColumns)
    return True if is_hook or is_declaration or (role and role[0] in _WIRING) else None


def _describe(app, what, name, member, options, lines: list[str]) -> None:
    lines[:] = _from_markdown(lines)
    if (role := declared_as(member)) and role[0] in _CALLED:
        lines[:0] = [f"*{_CALLED[role[0]]}*"]
    if what == "class" and issubclass(member, ee.Part):
        lines += _declarations(member)


def _from_markdown(lines: Iterable[str]) -> Iterator[str]:
    """An indented paragraph is code, and the rest is plain text but for its backticks."""
    was_code = False
    for paragraph in "\n".join(lines).split("\n\n"):
        is_code = paragraph.lstrip("\n").startswith("    ")
        if is_code and not was_code:
            yield from ["::", ""]
        yield from [*(paragraph if is_code else _text(paragraph)).splitlines(), ""]
        was_code = is_code


def _text(words: str) -> str:
    pieces = re.split(r"`([^`]+)`", words)
    return "".join(
        rf"\ ``{piece}``\ " if index % 2 else re.sub(r"([*|_\\])", r"\\\1", piece)
        for index, piece in enumerate(pieces)
    )


def _declarations(part: type[ee.Part]) -> Iterator[str]:
    if needed := dict.fromkeys(need.name for need in needs_of(part) if need.is_required):
        yield from ["", "Needs " + ", ".join(f":class:`.{name}`" for name in needed) + "."]
    parameters = [
        (f"`{name}`", _default(each.default), _meaning(each))
        for name, each in ee.Scenario(part).parameters.items()
    ]
    yield from _table(("Parameter", "Default", "Is"), parameters)
    metrics = [(f"`{name}`", each.doc) for name, each in members(part, "metric")]
    yield from _table(("Metric", "Is"), metrics)
    tables = [
        (f"`{name}`", ", ".join(f"`{column}`" for column in ("time", *each.columns)))
        for name, each in members(part, "record")
    ]
    yield from _table(("Table", "Columns"), tables)


def _default(value: object) -> str:
    return repr(value) if len(repr(value)) > _LONGEST_DEFAULT else f"`{value!r}`"


def _meaning(parameter) -> str:
    limits = " and ".join(f"{_SIGNS[key]} {value:,}" for key, value in parameter.limits.items())
    notes = [parameter.doc or parameter.label, limits, "Live" * parameter.live]
    return " ".join(f"{note.removesuffix('.')}." for note in notes if note)


def _table(header: tuple[str, ...], rows: list[tuple[str, ...]]) -> Iterator[str]:
    if rows:
        yield from ["", ".. list-table::", "   :header-rows: 1", "   :width: 100%", ""]
        for row in (header, *rows):
            for index, cell in enumerate(row):
                yield f"   {' ' if index else '*'} - {_text(cell)}"
        yield ""
