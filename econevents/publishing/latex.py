"""Text and tables as LaTeX that pdflatex compiles, whatever a user has called things."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby

from econevents.publishing.exhibits import Row, Table
from econevents.reports.blocks import Cell

OTHER_SCRIPT = r"\providecommand{\otherscript}[2]{#2}"
"""It is given text that pdflatex has no font for, and what to print: usually its code points."""

_GREEK = "alpha beta gamma delta epsilon zeta eta theta kappa mu nu xi pi rho sigma tau phi chi psi"
_CAPITALS = "Gamma Delta Theta Pi Sigma Phi Psi Omega"
_IN_T1 = r"{{\fontencoding{{T1}}\selectfont{}}}"  # which has letters that the usual encoding lacks
_OF_T1 = "DJ dj DH dh TH th NG ng guillemotleft guillemotright"
_SYMBOLS = {
    **{c: "\\" + c for c in "#$%&_{}"},
    # After the end of a row or a rule, LaTeX would take these for an option.
    **{c: f"{{{c}}}" for c in "[]*"},
    **{unicodedata.lookup(f"GREEK SMALL LETTER {n.upper()}"): f"$\\{n}$" for n in _GREEK.split()},
    **{unicodedata.lookup(f"GREEK CAPITAL LETTER {n}"): f"$\\{n}$" for n in _CAPITALS.split()},
    **{c: _IN_T1.format(f"\\{n}") for c, n in zip("ĐđÐðÞþŊŋ«»", _OF_T1.split(), strict=True)},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": "{}`",
    '"': "{''}",
    "“": "{}``",
    "”": "''",
    "…": r"\ldots{}",
    "—": "---",
    "·": r"$\cdot$",
    "\N{LEFT SINGLE QUOTATION MARK}": "{}`",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "\N{EN DASH}": "--",
    "\N{MINUS SIGN}": "$-$",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "±": r"$\pm$",
    "→": r"$\to$",
    "²": "$^2$",
    "°": r"$^\circ$",
    "©": r"\copyright{}",
    "£": r"\pounds{}",
    "€": r"\texteuro{}",
    "¥": r"\textyen{}",
    "₹": r"\otherscript{₹}{Rs}",
    "§": r"\S{}",
    "³": "$^3$",
    "≈": r"$\approx$",
    "\N{MICRO SIGN}": r"$\mu$",
    "λ": r"$\lambda$",
    "ω": r"$\omega$",
    "ß": r"\ss{}",
    "ø": r"\o{}",
    "Ø": r"\O{}",
    "æ": r"\ae{}",
    "Æ": r"\AE{}",
    "œ": r"\oe{}",
    "ł": r"\l{}",
    "Ł": r"\L{}",
    "\N{LATIN SMALL LETTER DOTLESS I}": r"\i{}",
}
_MARKS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327"
_ACCENTS = dict(zip(_MARKS, "`'^~=u.\"rHvdc", strict=True))
_LONG_WORD, _LONGEST_CELL = 18, 600
_CHARACTERS_A_LINE, _LINES_A_PAGE = 70, 36
_EM_A_CHARACTER, _EM_BETWEEN, _MOST_EM = 0.5, 1.45, 36


def escaped(text: str) -> str:
    """Plain text, of which nothing is a command."""
    words = unicodedata.normalize("NFC", text).split()
    return " ".join(map(_word, words)).replace(r"\_\_", r"\_{}\_")


def _word(word: str) -> str:
    pieces = []
    for is_known, run in groupby(word, lambda c: _known(c) is not None):
        if is_known:
            pieces += [_known(c) or "" for c in run]
        else:
            letters = [c for c in run if unicodedata.category(c) not in ("Cc", "Cs")]
            codes = " ".join(f"U+{ord(c):04X}" for c in letters)
            pieces += [rf"\otherscript{{{''.join(letters)}}}{{[{codes}]}}"] * bool(letters)
    text = re.sub("-(?=-)", "-{}", "".join(pieces)) if "--" in word else "".join(pieces)
    if len(word) > _LONG_WORD:
        text = re.sub(r"(\\_|(?<!\\)[=/(?]|(?<=[a-z])[-.](?=[a-z]))", r"\1\\allowbreak{}", text)
    return text


def _known(character: str) -> str | None:
    if character in _SYMBOLS or " " < character <= "~":
        return _SYMBOLS.get(character, character)
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if not (letter.isascii() and letter.isalpha() and marks):
        return None
    if marks == ["\N{COMBINING OGONEK}"]:
        return _IN_T1.format(rf"\k{{{letter}}}")
    # pdflatex cannot stack accents, so a letter that has two keeps the first that it knows.
    accents = [_ACCENTS[mark] for mark in marks if mark in _ACCENTS]
    nearest = f"\\{accents[0]}{{{letter}}}" if accents else letter
    return (
        nearest if len(accents) == len(marks) == 1 else rf"\otherscript{{{character}}}{{{nearest}}}"
    )


def table(shown: Table, caveats: Sequence[str]) -> str:
    """A file to input. It needs booktabs, and longtable if it is longer than a page."""
    count, note = len(shown.columns), escaped(" ".join([shown.note, *caveats]))
    rows = [row for panel in shown.panels.values() for row in panel]
    lines = sum(1 + sum(map(_length, row)) // _CHARACTERS_A_LINE for row in rows)
    kinds = _column_kinds(shown, rows)
    head = [r"\toprule", _row(shown.columns, kinds), r"\midrule"]
    body: list[str] = []
    for title, panel in shown.panels.items():
        if title:
            heading = rf"\multicolumn{{{count}}}{{@{{}}p{{0.97\linewidth}}@{{}}}}"
            heading = heading if len(title) > _CHARACTERS_A_LINE else _flush(count)
            body += [r"\addlinespace"] * bool(body)
            body.append(rf"{heading}{{\bfseries {_cell(title)}}} \\*")
        body += [_row(row, kinds) for row in panel]
    caption = rf"\caption{{{escaped(shown.title)}}}\label{{tab:{shown.name}}}"
    layout, notes = f"{{@{{}}{''.join(kinds)}@{{}}}}", rf"\noindent\emph{{Notes:}} {note}\par"
    if lines + 2 * len(shown.panels) > _LINES_A_PAGE:
        parts = [r"% Needs \usepackage{booktabs,longtable}", r"\begingroup\footnotesize"]
        parts += [rf"\begin{{longtable}}{layout}", caption + r" \\", *head, r"\endfirsthead"]
        parts += [*head, r"\endhead", r"\bottomrule", r"\endfoot", *body, r"\end{longtable}"]
        parts += [notes] * bool(note) + [r"\endgroup"]
    else:
        parts = [r"% Needs \usepackage{booktabs}", r"\begin{table}[htbp]", caption]
        parts += [r"\footnotesize\smallskip", rf"{{\centering\begin{{tabular}}{layout}"]
        parts += [*head, *body, r"\bottomrule", r"\end{tabular}\par}\smallskip"]
        parts += [notes] * bool(note) + [r"\end{table}"]
    return "\n".join([OTHER_SCRIPT, *parts, ""])


def _flush(count: int) -> str:
    return rf"\multicolumn{{{count}}}{{@{{}}l}}"


def _column_kinds(shown: Table, rows: Sequence[Row]) -> list[str]:
    """Numbers take the room that they need. Words share the rest, and wrap if they must."""
    widths = [max(map(_length, column)) for column in zip(shown.columns, *rows, strict=True)]
    texts, numbers = widths[: shown.text_columns], widths[shown.text_columns :]
    if sum(widths) <= _CHARACTERS_A_LINE:
        return ["l"] * len(texts) + ["r"] * len(numbers)
    taken = min(_MOST_EM, _EM_A_CHARACTER * sum(numbers) + _EM_BETWEEN * (len(widths) - 1))
    weights = [min(max(width, 9), 40) for width in texts]
    rest = rf"\dimexpr(\linewidth-{taken:.1f}em)"
    return [rf"p{{{rest}*{each}/{sum(weights)}\relax}}" for each in weights] + ["r"] * len(numbers)


def _length(cell: Cell | str) -> int:
    text = cell if isinstance(cell, str) else f"{cell.text} {cell.detail}"
    return sum(1 if _known(c) or c == " " else len(" U+0000") for c in text)


def _row(row: Row, kinds: Sequence[str]) -> str:
    pairs = zip(row, kinds, strict=True)
    cells = [r"\raggedright " * kind.startswith("p") + _cell(cell) for cell, kind in pairs]
    text = re.sub(r"^\(", "{(}", " & ".join(cells))  # which a rule would take for its trimming
    return text + (r" \tabularnewline" if kinds[-1].startswith("p") else r" \\")


def _cell(cell: Cell | str) -> str:
    if isinstance(cell, str):
        return escaped(cell if len(cell) <= _LONGEST_CELL else cell[:_LONGEST_CELL] + "…")
    return _cell(cell.text) + rf" \emph{{({_cell(cell.detail)})}}" * bool(cell.detail)
