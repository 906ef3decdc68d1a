"""Bad input exits with 2, names its cause, and harms nothing on disk."""

import bz2
import shlex
from pathlib import Path

import pytest

import econevents as ee

STREET = """<node id="1" lon="10" lat="50"/><node id="2" lon="10.001" lat="50"/>
<way id="1"><nd ref="1"/><nd ref="2"/><tag k="highway" v="residential"/></way>"""
SHOP = '<node id="3" lon="10" lat="50.0001"><tag k="amenity" v="cafe"/></node>'
TOWN = "run town --map generated --out new"


@pytest.fixture(scope="module")
def finished():
    return ee.Simulation("exchange", people=3).run("2d")


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run twon --out new", "Did you mean 'town'?"),
        ("run missing.py --out new", "There is no file"),
        ("run exchange --set peple=3 --out new", "Did you mean 'people'?"),
        (
            "run exchange --set people=many --out new",
            "people='many' cannot be used: input should be a valid integer",
        ),
        ("run exchange --set people=2.5 --out new", "fractional part"),
        ("run exchange --set people=1,000 --out new", "people='1,000'"),
        ("run exchange --set people=true --out new", "should be a number"),
        ("run exchange --set people=1 --out new", "greater than or equal to 2"),
        ("run exchange --set endowment=nan --out new", "finite"),
        ("run exchange --set people --out new", "NAME=VALUE"),
        ("run exchange --until 14 --out new", "'14' is not a time"),
        ("run exchange --seed -1 --out new", "A seed is a whole number"),
        ("run exchange --map helsinki --out new", "Unknown parameter 'map'"),
        ("run exchange --params none.toml --out new", "Cannot read none.toml"),
        ("run exchange --price 0.15 --out new", "Cannot read --price"),
        ("fork run --at 1d --budget-usd -1 --out new", "must be 0 or more"),
        ("run exchange --out run", "is in use"),
        ("run exchange --out streets.osm", "is in use"),
        (f"{TOWN} --set rules=stiky", "'adaptive' or 'sticky'"),
        (f"{TOWN} --set currency=KES", "--set wage="),
        (f"{TOWN} --do 'grnt(1, 2)'", "Did you mean 'grant'?"),
        (f"{TOWN} --do 'grant(amont=1, recipients=2)'", "Did you mean 'amount'"),
        (f"{TOWN} --do 'grant(1)'", "needs a value for recipients"),
        (f"{TOWN} --do 'grant(-1, 2)'", "greater than or equal to 0"),
        (f"{TOWN} --do 'grant(1, 2)@1d..2d'", "cannot be undone"),
        (f"{TOWN} --do 'grant(1, 200)@9d'", "200 recipients among 100"),
        (f"{TOWN} --do 'close_street(Nowhere)@9d'", "Unknown street 'Nowhere'"),
        (f"{TOWN} --do 'grant(__import__(\"os\").getpid(), 2)'", "Cannot read"),
        ("fork run --at 3d --out new", "the run ends at 2d"),
        ("fork run --at 1d --until 1h --out new", "is before --at"),
        ("fork run --at 1d --do people=3 --out new", "fixed once the world is built"),
        ("fork run --at 1d --do coins=3@1h --out new", "before the fork"),
        ("fork run --at 1d --do coins=3@2d..1d --out new", "must end after"),
        ("fork run --at 1d --future -1 --out new", "A future is"),
        ("fork run --at 1d --scenario town --out new", "does not extend exchange"),
        ("fork run --at 1d --out run", "is in use"),
        ("fork nowhere --at 1d --out new", "no run.json"),
        ("resume run --until 1d", "past 1d"),
        ("run town --map helsinky --out new", "Did you mean 'helsinki'?"),
        ("run town --map cut.osm.bz2 --out new", "cut short"),
        ("run town --map shops.osm --out new", "no streets"),
        ("run town --map streets.osm --out new", "no businesses"),
        ("run town --map cafe.osm --out new", "no one could eat"),
    ],
)
def test_bad_input(line, message, cli, finished):
    finished.save("run")
    for name, body in {"streets": STREET, "shops": SHOP, "cafe": STREET + SHOP}.items():
        Path(f"{name}.osm").write_text(f"<osm>{body}</osm>")
    Path("cut.osm.bz2").write_bytes(bz2.compress(Path("cafe.osm").read_bytes())[:-20])
    before = files()
    said = cli(*shlex.split(line), status=2)
    assert message in said
    assert "Traceback" not in said
    assert files() == before
    assert not Path("new").exists()


@pytest.mark.parametrize("line", ["resume run --until 3d", "fork run --at 2d --out new"])
@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: data[:99] + b"x" + data[100:]]
)
def test_a_damaged_checkpoint(line, damage, cli):
    cli("run", "exchange", "--until", "2d", "--out", "run")
    checkpoint = max(Path("run/checkpoints").iterdir())
    checkpoint.write_bytes(damage(checkpoint.read_bytes()))
    before = files()
    assert f"{checkpoint.name} is damaged" in cli(*line.split(), status=2)
    assert files() == before
    checkpoint.unlink()  # as the message advises
    cli(*line.split())
    cli("verify", "new" if "new" in line else "run", "--replay")


def test_an_error_is_json_too(cli):
    assert "Unknown scenario" in cli("list", "nope", "--json", status=2)["error"]
