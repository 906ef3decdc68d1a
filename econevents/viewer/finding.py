"""Finding anyone who was ever in a run, by id, name, kind or group."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from econevents.viewer.folders import Served

_ACCENTS = "[\N{COMBINING GRAVE ACCENT}-\N{COMBINING LATIN SMALL LETTER X}]"
_UNDECOMPOSED = str.maketrans("øłđ", "old")


def matches(run: Served, text: str, most: int) -> pd.DataFrame:
    """The `id` and `name` of those that have every word of `text`, the closest first."""
    counted = run.agents()
    passing = {agent for each in _named_in_tables(run) for agent in each.drop_null().to_pylist()}
    agents = counted.reindex([*counted.index, *sorted(passing.difference(counted.index))])
    groups = {role.group for role in run.roles.sellers} | {r.group for r in run.roles.positions}
    ids = agents.index.to_series().astype(str)
    names = _texts(agents, "name").mask(lambda each: each == "", ids)
    own = _plain(ids + " " + names)
    labels = own
    for column in ["kind", *filter(None, groups)]:
        labels = labels + " " + _plain(_texts(agents, column))
    is_found = pd.Series(True, ids.index)
    for word in (wanted := _plain(pd.Series([text])).iloc[0]).split():
        is_found &= labels.str.contains(word, regex=False)
    closeness = 2 * (ids == text) + own.str.contains(wanted, regex=False)
    best = closeness[is_found].sort_values(ascending=False, kind="stable").index[:most]
    return pd.DataFrame({"id": ids[best], "name": names[best]})


def _texts(agents: pd.DataFrame, column: str) -> pd.Series:
    return agents.reindex(columns=[column])[column].astype(object).fillna("").astype(str)


def _plain(texts: pd.Series) -> pd.Series:
    """As one would type it on any keyboard, so that `kamp` finds Kämp."""
    bare = texts.str.normalize("NFKD").str.replace(_ACCENTS, "", regex=True)
    return bare.str.casefold().str.translate(_UNDECOMPOSED).str.replace("_", " ")


def _named_in_tables(run: Served) -> Iterator[pa.Array]:
    """Those who came after the start and left before the end are in no census."""
    columns = {name: table.agent_columns()[:1] for name, table in run.roles.tables.items()}
    for name, named in (columns | {"accounts": ["owner"], "actions": ["agent"]}).items():
        for file in run.table_files(name) if named and name not in run.info.left_out else ():
            if file.stem != "end":  # whose owners are in the last census
                yield _distinct(file, named[0], file.stat().st_mtime_ns)


@lru_cache(maxsize=4096)
def _distinct(file: Path, column: str, _changed: int) -> pa.Array:
    return pq.read_table(file, columns=[column], use_threads=False)[column].unique()
