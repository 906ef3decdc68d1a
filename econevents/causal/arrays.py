"""How arrays lie in memory. Views of one array stay views, and each keeps its order and flags."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from econevents.engine.contents import bases_of

_ALIGNMENT = 16


def blocks_of(arrays: Mapping[int, np.ndarray], constants: Mapping[int, str]) -> list[Any]:
    """The stretches of memory that the arrays lie in, but for ordinary arrays that lie alone.

    Each is its size; the constant that it is, if any; the number of the array that owns it, if that
    is saved, and its type and shape; and the offset, strides and flag of each array, by number.
    """
    groups: defaultdict[int, dict[int, np.ndarray]] = defaultdict(dict)
    for number, array in arrays.items():
        groups[id(bases_of(array)[-1] if array.size else array)][number] = array
    blocks = []
    for key, group in groups.items():
        first = next(iter(group.values()))
        if len(group) > 1 or key in constants or not first.flags.carray:
            blocks.append(_block(group, constants.get(key) if first.size else None))
    return blocks


def _block(group: Mapping[int, np.ndarray], constant: str | None) -> list[Any]:
    chain = bases_of(next(iter(group.values())))
    whole = [each for each in chain if isinstance(each, np.ndarray)][-1]
    bounds = [byte_bounds(each) for each in (*group.values(), *([whole] if constant else []))]
    low, high = min(low for low, _ in bounds), max(high for _, high in bounds)
    low -= (low - byte_bounds(whole)[0]) % _ALIGNMENT if whole.size and whole.flags.forc else 0
    owners = [[n, a.dtype.str, a.shape] for n, a in group.items() if a.flags.owndata and a.size]
    places = {
        number: [array.ctypes.data - low, array.strides, array.flags.writeable]
        for number, array in group.items()
    }
    return [high - low, constant, owners[0] if owners else None, places]


class Memory:
    """Lays arrays out again as `blocks_of` found them."""

    def __init__(self, blocks: list[Any], constants: Mapping[str, Any]) -> None:
        self.changed: set[str] = set()
        """The constants that no longer hold what their views did."""
        self._places: dict[int, tuple[np.ndarray, str | None, bool, list[Any]]] = {}
        self._read_only: list[np.ndarray] = []
        for size, constant, owner, places in blocks:
            whole, name = constants.get(constant), constant
            if not isinstance(whole, np.ndarray) or whole.nbytes != size or whole.dtype.hasobject:
                self.changed |= {name} & constants.keys()
                whole, name = np.zeros(size, np.uint8), None
                if owner:
                    number, dtype, shape = owner
                    whole = np.ndarray(shape, _checked(dtype), strides=places[number][1])
            for number, place in places.items():
                self._places[number] = (whole, name, bool(owner) and owner[0] == number, place)

    def array(self, number: int, dtype: str, shape: list[int], data: bytes) -> np.ndarray:
        saved = np.frombuffer(data, dtype).reshape(shape)
        if number not in self._places:
            return saved.copy()
        whole, constant, is_owner, (offset, strides, writeable) = self._places[number]
        if not saved.size:
            array = saved.copy()
        elif is_owner and not constant:
            array = whole
        else:
            array = np.ndarray(shape, dtype, whole.ravel("K").view(np.uint8), offset, strides)
        if not constant:
            array[...] = saved
        elif array.tobytes() != data:
            self.changed.add(constant)
        if not writeable:
            self._read_only.append(array)
        return array

    def finish(self) -> None:
        for array in self._read_only:
            array.flags.writeable = False


def _checked(dtype: str) -> np.dtype[Any]:
    # This raises for a type that holds pointers, which no file may supply.
    return np.frombuffer(b"", dtype).dtype
