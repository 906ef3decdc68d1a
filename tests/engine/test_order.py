from collections import Counter

import pytest

import econevents as ee
from econevents.engine.times import time_text


class Sleeper(ee.Agent):
    def wake(self, world):
        world.part(Diary).notes.add(self.id, "wake")

    def ring(self, world, label="ring"):
        world.part(Diary).notes.add(self.id, label)


class Diary(ee.Part):
    people: int = ee.param(5)
    notes = ee.record(who=str, what=str)

    def build(self, world):
        for _ in range(self.people):
            world.add(Sleeper())

    @ee.intervention
    def note(self, world):
        self.notes.add(self.id, "intervention")


def test_everyone_wakes_once_a_pulse_at_an_even_spread_of_seconds():
    notes = ee.Simulation(ee.Scenario(Diary), people=50).run("2d").table("notes")
    assert set(notes.groupby(["who", notes["time"] // 3600]).size()) == {1}
    assert len(notes) == 50 * 48
    assert notes["time"].is_monotonic_increasing
    assert (notes["time"] % 3600 // 900).value_counts().min() > 520


def test_the_phases_of_one_second():
    class Phases(ee.Part):
        def build(self, world):
            world.schedule(world.agents(Sleeper)[0].ring, "event", at=1)
            world.env.process(self.process(world))

        def process(self, world):
            yield world.env.timeout(1)
            world.part(Diary).notes.add(self.id, "simpy")

        def pulse(self, world):
            world.part(Diary).notes.add(self.id, "pulse")

    scenario = ee.Scenario(Diary, Phases, pulse="1s")
    notes = ee.Simulation(scenario, people=1, do="note@1s").run(2).table("notes")
    assert [*notes["what"][notes["time"] == 1]] == [
        "pulse",
        "intervention",
        "simpy",
        "event",
        "wake",
    ]


def test_no_one_wins_every_tie():
    class Alarms(ee.Part):
        def pulse(self, world):
            for sleeper in world.agents(Sleeper):
                world.schedule(sleeper.ring, "first", after=60)
                world.schedule(sleeper.ring, "second", after=60)

    notes = ee.Simulation(ee.Scenario(Diary, Alarms)).run("20d").table("notes")
    rings = notes[notes["what"] != "wake"]
    assert [*rings["what"]] == ["first", "second"] * (5 * 480)
    winners = Counter(rings.groupby("time")["who"].first())
    assert len(winners) == 5
    assert min(winners.values()) > 30


def test_events_can_be_listed_and_cancelled():
    class Alarms(ee.Part):
        def build(self, world):
            first, second = world.agents(Sleeper)[:2]
            world.schedule(first.ring, at="2h")
            world.schedule(first.ring, after="1h")
            world.schedule(second.ring, at="3h")
            assert [event.time for event in world.events(first)] == [3600, 7200]
            world.events(first)[0].cancel()
            world.remove(second)

    notes = ee.Simulation(ee.Scenario(Diary, Alarms)).run("4h").table("notes")
    assert [*notes["time"][notes["what"] == "ring"]] == [7200]
    assert "sleeper-2" not in {*notes["who"]}


def test_newcomers_wake_from_the_next_pulse_and_the_busy_not_at_all():
    class Door(ee.Part):
        def pulse(self, world):
            if world.now == 3600:
                world.add(Sleeper())
                world.agents(Sleeper)[0].busy_until = 3 * 3600

    notes = ee.Simulation(ee.Scenario(Diary, Door), people=1).run("4h").table("notes")
    hours = (notes["time"] // 3600).groupby(notes["who"]).agg(list).to_dict()
    assert hours == {"sleeper-1": [0, 3], "sleeper-1-1": [2, 3]}


def test_a_fractional_delay_is_refused():
    class Fractional(ee.Part):
        def build(self, world):
            world.env.timeout(0.5)

    with pytest.raises(ee.ScenarioError, match="whole seconds"):
        ee.Simulation(ee.Scenario(Fractional))


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90m", 5400), ("1d7h13m5s", 112_385), ("6mo", 180 * 86400), ("20y", 7200 * 86400), ("0", 0)],
)
def test_times(text, seconds):
    assert ee.seconds(text) == ee.seconds(time_text(seconds)) == seconds


@pytest.mark.parametrize("text", ["14", "1.5d", "-1d", "d", "", "2 days", 1.5, -1])
def test_bad_times(text):
    with pytest.raises(ee.InputError, match="is not a time"):
        ee.seconds(text)
