"""What a report is made of. All text here is plain: the template escapes it."""

import math
from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from io import BytesIO
from operator import add
from typing import ClassVar

from matplotlib.figure import Figure

_TEXT_WIDTH, _PHONE_WIDTH, _NAME_WIDTH = 60, 38, 12  # in characters


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""
    bar: float | None = None
    """The length of a bar beside the text, from 0 to 1."""
    colour: str = ""


@dataclass(frozen=True)
class Table:
    kind: ClassVar[str] = "table"
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    note: str = ""
    text_columns: int = 1
    """How many columns, from the left, hold words. The others hold numbers."""

    @property
    def is_wide(self) -> bool:
        """Whether it needs the page's whole width, with each figure's detail below it."""
        return len(self.columns) > 5 or self._width(add) > _TEXT_WIDTH

    @property
    def figures_across(self) -> int:
        """How many go on one line of a phone, below their row's name. 0 if they fit beside it."""
        count = len(self.columns) - self.text_columns
        return (count if count <= 4 else math.ceil(count / 2)) * (self._width(max) > _PHONE_WIDTH)

    def _width(self, join: Callable[[int, int], int]) -> int:
        cells = [[Cell(x) if isinstance(x, str) else x for x in row] for row in self.rows]
        return _NAME_WIDTH * self.text_columns + sum(
            max(5, *(join(len(x.text), len(x.detail)) for x in column))
            for column in [*zip(*cells, strict=False)][self.text_columns :]
        )


@dataclass(frozen=True)
class Card:
    title: str
    image: str
    unit: str = ""
    caption: str = ""


@dataclass(frozen=True)
class Cards:
    """Small figures, which flow to the width of the page, under a key of labels and colours."""

    kind: ClassVar[str] = "cards"
    cards: Sequence[Card]
    key: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True)
class Plate:
    """A large figure, with the tables that explain it."""

    kind: ClassVar[str] = "plate"
    card: Card
    tables: Sequence[Table] = ()


@dataclass(frozen=True)
class Section:
    title: str
    lead: str
    blocks: Sequence[Table | Cards | Plate]


@dataclass(frozen=True)
class Finding:
    """One of the few figures with which a report opens."""

    title: str
    value: str
    interval: str = ""
    detail: str = ""


@dataclass(frozen=True)
class Opening:
    """A report's first screen."""

    place: str
    headline: str
    setting: str
    findings: Sequence[Finding]
    picture: Card | None
    key: Sequence[tuple[str, str]] = ()
    note: str = ""


def embedded(figure: Figure, form: str = "png") -> str:
    """A figure as a data URL. Pixels, unlike vectors, do not grow with the run or the town."""
    buffer = BytesIO()
    options = {"quality": 88} if form == "webp" else None
    figure.savefig(buffer, format=form, dpi="figure", pil_kwargs=options)
    return f"data:image/{form};base64,{b64encode(buffer.getvalue()).decode()}"
