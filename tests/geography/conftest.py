from itertools import count
from xml.etree.ElementTree import Element, SubElement, tostring

import pytest

from econevents.geography import loading
from econevents.geography.loading import load_map


class Sketch:
    """OpenStreetMap objects, placed in metres east and north of 10°E 50°N."""

    def __init__(self, folder):
        self.folder = folder
        self.elements = []
        self._ids = count(1)
        self._corners = {}

    @staticmethod
    def at(x, y):
        return round(10 + x / 71_696, 7), round(50 + y / 111_229, 7)

    def node(self, x, y, **tags):
        lon, lat = self.at(x, y)
        return self._add("node", tags, lon=lon, lat=lat)

    def way(self, *points, **tags):
        for point in points:
            if point not in self._corners:
                self._corners[point] = self.node(*point)["id"]
        return self._add("way", tags, nodes=[self._corners[point] for point in points])

    def square(self, x, y, side, **tags):
        return self.way((x, y), (x + side, y), (x + side, y + side), (x, y + side), (x, y), **tags)

    def multipolygon(self, outer, inner, **tags):
        members = [{"type": "way", "ref": way["id"], "role": "outer"} for way in outer]
        members += [{"type": "way", "ref": way["id"], "role": "inner"} for way in inner]
        return self._add("relation", {"type": "multipolygon", **tags}, members=members)

    def xml(self):
        root = Element("osm", version="0.6")
        for element in self.elements:
            plain = {k: str(v) for k, v in element.items() if not isinstance(v, dict | list)}
            child = SubElement(root, plain.pop("type"), plain)
            for node in element.get("nodes", ()):
                SubElement(child, "nd", ref=str(node))
            for member in element.get("members", ()):
                SubElement(child, "member", {k: str(v) for k, v in member.items()})
            for key, value in element["tags"].items():
                SubElement(child, "tag", k=key, v=value)
        return tostring(root, encoding="utf-8", xml_declaration=True)

    def save(self, name="village.osm"):
        path = self.folder / name
        path.write_bytes(self.xml())
        return path

    def load(self, **options):
        return load_map(self.save(), **options)

    def _add(self, kind, tags, **fields):
        self.elements.append({"type": kind, "id": next(self._ids), "tags": tags, **fields})
        return self.elements[-1]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache, on disk and in memory."""
    monkeypatch.setenv("ECONEVENTS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(loading, "_loaded", {})
    return tmp_path / "cache"


@pytest.fixture
def sketch(tmp_path, cache):
    return Sketch(tmp_path)


@pytest.fixture
def village(sketch):
    """A block of 400 m by 200 m, with two businesses and a house."""
    sketch.way((0, 0), (400, 0), highway="residential", name="High Street", oneway="yes")
    sketch.way((0, 0), (0, 200), (400, 200), (400, 0), highway="footway", name="Back Lane")
    sketch.node(100, 10, tourism="hotel", name="Hôtel फेवा")
    sketch.node(300, 10, shop="bakery", name="Crust", opening_hours="Mo 08:00-12:00")
    sketch.square(200, 170, 10, building="house")
    return sketch


@pytest.fixture
def lost():
    """How many objects of one kind a map dropped for a reason that holds these words."""

    def total(town, what, why):
        return sum(n for kind, reason, n in town.dropped if kind == what and why in reason)

    return total
