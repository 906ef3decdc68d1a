"""Stata, SPSS and Parquet files as sheets of cells. The header is line 0."""

from io import BytesIO
from typing import Any

import numpy as np

from econevents.engine.errors import InputError
from econevents.tables.cells import MOST_CELLS, Cell, Sheet, filled, tidy
from econevents.tables.frames import frame_bytes, json_sheets


def stata_sheets(data: bytes) -> list[Sheet]:
    from pyreadstat import read_dta

    return [_labelled_sheet(read_dta, data, "Stata")]


def spss_sheets(data: bytes) -> list[Sheet]:
    from pyreadstat import read_sav

    return [_labelled_sheet(read_sav, data, "SPSS")]


def _labelled_sheet(read: Any, data: bytes, program: str) -> Sheet:
    """Every kind of missing value arrives as a blank."""
    from pyreadstat import PyreadstatError, ReadstatError

    try:
        columns, about = read(BytesIO(data), output_format="dict")
    except (OverflowError, PyreadstatError, ReadstatError, ValueError) as error:
        raise InputError(
            f"The file is damaged, or is no {program} data file ({error}). Open it in {program}, "
            "and save it again."
        ) from None
    for name, kind in about.readstat_variable_types.items():
        if kind == "float" and all(isinstance(one, float | None) for one in columns[name]):
            columns[name] = _as_typed(np.array(columns[name], np.float32)).tolist()
    rows: list[list[Cell]] = [[*columns]]
    rows += [list(map(tidy, row)) for row in zip(*columns.values(), strict=True)]
    labels = {
        index: {tidy(value): str(text) for value, label in found.items() if (text := tidy(label))}
        for index, name in enumerate(columns)
        if (found := about.variable_value_labels.get(name))
    }
    return Sheet([(line, cells) for line, cells in enumerate(rows) if filled(cells)], labels=labels)


def parquet_sheets(data: bytes) -> list[Sheet]:
    import geopandas as gpd
    import pandas as pd
    from pyarrow import ArrowException
    from pyarrow.parquet import read_metadata

    try:
        about = read_metadata(BytesIO(data))
        if (cells := about.num_rows * about.num_columns) > MOST_CELLS:
            raise InputError(
                f"The file has {cells:,} cells, over the limit of {MOST_CELLS:,}. Save only the "
                "columns and rows that you need."
            )
        read: Any = gpd.read_parquet if b"geo" in (about.metadata or {}) else pd.read_parquet
        frame = read(BytesIO(data))
    except InputError:
        raise
    except (ArrowException, LookupError, OSError, TypeError, ValueError) as error:
        raise InputError(
            f"The file is damaged, or is no Parquet file ({error}). Export it again."
        ) from None
    for name in frame.select_dtypes("float32"):
        frame[name] = _as_typed(frame[name].to_numpy(np.float32, na_value=np.nan))
    return json_sheets(frame_bytes(frame))


def _as_typed(singles: np.ndarray) -> np.ndarray:
    """Stata's usual numbers have single precision, in which 60.17 is 60.169998168945."""
    return singles.astype(str).astype(float)
