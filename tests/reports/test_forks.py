import shutil

import pytest

import econevents as ee
from econevents.analysis import quintiles
from econevents.engine.errors import InputError
from econevents.reports import gains
from econevents.reports.arms import control_of
from econevents.runs.reading import Run

GAINS = "Who gains and who loses"


class Counter(ee.Part):
    pulses: int = 0

    def pulse(self, world):
        self.pulses += 1

    @ee.metric(cumulative=True)
    def counted(self, world):
        return self.pulses


@pytest.fixture(scope="module")
def fork(exchange):
    return exchange.fork("2d", do="coins=3").run()


def test_a_fork_shows_both_arms_with_totals_from_the_fork(fork, read):
    page = read(fork)
    assert "Forked after 2 days, with coins = 3." in page.text
    assert "one draw of luck" in page.text
    assert "econevents effect" in page.text
    # 30 people give 1 cent, or 3, in each of 48 hours.
    assert page.numbers("Given") == pytest.approx([14.4, 43.2, 28.8, 200])
    assert page.numbers("Wealth")[0] == 0


def test_fifths_are_those_at_the_fork(exchange, fork, monkeypatch):
    drawn = []
    monkeypatch.setattr(gains, "_bars", drawn.append)
    run = Run(fork.path)
    gains.gains_section(run, control_of(run, None))
    change = fork.table("agents")["wealth"] - exchange.table("agents")["wealth"]
    expected = change.groupby(quintiles(fork.table("baseline")["wealth"])).mean()
    assert drawn[0].to_dict() == pytest.approx(expected.to_dict())


@pytest.mark.slow
def test_a_town_fork_maps_the_difference(town, read):
    boom = town.fork("1d", do="arrivals_per_hour=20").run()
    page = read(boom)
    assert "Figure: Difference in revenue" in page.figures
    ours, theirs = (s.table("agents").set_index("agent")["sales"].dropna() for s in (boom, town))
    more = (ours.sub(theirs, fill_value=0) > 0).sum()
    assert more
    assert f"{more} sold more" in page.text


def test_a_fork_that_changes_nothing_says_so(exchange, read):
    page = read(exchange.fork("2d").run())
    assert "No metric differs" in page.text
    assert page.numbers("Wealth") == [0, 0, 0, 30]


@pytest.mark.parametrize(("until", "given"), [("3d5h", 7.2), ("6d", 14.4)])
def test_arms_that_end_apart_are_compared_only_where_both_ran(exchange, read, until, given):
    page = read(exchange.fork("2d", do="coins=3").run(until))
    assert page.numbers("Given")[:2] == pytest.approx([given, 3 * given])
    assert "so they are not compared" in page.text
    assert GAINS not in page.sections


def test_a_fork_from_its_parents_end_has_nothing_to_compare(exchange, read):
    page = read(exchange.fork(do="coins=3@5d..6d", future=2).run("6d"))
    assert "coins = 3 after 5 days, for 1 day, and with the new luck of future 2." in page.text
    assert "Nothing after they part can be compared" in page.text
    assert "What changed" not in page.sections


def test_a_fork_between_readings_says_where_totals_start(exchange, read):
    page = read(exchange.fork("2d7h", do="coins=3").run())
    assert "the last reading before the fork, after 2 days" in page.text


def test_a_total_that_only_the_fork_has_is_zero_in_its_parent(exchange, read):
    extended = exchange.fork("2d", scenario=exchange.scenario.extend(Counter)).run()
    assert read(extended).numbers("Counted") == [0, 48, 48]


def test_against_stands_in_for_a_missing_parent(exchange, read):
    orphan = exchange.fork("2d", do="coins=3").run()
    shutil.rmtree(orphan.path / "parent")
    assert "no record of its parent" in read(orphan).text
    page = read(orphan, against=exchange)
    assert page.numbers("Given")[:2] == pytest.approx([14.4, 43.2])
    assert GAINS in page.sections


def test_against_replaces_the_parent_and_strangers_are_not_paired(fork, read):
    stranger = ee.Simulation("exchange", people=10, endowment=1, seed=1).run("4d")
    page = read(fork, against=stranger)
    assert page.numbers("Given")[:2] == pytest.approx([9.6, 57.6])
    assert "with seed 1, people=10" in page.text
    assert GAINS not in page.sections


def test_currencies_are_not_mixed(fork, town):
    with pytest.raises(InputError, match="same currency"):
        fork.report(against=town)


def test_a_damaged_parent_is_named(exchange):
    fork = exchange.fork("2d")
    (fork.path / "parent" / "metrics.parquet").write_bytes(b"cut short")
    with pytest.raises(InputError, match=r"metrics\.parquet is damaged"):
        fork.report()
