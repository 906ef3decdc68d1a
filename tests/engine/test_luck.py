from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

import econevents as ee
from econevents.engine import wakeups
from econevents.engine.luck import Luck, key_of, keys_of


def luck(who="a", purpose="p", seed=0, pulse=0):
    source = Luck(seed)
    source.begin(pulse)
    drawer = SimpleNamespace(world=SimpleNamespace(_luck=source), _key=key_of(who))
    return ee.Agent.random(drawer, purpose)


@pytest.mark.parametrize("varied", ["who", "purpose", "seed", "pulse"])
def test_first_draws_are_uniform_and_independent_along_each_key(varied):
    keys = range(5000) if varied in ("seed", "pulse") else map(str, range(5000))
    draws = np.array([luck(**{varied: key}).uniform() for key in keys])
    assert stats.kstest(draws, "uniform").pvalue > 0.001
    assert stats.pearsonr(draws[1:], draws[:-1]).pvalue > 0.001


@pytest.mark.parametrize(
    ("draw", "law"),
    [
        (lambda r: r.uniform(2, 5), stats.uniform(2, 3)),
        (lambda r: r.normal(1, 2), stats.norm(1, 2)),
        (lambda r: r.lognormal(3, 0.5), stats.lognorm(0.5, scale=3)),
        (lambda r: r.exponential(4), stats.expon(scale=4)),
    ],
)
def test_distributions(draw, law):
    stream = luck()
    assert stats.kstest([draw(stream) for _ in range(5000)], law.cdf).pvalue > 0.001


@pytest.mark.parametrize("mean", [0.3, 12, 5000])
def test_poisson_is_the_inverse_of_its_distribution(mean):
    for who in map(str, range(100)):
        assert luck(who).poisson(mean) == stats.poisson(mean).ppf(luck(who).uniform())


def test_integers_include_both_ends():
    stream = luck()
    assert {stream.integer(2, 4) for _ in range(100)} == {2, 3, 4}


def test_a_race_follows_its_weights():
    stream, weights = luck(), [1, 2, 0, 3, 4]
    counts = Counter(stream.pick("abcde", weights) for _ in range(10_000))
    assert counts["c"] == 0
    assert stats.chisquare([counts[k] for k in "abde"], [1000, 2000, 3000, 4000]).pvalue > 0.001


def test_removing_an_option_changes_only_the_choices_that_were_of_it():
    shops = list(range(50))
    for who in map(str, range(300)):
        before = luck(who).pick(shops)
        assert luck(who).pick(shops[1:]) == before or before == 0


def test_a_larger_sample_keeps_the_smaller():
    assert luck().sample(range(100), 20)[:5] == luck().sample(range(100), 5)


def test_the_bits_never_change():
    # Every stored run depends on them.
    stream = luck("resident-1", "shop", seed=7, pulse=3)
    assert [stream._bits() for _ in range(2)] == [7957787194040001636, 96297287285172249]


class Gambler(ee.Agent):
    def wake(self, world):
        draws = world.part(Casino).draws
        for _ in range(self.random("how often").integer(0, 2)):
            draws.add(self.id, self.random("stake").uniform())
        # Someone who has woken already, or has yet to, draws out of turn.
        other = self.random("other").choice(world.agents(Gambler))
        draws.add(other.id, other.random("stake").uniform())


class Casino(ee.Part):
    draws = ee.record(who=str, value=float)

    def build(self, world):
        for _ in range(60):
            world.add(Gambler())


@pytest.mark.parametrize("stop", [3600, 3601, 4500, 5401, 7199])
def test_draws_made_in_bulk_equal_those_made_one_by_one(monkeypatch, stop):
    one_by_one = ee.Simulation(ee.Scenario(Casino)).run("3h")
    monkeypatch.setattr(wakeups, "GROUP", 7)
    in_bulk = ee.Simulation(ee.Scenario(Casino)).run(stop)
    restored = in_bulk.checkpoint().fork().run("3h")
    assert in_bulk.run("3h").digest == restored.digest == one_by_one.digest


def test_a_newcomer_and_a_departed_namesake_share_a_counter_in_bulk_too(monkeypatch):
    class Succession(ee.Part):
        def pulse(self, world):
            for old in world.agents(Gambler):
                world.remove(old)
                new = world.add(Gambler(), name=old.id.removeprefix("gambler-"))
                for each in (new, old):
                    world.part(Casino).draws.add(each.id, each.random("stake").uniform())

    one_by_one = ee.Simulation(ee.Scenario(Casino, Succession)).run("3h")
    monkeypatch.setattr(wakeups, "GROUP", 7)
    assert ee.Simulation(ee.Scenario(Casino, Succession)).run("3h").digest == one_by_one.digest


def test_draws_in_bulk_are_fair_and_keyed():
    def luck():
        return ee.Simulation("exchange").world.agents()[0].random("bulk")

    keys, options = keys_of(range(20_000)), keys_of("abc")
    draws = luck().uniforms(keys)
    assert np.histogram(draws, 4, (0, 1))[0] == pytest.approx([5000] * 4, rel=0.04)
    assert luck().uniforms(keys[5:9]).tolist() == draws[5:9].tolist()
    weights = np.tile([1.0, 2, 5], (len(keys), 1))
    chosen = luck().races(keys, options, weights)
    assert np.bincount(chosen) / len(keys) == pytest.approx([1 / 8, 2 / 8, 5 / 8], abs=0.01)
    without_the_last = luck().races(keys, options[:2], weights[:, :2])
    assert (without_the_last == chosen)[chosen < 2].all()
    assert luck().races(keys[:1], options, np.zeros((1, 3))).tolist() == [-1]
