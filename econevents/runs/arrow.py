"""Rows as the engine keeps them, turned into Arrow's tables."""

import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, groupby
from typing import Any

import numpy as np
import pyarrow as pa

from econevents.engine.blocks import Block, Coded, Numbered
from econevents.engine.census import Census
from econevents.engine.recording import Columns, Record

_TYPES = {int: pa.int64(), float: pa.float64(), str: pa.string(), bool: pa.bool_()}


def drained(record: Record) -> Iterator[pa.Table]:
    """A record's waiting rows, which it then forgets. The texts of a block stay coded."""
    has_blocks, cells = record.bulk, record.drain()
    if has_blocks:
        yield from tables_of(record.columns, zip(*cells.values(), strict=True))
    else:
        yield _table(record.columns, cells)


def tables_of(columns: Columns, rows: Iterable[Sequence[Any]]) -> Iterator[pa.Table]:
    """Rows of which some may be a time and a block. There is at least one table."""
    yield _table(columns, dict.fromkeys(columns, ()))
    for is_block, alike in groupby(rows, lambda row: type(row[1]) is Block):
        if not is_block:
            yield _table(columns, dict(zip(columns, zip(*alike, strict=True), strict=True)))
            continue
        for time, block, *_ in alike:
            values = zip(columns.values(), (time, *block.values), strict=True)
            arrays = [_coded(value, block.size, _TYPES[kind]) for kind, value in values]
            yield pa.table(arrays, list(columns))


def joined(tables: Iterable[pa.Table]) -> pa.Table:
    """One after the other. Texts stay coded only if they are so in all."""
    first, *rest = tables
    full = [table for table in (first, *rest) if len(table)] or [first]
    if any(table.schema != full[0].schema for table in full):
        plain = [f.with_type(getattr(f.type, "value_type", f.type)) for f in first.schema]
        full = [table.cast(pa.schema(plain)) for table in full]
    return pa.concat_tables(full)


def codes_in(table: pa.Table) -> int:
    """The length of its longest list of coded texts."""
    coded = [column for column in table.columns if pa.types.is_dictionary(column.type)]
    return max((len(chunk.dictionary) for each in coded for chunk in each.chunks), default=0)


def _table(columns: Columns, cells: Mapping[str, Sequence[Any]]) -> pa.Table:
    return pa.table({name: _array(cells[name], kind) for name, kind in columns.items()})


def _array(cells: Sequence[Any], kind: type) -> pa.Array:
    if kind is int:  # in under half of Arrow's own time, unless a value is missing
        with suppress(struct.error):
            values = pa.py_buffer(struct.pack(f"{len(cells)}q", *cells))
            return pa.Array.from_buffers(pa.int64(), len(cells), [None, values])
    return pa.array(cells, _TYPES[kind])


def _coded(value: Any, size: int, kind: pa.DataType) -> pa.Array:
    """One value of a block as a column, with texts that repeat as codes."""
    if type(value) is Coded:
        codes, texts = value.codes.astype(np.int32), _texts(value.texts())
    elif type(value) is str:
        codes, texts = np.zeros(size, np.int32), pa.array([value])
    else:
        return _spread(value, size, kind)
    return pa.DictionaryArray.from_arrays(codes, texts, safe=False)


def _spread(value: Any, size: int, kind: pa.DataType = None) -> pa.Array:
    if type(value) is Numbered:
        return _numbered(value)
    if isinstance(value, np.ndarray):
        return pa.array(value, kind, from_pandas=True)
    return pa.repeat(pa.scalar(value, kind), size)


@lru_cache(maxsize=2)
def _texts(texts: tuple[str | Numbered, ...]) -> pa.Array:
    arrays: list[pa.Array] = []
    for kind, group in groupby(texts, type):
        alike = list(group)
        arrays += map(_numbered, alike) if kind is Numbered else [pa.array(alike, pa.string())]
    return pa.concat_arrays(arrays) if arrays[1:] else arrays[0]


@lru_cache(maxsize=4)
def _numbered(texts: Any) -> pa.Array:
    import pyarrow.compute as pc

    numbers = pa.array(np.arange(texts.size)).cast(pa.string())
    return pc.binary_join_element_wise(f"{texts.name}:", numbers, texts.ending, "")


def agents_table(census: Census) -> pa.Table:
    """A row for each agent, and then for each member of a crowd. Not all have the same columns."""
    columns = {}
    for name in dict.fromkeys(chain(["agent", "kind"], *census.rows, *census.crowds)):
        chunks = [_column([row.get(name) for row in census.rows])]
        chunks += [_spread(crowd.get(name), crowd["agent"].size) for crowd in census.crowds]
        columns[name] = _joined(chunks)
    return pa.table(columns)


def _column(values: list[Any]) -> pa.Array:
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError):  # such as numbers for one kind, text for another
        return pa.array([None if value is None else str(value) for value in values])


def _joined(chunks: list[pa.Array]) -> pa.ChunkedArray:
    tables = [pa.table([chunk], ["values"]) for chunk in chunks]
    try:
        return pa.concat_tables(tables, promote_options="permissive").column(0)
    except pa.ArrowException:
        return pa.chunked_array([chunk.cast(pa.string()) for chunk in chunks])
