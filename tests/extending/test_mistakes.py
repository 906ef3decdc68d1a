"""The usual mistakes get an error that names the user's field or line, and the fix."""

from pathlib import Path

import pytest

SCENARIO = """\
import random
import econevents as ee

class Person(ee.Agent):
    wallet: ee.Account
    rule: object = None

    def wake(self, world):
        friend = self.random("friend").choice(world.agents(Person))
        {wake}

class Gifts(ee.Part):
    gift: float = ee.param(5)

    def build(self, world):
        for _ in range(5):
            person = world.add(Person(wallet=world.open_account(900)))
        {build}

class Other(ee.Part):
    {other}

scenario = ee.Scenario(Gifts, Other)
"""


def write(wake="pass", build="pass", other="pass"):
    Path("mine.py").write_text(SCENARIO.format(wake=wake, build=build, other=other))


@pytest.mark.parametrize(
    ("mistake", "phrases"),
    [
        ({"build": "person.mood = 0.5"}, ["Person.mood is not declared", "Add `mood: float`"]),
        ({"wake": "self.mood = 1"}, ["Person.mood is not declared"]),
        ({"build": "self.seen = []"}, ["Gifts.seen is not declared"]),
        ({"build": "Person(wallet=None, age=3)"}, ["no field 'age'", "mine.py, line 18"]),
        ({"build": "Person()"}, ["needs a value for 'wallet'", "line 18"]),
        (
            {"build": "person.rule = lambda x: x"},
            ["Person.rule holds a function (lambda)", "method"],
        ),
        ({"wake": "self.rule = [{1: (n for n in [])}]"}, ["Person.rule holds a generator"]),
        ({"wake": "world.schedule(lambda w: 0, after=5)"}, ["self.method", "line 10"]),
        (
            {"wake": "world.pay(self.wallet, friend.wallet, 2.5)"},
            ["not 2.5", "world.money(x)", "mine.py, line 10", "While person-"],
        ),
        ({"wake": "world.pay(self, friend, 2)"}, ["person.wallet", "line 10"]),
        ({"other": "gift: int = ee.param(1)"}, ["Both Gifts and Other", "'gift'", "rename"]),
        ({"other": "rate = ee.param(1)"}, ["Other.rate needs a type"]),
        ({"other": "seen = []"}, ["Other.seen has no annotation", "line 20"]),
        ({"build": "self.gift = 6"}, ["Gifts.gift is a parameter", "line 18"]),
        ({"other": "m = ee.metric(lambda self, world: 'x')"}, ["metric 'm' gave 'x'"]),
    ],
    ids=str,
)
def test_a_mistake_is_named(mistake, phrases, cli):
    write(**mistake)
    said = cli("run", "mine.py", "--until", "2h", "--out", "run", status=2)
    assert [phrase for phrase in phrases if phrase not in said] == []
    assert "Traceback" not in said


def test_the_users_own_exception_is_shown_with_the_agent_and_the_time(cli):
    write(wake="1 / (world.now < 3600)")
    said = cli("run", "mine.py", "--out", "run", status=1)
    assert 'mine.py", line 10' in said
    assert "was awake, at 1h" in said


def test_replay_shows_where_global_randomness_first_diverges(cli):
    write(wake="world.pay(self.wallet, friend.wallet, random.randrange(99) * (world.now > 7200))")
    cli("run", "mine.py", "--until", "6h", "--out", "run")
    cli("verify", "run")
    said = cli("verify", "run", "--replay", status=1)
    assert "part at 2h" in said
    assert "in transactions" in said
    assert "`random` module" in said
    assert "gave another history" in cli("fork", "run", "--at", "5h", "--out", "fork", status=1)
    assert not Path("fork").exists()
