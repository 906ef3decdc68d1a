"""A restored or forked run continues as the unbroken one did."""

import shutil

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import econevents as ee
from econevents.causal.lineage import Recipe
from econevents.economy import Labour, Resident
from econevents.geography import Walker, load_map

END = 3 * ee.DAY
TOWN = {"map": "generated", "residents": 40, "arrivals_per_hour": 1}
BUSY_SECOND = ee.seconds("1d12h20m7s")


@pytest.fixture(scope="module")
def plan():
    names = [name for name in load_map("generated").edge_names if name]
    street = max(sorted(set(names)), key=names.count)
    return [
        "arrivals_per_hour=3@10h..2d",
        f"close_street({street!r})@1d9h30m..2d5h1s",
        "grant(50, 5)@1d13h",
        "minimum_wage=18@2d..2d12h",
    ]


@pytest.fixture(scope="module")
def unbroken(plan):
    return ee.Simulation("town", seed=3, do=plan, **TOWN).run(END)


@pytest.mark.slow
@settings(max_examples=2)
@example(second=BUSY_SECOND)
@given(second=st.integers(1, END - 1))
def test_a_checkpoint_restores_in_a_new_process(second, plan, unbroken, command, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    sim = ee.Simulation("town", seed=3, do=plan, out=folder, **TOWN).run(second)
    if second == BUSY_SECOND:
        assert any(walker.trip for walker in sim.world.agents(Walker))
        assert any(event.handler == "_end_shift" for event in sim.world.events())
        assert any(event.handler == "_lift" for event in sim.world.events())
    # Without the first checkpoint, a replay from the build would have to say so.
    (folder / "checkpoints" / "000000000000.checkpoint").unlink()
    resumed = command("resume", folder, "--until", "3d", hash_seed=second)
    assert resumed["digest"] == unbroken.digest
    assert resumed["metrics"] == unbroken.metrics
    assert "replayed" not in resumed["stderr"]


@pytest.mark.slow
@settings(max_examples=10)
@given(seconds=st.lists(st.integers(0, END), min_size=1, max_size=3))
def test_restoring_at_any_seconds_builds_nothing_and_changes_nothing(seconds, unbroken):
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(Recipe, "build")
        sim = unbroken.fork(0)
        for second in sorted(seconds):
            sim = sim.run(second).fork()
        sim.run(END)
    assert sim.digest == unbroken.digest
    assert sim.table("transactions").equals(unbroken.table("transactions"))
    assert sim.table("metrics").equals(unbroken.table("metrics"))


@pytest.mark.slow
@settings(max_examples=4)
@given(second=st.integers(0, END - 1), lasting=st.integers(1, ee.DAY))
def test_a_fork_equals_a_run_that_planned_the_same(second, lasting, plan, unbroken):
    more = [f"vat=0.3@{second}s..{second + lasting}s", f"grant(20, 3)@{second}s"]
    planned = ee.Simulation("town", seed=3, do=[*plan, *more], **TOWN).run(END)
    assert unbroken.fork(second, do=more).run().digest == planned.digest != unbroken.digest


@pytest.mark.slow
@settings(max_examples=3)
@given(
    forks=st.lists(
        st.tuples(st.integers(0, END - ee.DAY), st.integers(1, 3)), min_size=2, max_size=3
    )
)
def test_forks_of_forks_with_other_futures_replay(forks, unbroken):
    sim, digests = unbroken, {unbroken.digest}
    for second, future in forks:
        sim = sim.fork(second, future=future, do="import_prices=1.1").run()
        digests.add(sim.digest)
    assert len(digests) == len(forks) + 1
    assert sim.verify(replay=True)


def test_a_future_changes_nothing_before_its_fork(unbroken):
    other = unbroken.fork(BUSY_SECOND, future=1).run()
    assert BUSY_SECOND <= unbroken.compare(other).divergence.time < BUSY_SECOND + ee.HOUR


def test_a_fork_outlives_its_parent(tmp_path):
    parent = ee.Simulation("exchange", out=tmp_path / "a", checkpoint_every="1d").run("3d")
    digest = parent.fork("2d5s", do="coins=2", out=tmp_path / "b").run().digest
    shutil.rmtree(tmp_path / "a")
    child = ee.Simulation.open(shutil.move(tmp_path / "b", tmp_path / "moved"))
    assert child.verify(replay=True)
    assert child.fork("1d1h").run().digest == digest


def test_overlapping_settings_give_way_in_order():
    sim = ee.Simulation(
        "exchange", do=["coins=2@1h..4h", "coins=3@2h..3h", "coins=5@5h"], endowment=9
    )
    paid = sim.run("6h").table("transactions")
    assert [*paid.groupby(paid["time"] // 3600)["amount"].unique().map(list)] == [
        [1], [2], [3], [2], [1], [5]
    ]  # fmt: skip


def test_a_restored_town_links_its_people(unbroken):
    world = unbroken.fork().world
    assert {*world.part(Labour).jobs} <= {*world.agents(Resident)}


@pytest.mark.slow
@settings(max_examples=5)
@given(second=st.integers(0, ee.DAY), opens=st.sampled_from([0, 30_000]))
def test_plain_simpy_is_as_exact(second, opens, examples):
    def barber(**more):
        return ee.Simulation(examples / "barber.py", opens=opens, checkpoint_every="5h", **more)

    whole = barber().run("30h")
    assert whole.metrics["takings"] > 20
    assert whole.fork(second).run().digest == whole.digest
    fork = whole.fork(second, do="fee=2").run()
    assert fork.digest == barber(do=f"fee=2@{second}s").run("30h").digest != whole.digest
    assert fork.fork(second // 2, future=2).run().verify(replay=True)


def test_plain_simpy_resumes_in_a_new_process_and_says_how(examples, command, tmp_path):
    whole = ee.Simulation(examples / "barber.py", opens=30_000).run("1d")
    ee.Simulation(examples / "barber.py", opens=30_000, checkpoint_every="4h", out=tmp_path).run(
        50_001
    )
    resumed = command("resume", tmp_path, "--until", "1d")
    assert resumed["digest"] == whole.digest
    assert "uses world.env, so the run is replayed from 8h" in resumed["stderr"]
