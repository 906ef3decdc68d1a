"""A fictional town on a river, as the features that a mapper would have drawn.

It is laid out on a grid, in blocks, and then bent. It uses only `random()` and arithmetic, so a
seed gives the same town on every platform and with every version of NumPy.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from math import sqrt
from random import Random

import numpy as np
import shapely

from econevents.geography.features import Feature
from econevents.geography.projection import Floats

_BLOCK_M = 85
_DEGREE_M = 111_000
_BANK = -2  # The river runs between this row of the grid and the one below it.
_MAIN_EVERY = 4

_WORDS = (  # noqa: SIM905
    "Alder Anchor Apple Ash Barley Beacon Bell Birch Bramble Castle Cedar Chapel Cherry Clover "
    "Cooper Crown Elm Falcon Fern Ferry Forge Fox Garden Hazel Heron Holly Ivy Juniper Lantern "
    "Lark Linden Maple Meadow Mill Oak Orchard Otter Poplar Quarry Reed Rose Rowan Swan Thistle "
    "Weaver Well Willow Wren"
).split()
_TRADES = {
    "Grocers": ("shop", "convenience"),
    "Kitchen": ("amenity", "restaurant"),
    "Hotel": ("tourism", "hotel"),
    "Outfitters": ("shop", "clothes"),
    "Café": ("amenity", "cafe"),
    "Barbers": ("shop", "hairdresser"),
    "Tavern": ("amenity", "pub"),
    "Grill": ("amenity", "restaurant"),
    "Books": ("shop", "books"),
    "Bakery": ("shop", "bakery"),
    "Laundry": ("shop", "laundry"),
    "Hardware": ("shop", "hardware"),
    "Bistro": ("amenity", "restaurant"),
    "Guest House": ("tourism", "guest_house"),
    "Tea Room": ("amenity", "cafe"),
    "Gifts": ("shop", "gift"),
    "Market": ("shop", "supermarket"),
    "Takeaway": ("amenity", "fast_food"),
    "Tailors": ("shop", "tailor"),
    "Pharmacy": ("amenity", "pharmacy"),
}
"""Businesses take these in turn, which sets the shares; the first seven cover the categories."""

_Corner = tuple[int, int]
_Street = tuple[_Corner, _Corner]


def generate(businesses: int, seed: int) -> list[Feature]:
    random = Random(seed)  # noqa: S311
    radius = 3 + 0.5 * sqrt(businesses)
    land = _Land(random, radius)
    streets = list(_streets(random, radius, land))
    words = sorted(_WORDS, key=lambda _: random.random())
    ends = np.array(streets, dtype=np.float64)
    courses = land.degrees(np.linspace(ends[:, 0], ends[:, 1], num=5, axis=1))
    ways = [
        (_street_tags(street, words), shape)
        for street, shape in zip(streets, np.asarray(shapely.linestrings(courses)), strict=True)
    ]
    lots = np.array([lot for street in streets for lot in _lots(street, random, radius)])
    outlines = land.degrees(lots)
    remoteness = (_from_centre(lots[:, 0]) / radius).tolist()
    for shape, far in zip(np.asarray(shapely.polygons(outlines)), remoteness, strict=True):
        ways.append(({"building": "apartments" if far < 0.3 else "house"}, shape))
    ways.append(({"natural": "water"}, shapely.Polygon(land.degrees(_river(land, radius)))))
    middles = (outlines[:, 0] + outlines[:, 2]) / 2
    return [
        *(Feature("way", number, *way) for number, way in enumerate(ways, start=1)),
        *_businesses(businesses, middles.tolist(), remoteness, random, words),
    ]


class _Land:
    """Bends the grid, and spreads it out away from the centre."""

    def __init__(self, random: Random, radius: float) -> None:
        self._radius = radius
        self._heights = np.array([random.random() - 0.5 for _ in range(32 * 32)]).reshape(32, 32)

    def noise(self, points: Floats, blocks: float, shift: float) -> Floats:
        """Smooth hills between -0.5 and 0.5, about `blocks` apart."""
        cells, within = np.divmod(points / blocks + shift, 1)
        ease = within * within * (3 - 2 * within)
        i, j = cells[..., 0].astype(int), cells[..., 1].astype(int)
        total = np.zeros(i.shape)
        for right, up in product((0, 1), repeat=2):
            share = np.abs(1 - right - ease[..., 0]) * np.abs(1 - up - ease[..., 1])
            total += share * self._heights[(i + right) % 32, (j + up) % 32]
        return total

    def degrees(self, points: Floats) -> Floats:
        bend = [
            1.9 * self.noise(points, 6, shift) + 0.4 * self.noise(points, 2, shift + 5)
            for shift in (0.4, 11.7)
        ]
        spread = 0.8 + 0.4 * _from_centre(points)[..., None] / self._radius
        metres = (points + np.stack(bend, axis=-1)) * spread * _BLOCK_M
        return np.round(metres / _DEGREE_M, 7) + 0.0


def _from_centre(points: Floats) -> Floats:
    return np.asarray(np.sqrt(np.square(points).sum(axis=-1)))


def _streets(random: Random, radius: float, land: _Land) -> Iterator[_Street]:
    """Grow outward: each corner joins one nearer the centre, so that all are connected."""
    reach = int(1.4 * radius)
    corners = sorted(product(range(-reach, reach + 1), repeat=2), key=lambda c: sum(map(abs, c)))
    grid = np.array(corners, dtype=float)
    remoteness = _from_centre(grid) / radius + 0.6 * land.noise(grid, radius / 2, 20.5)
    built = {(0, 0)}
    for (i, j), far in zip(corners[1:], remoteness[1:].tolist(), strict=True):
        inward = [(i - (i > 0) + (i < 0), j), (i, j - (j > 0) + (j < 0))]
        ways = [(corner, (i, j)) for corner in inward if corner in built]
        ways = [way for way in ways if _is_main(way) or not _is_bridge(way)]
        if not ways or far > (1.25 if 0 in (i, j) else 1):
            continue
        built.add((i, j))
        ways.sort(key=lambda way: (not _is_main(way), random.random()))
        yield ways[0]
        yield from (way for way in ways[1:] if _is_main(way) or random.random() > 0.65 * far)


def _is_bridge(street: _Street) -> bool:
    return {street[0][1], street[1][1]} == {_BANK, _BANK - 1}


def _is_main(street: _Street) -> bool:
    (i, j), (_, next_j) = street
    if j == next_j:
        return j % _MAIN_EVERY == 0 or j in {_BANK, _BANK - 1}
    return i % _MAIN_EVERY == 0


def _street_tags(street: _Street, words: list[str]) -> dict[str, str]:
    (i, j), (_, next_j) = street
    line, kind, high = (j, "Street", "High Street") if j == next_j else (i, "Road", "Bridge Road")
    lap, word = divmod(2 * abs(line) - (line > 0), len(words))
    name = f"{words[word]} {kind}" + (f" {lap + 1}" if lap else "")
    highway = "secondary" if _is_main(street) else "residential"
    return {"highway": highway, "name": name if line else high}


def _lots(street: _Street, random: Random, radius: float) -> Iterator[list[tuple[float, float]]]:
    """The outlines of the buildings on both sides of a street, fewer toward the outskirts."""
    (i, j), (next_i, next_j) = sorted(street)
    if _is_bridge(street):
        return
    far = sqrt(i * i + j * j) / radius
    # Streets that run east take the corner lots, so that no two buildings overlap.
    for along, side in product((0.2, 0.4, 0.6, 0.8) if j == next_j else (0.4, 0.6), (-1, 1)):
        in_river = j == next_j and (j, side) in {(_BANK, -1), (_BANK - 1, 1)}
        if in_river or random.random() < 0.6 * far * far:
            continue
        half = 0.09 - far * (0.02 + 0.02 * random.random())
        front, back = 0.08, 0.29 - far * (0.06 + 0.05 * random.random())
        outline = [(-half, front), (half, front), (half, back), (-half, back)]
        if i == next_i:
            yield [(i + side * out, j + along + by) for by, out in outline]
        else:
            yield [(i + along + by, j + side * out) for by, out in outline]


def _river(land: _Land, radius: float) -> Floats:
    east = np.arange(-int(6 * radius), int(6 * radius) + 1) / 4
    middle = np.column_stack([east, np.full(len(east), _BANK - 0.5)])
    half = np.column_stack([np.zeros(len(east)), 0.28 + 0.2 * land.noise(middle, 3, 7.3)])
    return np.concatenate([middle + half, (middle - half)[::-1]])


def _businesses(
    count: int,
    sites: Sequence[list[float]],
    remoteness: list[float],
    random: Random,
    words: list[str],
) -> Iterator[Feature]:
    # Most crowd the centre, but a few, and half the groceries, follow the homes.
    central = sorted(
        range(len(sites)), key=lambda n: random.random() * (0.02 + _cube(remoteness[n]))
    )
    anywhere = sorted(range(len(sites)), key=lambda _: random.random())
    taken: set[int] = set()
    names: Counter[str] = Counter()
    queues = iter(central), iter(anywhere)
    trades = list(_TRADES)
    for number in range(count):
        trade = trades[number % len(trades)]
        key, value = _TRADES[trade]
        site = next(n for n in queues[value in {"convenience", "bakery"}] if n not in taken)
        taken.add(site)
        name = f"{words[int(random.random() * len(words))]} {trade}"
        names[name] += 1
        tags = {key: value, "name": name if names[name] == 1 else f"{name} {names[name]}"}
        yield Feature("node", number + 1, tags, shapely.Point(sites[site]))


def _cube(value: float) -> float:
    # Not `**`, whose last bit depends on the platform.
    return value * value * value
