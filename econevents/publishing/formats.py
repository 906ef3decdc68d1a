"""Tables and figures as files. The same figures give the same bytes, with no date in them."""

import re
from collections.abc import Sequence
from datetime import datetime
from io import BytesIO
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from pandas.io import stata

from econevents.analysis.contrasts import as_csv
from econevents.publishing import latex
from econevents.publishing.exhibits import Exhibits, Table

_LONGEST_NAME, _LONGEST_LABEL = 32, 80  # Stata's limits


def exhibit_files(exhibits: Exhibits, caveats: Sequence[str]) -> dict[str, bytes]:
    """Every table in each of its formats, and every figure."""
    files = {path: as_pdf(plot.figure) for path, plot in exhibits.figures().items()}
    for table in exhibits.tables:
        files |= table_files(table, caveats)
    return files


def table_files(table: Table, caveats: Sequence[str]) -> dict[str, bytes]:
    """As CSV, as Stata, and as LaTeX if it is printed."""
    data = table.data.assign(caveat=" ".join(caveats)) if caveats else table.data
    files = {f"{table.path}.csv": as_csv(data), f"{table.path}.dta": _as_stata(table, data)}
    if table.columns:
        files[f"{table.path}.tex"] = latex.table(table, caveats).encode()
    return files


def as_pdf(figure: Figure) -> bytes:
    """With its fonts embedded as TrueType, since publishers refuse Matplotlib's usual Type 3."""
    buffer = BytesIO()
    with mpl.rc_context({"pdf.fonttype": 42}):
        figure.savefig(buffer, format="pdf", metadata={"CreationDate": None})
    return buffer.getvalue()


def _as_stata(table: Table, data: pd.DataFrame) -> bytes:
    names, buffer = _stata_names(list(data.columns)), BytesIO()
    variables: Any = pd.DataFrame({names[name]: _variable(data[name]) for name in data.columns})
    variables.to_stata(
        buffer,
        write_index=False,
        version=118,
        time_stamp=datetime(1980, 1, 1),
        data_label=table.title[:_LONGEST_LABEL],
        variable_labels={own: table.label(name)[:_LONGEST_LABEL] for name, own in names.items()},
    )
    return buffer.getvalue()


def _variable(column: pd.Series) -> pd.Series:
    column = column.infer_objects()
    if column.dtype.kind == "f":
        return column.where(np.isfinite(column))
    if column.dtype.kind in "biuM":
        return column
    return column.astype(object).where(column.notna(), "").map(str).astype(object)


def _stata_names(columns: Sequence[str]) -> dict[str, str]:
    """Pandas would mend a name itself, but would then lose its label."""
    parser: Any = stata.StataParser()  # whose stubs lack this
    reserved, names = parser.RESERVED_WORDS, dict[str, str]()
    for place, column in enumerate(columns, 1):
        name = re.sub(r"\W|^(?=\d)", "_", column, flags=re.ASCII)[:_LONGEST_NAME]
        if name in reserved or name in names.values():
            name = f"{name[: _LONGEST_NAME - 5]}_{place}"
        names[column] = name
    return names
