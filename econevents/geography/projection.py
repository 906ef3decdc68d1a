"""Longitude and latitude as metres on a plane."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Box = tuple[float, float, float, float]
"""West, south, east and north, in degrees."""

_EQUATOR_RADIUS_M = 6_378_137.0
_ECCENTRICITY_SQUARED = 0.00669437999014


class Projection(NamedTuple):
    """The plane that touches the Earth at one point; across a town, good to a few parts in 1,000.

    It only multiplies and adds, so a stored map gives the same metres on every platform, and
    loading one needs no projection library.
    """

    lon: float
    lat: float
    east_m_per_degree: float
    north_m_per_degree: float

    @classmethod
    def around(cls, lon: float, lat: float) -> Self:
        # Rounded, since the last bits of sine and cosine differ between platforms.
        lon, lat = round(float(lon), 2) + 0.0, round(float(lat), 2) + 0.0
        squash = 1 - _ECCENTRICITY_SQUARED * math.sin(math.radians(lat)) ** 2
        degree_m = math.radians(_EQUATOR_RADIUS_M) / math.sqrt(squash)
        east = degree_m * math.cos(math.radians(lat))
        north = degree_m * (1 - _ECCENTRICITY_SQUARED) / squash
        return cls(lon, lat, round(east, 2), round(north, 2))

    def project(self, lon: ArrayLike, lat: ArrayLike) -> tuple[Any, Any]:
        return (
            np.subtract(lon, self.lon) * self.east_m_per_degree,
            np.subtract(lat, self.lat) * self.north_m_per_degree,
        )

    def metres(self, points: Floats) -> Floats:
        """Rows of (lon, lat) as rows of (x, y)."""
        return np.column_stack(self.project(points[:, 0], points[:, 1]))
