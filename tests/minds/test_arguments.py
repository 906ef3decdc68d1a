"""The types that an action's arguments may have, when a model takes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import Enum
from typing import Annotated

import pytest
from pydantic import BaseModel, Field

import econevents as ee
from econevents.minds import Chooser, Minds


class Member(Chooser):
    ROLE = "You are in a club."


class Stall(ee.Agent):
    pass


class Side(Enum):
    BUY = "buy"
    SELL = "sell"


@dataclass
class Bid:
    """At a price."""

    side: Side
    cents: int


class Basket(BaseModel):
    bids: list[Bid]


class Tree(BaseModel):
    branches: list["Tree"]


@dataclass
class Gift:
    to: Member


SIDE = {"enum": ["buy", "sell"], "type": "string"}
BID = {
    "description": "At a price.",
    "properties": {"side": SIDE, "cents": {"type": "integer"}},
    "required": ["side", "cents"],
    "type": "object",
}
BASKET = {
    "properties": {"bids": {"items": BID, "type": "array"}},
    "required": ["bids"],
    "type": "object",
}
ID = {"description": "an id", "type": "string"}
SCALAR = {"anyOf": [{"type": kind} for kind in ("number", "string", "boolean")]}


def pairs(value):
    """Some providers cannot fill an object whose keys are free."""
    both = {"key": {"type": "string"}, "value": value}
    return {"type": "array", "items": {"type": "object", "properties": both, "required": [*both]}}


@pytest.fixture
def act(server):
    """Has a model send `sent` as a `kind`. Gives its schema, what arrived, and the problem."""

    def run(kind, sent):
        received = []

        class Club(ee.Part):
            def build(self, world):
                for agent in (Member(), Member(), Member(), Stall()):
                    world.add(agent)

            @ee.observation(Member)
            def company(self, world, member):
                return {"here": [world.agents(Member)[1], *world.agents(Stall)]}

            @ee.action
            def propose(self, member: Member, what: kind):
                """Propose something."""
                received.append(what)

        server.script = lambda request, luck: ("propose", {"what": sent})
        scenario = ee.Scenario(Club, Minds, model="openai/scripted", llm_agents=1, repairs=0)
        sim = ee.Simulation(scenario, seed=1, llm=server.llm()).run("2h")
        assert sim.checkpoint()
        shown = server.requests[0]["tools"][0]["function"]["parameters"]["properties"]["what"]
        return shown, received[:1], sim.table("decisions")["problem"].fillna("")[0]

    return run


@pytest.mark.parametrize(
    ("kind", "schema", "sent", "value"),
    [
        (Side, SIDE, "buy", Side.BUY),
        (Side | None, SIDE, "buy", Side.BUY),
        (list[Side], {"items": SIDE, "type": "array"}, ["sell"], [Side.SELL]),
        (
            dict[str, Side],
            pairs(SIDE),
            [{"key": "tea", "value": "buy"}],
            {"tea": Side.BUY},
        ),
        (
            tuple[Side, int],
            {"items": {"anyOf": [SIDE, {"type": "integer"}]}, "type": "array"}
            | {"minItems": 2, "maxItems": 2},
            ["buy", 2],
            (Side.BUY, 2),
        ),
        (Bid, BID, {"side": "buy", "cents": 3}, Bid(Side.BUY, 3)),
        (Basket, BASKET, {"bids": []}, Basket(bids=[])),
        (int | None, {"type": "integer"}, None, None),
        (Annotated[int | None, Field(ge=-5)], {"type": "integer"}, -1, -1),
        (dict[str, float], pairs(SCALAR), {"rate": -1}, {"rate": -1}),
    ],
)
def test_a_model_is_shown_a_type_and_the_action_receives_it(kind, schema, sent, value, act):
    assert act(kind, sent) == (schema, [value], "")


@pytest.mark.parametrize("kind", [list[Member], Sequence[Member] | None, tuple[Member, ...]])
def test_several_agents_are_named_by_a_list_of_ids(kind, act):
    shown, (agents,), _ = act(kind, ["member-2", "member-1"])
    assert shown == {"items": ID, "type": "array"}
    assert [agent.id for agent in agents] == ["member-2", "member-1"]


@pytest.mark.parametrize("other", ["member-3", "stall-1"])
def test_each_id_in_a_list_must_be_known_and_of_the_class(other, act):
    problem = "what must be the id of a member known to you."
    assert act(list[Member], ["member-2", other])[1:] == ([], problem)


def test_an_agent_may_be_of_either_class(act):
    shown, (agent,), _ = act(Member | Stall, "stall-1")
    assert (shown, agent.id) == (ID, "stall-1")


@pytest.mark.parametrize(
    ("kind", "sent"),
    [
        (int | None, -1),
        (int | float, -1),
        (str | None, "x" * 501),
        (list[float], [1, -1]),
        (Annotated[list[int], Field(max_length=2)], [-1]),
        (tuple[str, int], ["tea", 10**10]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_limits_reach_into_unions_and_lists(kind, sent, act):
    _, received, problem = act(kind, sent)
    assert not received
    assert problem.startswith("Bad arguments for propose. what")


@pytest.mark.parametrize(
    "kind",
    [Tree, Gift, set[str], dict[Member, int], dict[Side, int], Member | str, date, ee.Account],
)
def test_a_type_that_a_model_cannot_give_is_named(kind, act):
    with pytest.raises(ee.ScenarioError, match=r"Club\.propose.*`what`"):
        act(kind, None)


def test_farmers_are_told_when_a_pledge_is_collected(server):
    options = {"model": "openai/scripted", "llm_agents": 1, "max_turns": 1}
    ee.Simulation("governance", seed=1, llm=server.llm(), **options).run("2y")
    tools = [tool["function"] for request in server.requests for tool in request["tools"]]
    pledge = next(tool for tool in tools if tool["name"] == "pledge")
    assert "collected only if" in pledge["description"]


def test_an_action_that_no_model_is_offered_may_take_anything(server):
    class Fair(ee.Part):
        def build(self, world):
            world.add(Member())

        @ee.action
        def stock(self, stall: Stall, goods: set[str]):
            """Fill a stall."""

    ee.Simulation(ee.Scenario(Minds, Fair), model="openai/scripted", llm=server.llm()).run("1h")
    assert [tool["function"]["name"] for tool in server.requests[0]["tools"]] == ["wait"]
