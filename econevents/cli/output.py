"""How every command speaks: results on standard output, the rest on standard error."""

import json
import logging
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from rich.cells import cell_len

import econevents
from econevents.engine.errors import CheckError, InputError, ScenarioError
from econevents.minds.llm.settings import StoppedError

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
# For arithmetic anywhere in a model. The ledger and the tables name their own limits.
_TOO_LARGE = (
    "A number has grown past the limit of its type ({}). Look for a very large parameter or "
    "amount, or for growth that compounds, and use smaller values or a shorter run."
)


@dataclass(frozen=True)
class Answer:
    """A command's result, for programs and for people."""

    data: Mapping[str, Any]
    text: str
    status: int = 0


def guarded(command: Callable[..., Answer]) -> Callable[..., None]:
    """Print a command's answer, or turn its failure into a message and an exit status."""

    @wraps(command)
    def call(**options: Any) -> None:
        logging.basicConfig(format="%(message)s")
        as_json = options["as_json"]
        try:
            # What a scenario prints must not end up in the JSON.
            with redirect_stdout(sys.stderr if as_json else sys.stdout):
                answer = command(**options)
        except typer.Exit:
            raise
        except (InputError, ScenarioError) as error:
            _fail(error, f"{error}{_users_line(error)}", 2, as_json)
        except (CheckError, StoppedError, OSError) as error:
            _fail(error, f"{error}{_users_line(error)}", 1, as_json)
        except Exception as error:  # noqa: BLE001  # shown whole, as the user's own code raised it
            if isinstance(error, OverflowError):
                _fail(error, _TOO_LARGE.format(error) + _users_line(error), 2, as_json)
            traceback.print_exception(error)
            status = 2 if isinstance(error, SyntaxError) or _while_loading(error) else 1
            _fail(None, f"{type(error).__name__}: {error}", status, as_json)
        typer.echo(json.dumps(answer.data) if as_json else _printable(answer.text))
        raise typer.Exit(answer.status)

    return call


def _fail(error: Exception | None, message: str, status: int, as_json: bool) -> NoReturn:
    message = "\n".join([message, *getattr(error, "__notes__", ())])
    warn(f"Error: {message}")
    if as_json:
        typer.echo(json.dumps({"error": message}))
    raise typer.Exit(status)


def warn(message: str) -> None:
    typer.echo(_printable(message), err=True)


def _while_loading(error: Exception) -> bool:
    frames = traceback.walk_tb(error.__traceback__)
    return any(frame.f_code.co_name == "<module>" for frame, _ in frames)


def _users_line(error: Exception) -> str:
    """The innermost line of the user's own, which is the one to mend."""
    theirs = [Path(econevents.__file__).parent, Path(sys.prefix), Path(sys.base_prefix)]
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        if path.suffix == ".py" and not any(path.is_relative_to(folder) for folder in theirs):
            return f"\n  {path}, line {frame.lineno}: {frame.line}"
    return ""


def _printable(text: str) -> str:
    """Names from maps and files must not steer the terminal, nor fail in a narrow encoding."""
    text = "".join(c for c in text if c == "\n" or not (c < " " or "\x7f" <= c <= "\x9f"))
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "replace").decode(encoding)


def number(value: float | None) -> str:
    if value is None or value != value:  # NaN
        return "-"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def dollars(cost_usd: float | None) -> str:
    return "an unknown cost" if cost_usd is None else f"${cost_usd:,.4f}"


def columns(rows: Iterable[Sequence[object]], right: Sequence[int] = ()) -> str:
    """Rows as aligned text, indented. The columns in `right` are set flush right."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def padded(index: int, cell: str) -> str:
        gap = " " * (widths[index] - cell_len(cell))
        return gap + cell if index in right else cell + gap

    return "\n".join(("  " + "  ".join(map(padded, range(len(r)), r))).rstrip() for r in cells)
