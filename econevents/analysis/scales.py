"""The scale on which each observation is fitted: its own, or nearly its logarithm."""

import numpy as np

from econevents.analysis.emulators import Floats

# How far the farthest run may lie from the median, in median distances. For a normal it is about 4.
_WILD = 12


class Scale:
    """A few runs that explode would hide all the rest, so such outputs are taken by their asinh."""

    def __init__(self, outputs: Floats) -> None:
        """`outputs` has a row for each run of a wave that covers the whole ranges."""
        distances, sizes = np.abs(outputs - np.median(outputs, axis=0)), np.abs(outputs)
        usual, small = np.median(distances, axis=0), np.quantile(sizes, 0.25, axis=0)
        self._is_wild = (distances.max(axis=0) > _WILD * usual) & (usual > 0)
        self._is_wild &= (sizes.max(axis=0) > 10 * small) & (small > 0)
        # Below the knee the scale is linear, and runs there could not be told apart.
        self._knee = np.where(self._is_wild, np.where(sizes > 0, sizes, np.inf).min(axis=0), 1)

    def of(self, values: Floats) -> Floats:
        return np.where(self._is_wild, np.arcsinh(values / self._knee), values)

    def back(self, scaled: Floats) -> Floats:
        return np.where(self._is_wild, self._knee * np.sinh(scaled.clip(-600, 600)), scaled)

    def unit_at(self, values: Floats) -> Floats:
        """What a small step on this scale comes to, near these values."""
        return np.where(self._is_wild, np.hypot(self._knee, values), 1.0)
