"""A map as a parameter. The run folder keeps it compiled, so a replay needs no download."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Self

from econevents.engine.errors import InputError
from econevents.engine.inputs import Input
from econevents.geography.housing import housed
from econevents.geography.loading import load_map
from econevents.geography.maps import Map


class MapInput(Input):
    @classmethod
    def load(cls, source: Any, params: Mapping[str, Any]) -> Self:
        if not isinstance(source, Map):
            if not (isinstance(source, str) or hasattr(source, "__fspath__")):
                raise InputError(f"map={source!r} is no map. Give a name or a file.")
            source = load_map(
                source,
                box=params.get("box"),
                categories=params.get("categories"),
                need_places=params.get("businesses") is None,
            )
        if "spread_homes" in params:
            source = housed(source, spread=params["spread_homes"])
        return cls(source.name, _packed(source))

    @property
    def suffix(self) -> str:
        return ".map"

    @property
    def map(self) -> Map:
        return _unpacked(self.data)


# Every branch of a run gets the same Map, and so shares its shortest-path trees.
_packed = lru_cache(maxsize=4)(Map.to_bytes)
_unpacked = lru_cache(maxsize=4)(Map.from_bytes)
