"""Jobs in the town end by chance, by a cut in positions, and with their business."""

import pytest
from scipy import stats

import econevents as ee
from econevents.economy import Labour, Turnover


def test_one_job_in_180_ends_each_day_and_no_owner_loses_theirs():
    sim = ee.Simulation("town", map="generated", residents=1000, arrivals_per_hour=0)
    labour, held, ended = sim.world.part(Labour), {True: 0, False: 0}, {True: 0, False: 0}
    # Only the labour market's morning is played, as whole days of so many people take too long.
    sim.run("5h")
    for _ in range(40):
        before = dict(labour.jobs)
        labour.pulse(sim.world)
        for resident, job in before.items():
            kept = labour.jobs.get(resident) is job
            if resident.businesses:
                assert kept
            else:
                held[job.employer is None] += 1
                ended[job.employer is None] += not kept
    for elsewhere in held:
        low, high = stats.binom.interval(0.999, held[elsewhere], 1 / 180)
        assert 0 < low <= ended[elsewhere] <= high
    assert labour.working_elsewhere == sum(job.employer is None for job in labour.jobs.values())
    staff = {resident for payroll in labour.payrolls.values() for resident in payroll.staff}
    assert staff == {r for r, job in labour.jobs.items() if job.employer and not r.businesses}


@pytest.fixture
def labour():
    return ee.Simulation("town", map="generated", residents=100).world.part(Labour)


def test_a_cut_in_positions_ends_the_newest_jobs(labour):
    business, payroll = max(labour.payrolls.items(), key=lambda pair: len(pair[1].staff))
    (first, *later), before = payroll.staff, set(labour.jobs)
    labour.set_positions(business, 1)
    assert payroll.staff == [first]
    assert before - set(labour.jobs) == set(later) != set()


def test_a_closure_ends_the_jobs_of_the_staff_and_the_owner(labour):
    business = next(
        b
        for b, payroll in labour.payrolls.items()
        if payroll.staff and b.owner in labour.jobs and b.owner.businesses == [b]
    )
    there, before = {business.owner, *labour.payrolls[business].staff}, set(labour.jobs)
    labour.world.part(Turnover).close_down(business)
    assert before - set(labour.jobs) == there
