"""Jobs end by chance, by choice, by a cut in positions, and with their firm."""

import pytest
from scipy import stats

import econevents as ee
from econevents.economy.national import Firm, Household
from econevents.economy.national.firms import Firms
from econevents.economy.national.jobs import JobMarket


@pytest.fixture
def economy(monkeypatch):
    """No one looks for work, so every job that ends stays ended."""
    monkeypatch.setattr(JobMarket, "_search", lambda *_: None)
    return lambda rate: ee.Simulation("macro", households=1000, separation_rate=rate).world


def jobs(world):
    held = {each: each.employer for each in world.agents(Household) if each.employer}
    assert held == {worker: firm for firm in world.agents(Firm) for worker in firm.staff}
    return set(held)


def ended_by_hiring_day(world):
    before = jobs(world)
    world.part(JobMarket)._match(world)
    return before - jobs(world)


@pytest.mark.parametrize("rate", [0, 0.05, 0.4, 1])
def test_jobs_end_at_the_separation_rate(economy, rate):
    world = economy(rate)
    low, high = stats.binom.interval(0.999, held := len(jobs(world)), rate)
    assert held > 800
    assert low <= len(ended_by_hiring_day(world)) <= high


def test_whoever_offers_no_work_leaves(economy):
    world = economy(0)
    leaver = world.agents(Firm)[0].staff[0]
    leaver.work = 0
    assert ended_by_hiring_day(world) == {leaver}


def test_a_firm_lays_off_those_beyond_its_positions(economy):
    world = economy(0)
    firm = max(world.agents(Firm), key=lambda each: len(each.staff))
    staff, firm.positions = set(firm.staff), len(firm.staff) - 3
    ended = ended_by_hiring_day(world)
    assert len(ended) == 3
    assert ended < staff


def test_a_failure_ends_all_of_a_firms_jobs(economy):
    world = economy(0)
    firm, before = world.agents(Firm)[0], jobs(world)
    staff = set(firm.staff)
    world.part(Firms).fail(firm)
    assert before - jobs(world) == staff != set()
