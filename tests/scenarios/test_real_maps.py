import pytest


def test_pokhara_runs_two_weeks_on_lakeside(cli, extracts):
    lakeside = extracts / "pokhara-lakeside.osm.bz2"
    run = cli("run", "pokhara", "--map", lakeside, "--until", "14d", "--out", "run", "--json")
    assert (run["status"], run["currency"], run["time"]) == ("finished", "NPR", 14 * 86400)
    assert run["metrics"]["businesses"] >= 762
    assert cli("verify", "run", "--json")["ok"]


@pytest.mark.parametrize("name", ["helsinki", "krems.osm.bz2", "pokhara-city.osm.bz2"])
def test_the_same_town_runs_on_other_maps(name, cli, request):
    source = name if name == "helsinki" else request.getfixturevalue("extracts") / name
    run = cli("run", "town", "--map", source, "--until", "3d", "--out", "run", "--json")
    assert run["metrics"]["businesses_trading"] > 20
    assert run["metrics"]["meals_missed"] < 0.1
    assert cli("verify", "run", "--json")["ok"]


def test_offline_pokhara_names_a_command_that_works(cli):
    assert "econevents run town --map helsinki" in cli("run", "pokhara", "--out", "run", status=2)
