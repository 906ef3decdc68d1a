"""Downloads, from a stand-in for Overpass and Nominatim on loopback."""

import gzip
import json
import socket
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from urllib.parse import unquote_plus

import pytest
import shapely

from econevents.engine.errors import InputError
from econevents.geography import download, loading
from econevents.geography.geocoding import choose
from econevents.geography.loading import load_map

pytestmark = pytest.mark.slow  # each download starts a process

BOX = "9.99,49.99,10.01,50.01"
WAY_OUT = r".*econevents run town --map helsinki --out DIR.*--map FILE"


class StandIn(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(unquote_plus(self.path))
        self.answer(self.server.nominatim)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append(unquote_plus(body.decode()))
        self.answer(self.server.overpass)

    def answer(self, reply):
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

    def log_message(self, *_):
        """Keep the tests' output clean."""


@pytest.fixture
def server(cache, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.requests, server.status = [], 200
        server.overpass, server.nominatim = {"elements": []}, []
        for service in ("OVERPASS", "NOMINATIM"):
            monkeypatch.setenv(
                f"ECONEVENTS_{service}_URL", f"http://127.0.0.1:{server.server_port}"
            )
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("ECONEVENTS_OFFLINE")
        thread = Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


def test_a_box_gives_the_map_that_its_file_gives(server, village, cache):
    server.overpass = {"elements": village.elements}
    resolver = socket.getaddrinfo
    assert load_map(BOX).digest == village.load().digest
    assert socket.getaddrinfo is resolver

    for entry in cache.glob("*/*"):
        entry.write_bytes(entry.read_bytes()[:50])
    loading._loaded.clear()
    assert load_map(BOX).digest == village.load().digest
    assert len(server.requests) == 2


def test_pokhara_is_downloaded_once(server, village, monkeypatch):
    for element in village.elements:
        if element["type"] == "node":
            element.update(lon=element["lon"] + 73.96, lat=element["lat"] - 21.79)
    server.overpass = {"elements": village.elements}
    town = load_map("pokhara")
    assert (town.name, town.currency, len(town.places)) == ("pokhara", "NPR", 2)
    (query,) = server.requests
    assert "28.195000 83.945000" in query

    monkeypatch.setenv("ECONEVENTS_OFFLINE", "1")
    loading._loaded.clear()
    assert load_map("pokhara").digest == town.digest
    part = load_map("pokhara", box=(83.9, 28.2, 83.962, 28.3), categories={"bar": {"tags": {}}})
    assert len(part.places) == 1


def test_a_place_is_clipped_to_its_outline(server, extracts):
    network, buildings, server.nominatim = (
        json.loads(
            gzip.decompress((extracts / f"overpass/kamppi-{name}-2024.json.gz").read_bytes())
        )
        for name in ("network", "buildings", "nominatim")
    )
    server.overpass = {"elements": network["elements"] + buildings["elements"]}
    town = load_map("place:Kamppi, Helsinki")
    assert "q=Kamppi, Helsinki" in server.requests[0]
    outline = shapely.geometry.shape(server.nominatim[0]["geojson"])
    assert shapely.contains_xy(outline.buffer(1e-6), town.lon, town.lat).all()
    assert town.edges_named("Fredrikinkatu")
    assert len(town.buildings) > 300
    assert town.places


def result(number, where, shape, importance):
    return {
        "osm_type": "relation" if shape.area else "node",
        "osm_id": number,
        "name": "Newtown",
        "display_name": f"Newtown, {where}",
        "lon": str(shape.centroid.x),
        "lat": str(shape.centroid.y),
        "importance": importance,
        "geojson": shapely.geometry.mapping(shape),
    }


POINT = result(1, "Here", shapely.Point(10, 50), 0.6)
OUTLINE = result(2, "Here", shapely.box(9.99, 49.99, 10.01, 50.01), 0.5)
NAMESAKE = result(3, "Far Away", shapely.box(-70.01, 40, -70, 40.01), 0.52)
HERE = "'Newtown, Here' at longitude 10.0000, latitude 50.0000"


def test_a_namesake_is_not_taken_for_a_place_that_is_only_a_point(server):
    server.nominatim = [POINT, NAMESAKE]
    with pytest.raises(InputError, match=f"{HERE}, has no outline.*place:R3 for 'Newtown, Far"):
        load_map("place:Newtown")
    assert len(server.requests) == 1


def test_a_place_chosen_by_its_id_is_named_whenever_it_is_loaded(server, village, caplog):
    server.nominatim, server.overpass = [OUTLINE], {"elements": village.elements}
    assert load_map("place:R2").summary()["matched"] == HERE
    assert server.requests[0].startswith("/lookup")
    loading._loaded.clear()
    load_map("place:R2")
    assert caplog.text.count(f"place:R2 is {HERE}.") == len(server.requests) == 2


@pytest.mark.parametrize(
    ("results", "box"),
    [
        ([POINT, NAMESAKE, OUTLINE], None),
        ([OUTLINE, NAMESAKE | {"importance": 0.3}], None),
        ([NAMESAKE, OUTLINE], (9, 49, 11, 51)),
    ],
)
def test_a_point_or_a_clear_lead_or_a_box_settles_the_place(results, box):
    outline, matched = choose(results, box)
    assert (outline.bounds, matched) == ((9.99, 49.99, 10.01, 50.01), HERE)


def test_places_that_match_equally_well_are_listed():
    with pytest.raises(InputError, match=r"equally well.*place:R3 .*place:R2 "):
        choose([NAMESAKE, OUTLINE], None)


@pytest.mark.parametrize(
    ("source", "status", "reply", "cause"),
    [
        (BOX, 500, b"oops", "answered 500"),
        (BOX, 200, b"<html>Sign in to the Wi-Fi</html>", "no usable reply"),
        (BOX, 200, {"elements": [], "remark": "runtime error: timed out"}, "stopped early"),
        (BOX, 200, {"elements": []}, "nothing is mapped.*longitude first"),
        ("0,40,10,50", 200, {}, "km², and the limit"),
        ("place:Atlantis", 200, {}, "no outline by that name"),
    ],
)
def test_a_failed_download_is_explained_and_not_cached(server, cache, source, status, reply, cause):
    server.status, server.overpass = status, reply
    with pytest.raises(InputError, match=cause + WAY_OUT):
        load_map(source)
    assert not cache.exists()


def test_a_busy_server_is_given_up_on(server, monkeypatch):
    server.status = 429
    monkeypatch.setattr(download, "DEADLINE_S", 3)
    with pytest.raises(InputError, match="within 3 seconds" + WAY_OUT):
        load_map("pokhara")


def test_with_no_network_the_error_names_a_command_that_works(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(InputError, match="Check the network" + WAY_OUT):
        load_map("pokhara")


@pytest.mark.parametrize("source", ["pokhara", BOX, "place:Krems, Austria"])
def test_offline_asks_nothing(server, monkeypatch, source):
    monkeypatch.setenv("ECONEVENTS_OFFLINE", "1")
    with pytest.raises(InputError, match="ECONEVENTS_OFFLINE" + WAY_OUT):
        load_map(source)
    assert server.requests == []
