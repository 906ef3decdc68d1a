"""Questions put to agents from outside their world. Nothing that they answer enters it."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, create_model

from econevents.engine.state import Agent
from econevents.engine.world import World
from econevents.minds.llm.oracle import Call, oracle_of
from econevents.minds.llm.policy import Minds
from econevents.minds.llm.tools import InvalidReplyError, Tool, chosen
from econevents.minds.thinker import Thinker

COLUMNS = ["agent", "by", "answer", "problem"]


def answers(
    world: World,
    question: str,
    agents: Sequence[Agent],
    options: Sequence[str] | None,
    rule: Callable[[Any], object] | None,
) -> list[tuple[object, ...]]:
    """A row of COLUMNS for each agent. `world` must be a copy, since observing may draw luck."""
    minds = world.find_part(Minds)
    tool, calls = _answer_tool(options), dict[Agent, Call]()
    order = (
        f"Someone asks you: {json.dumps(question, ensure_ascii=False)} Use the action answer now."
    )
    for agent in agents:
        if (
            minds
            and isinstance(agent, Thinker)
            and (minds.drives(agent) or (minds.model and minds.plans_for(agent)))
        ):
            calls[agent] = minds.question(agent, tool, order)
            oracle_of(world).ask(calls[agent], -1)
    return [
        (agent.id, "model", *_read(world, calls[agent], tool))
        if agent in calls
        else (agent.id, "rule", rule(agent) if rule else None, None)
        for agent in agents
    ]


def _answer_tool(options: Sequence[str] | None) -> Tool:
    kind: Any = Literal[tuple(options)] if options else Annotated[str, Field(max_length=2000)]
    arguments = create_model("answer", __config__=ConfigDict(extra="forbid"), answer=(kind, ...))
    return Tool("answer", "Give your answer to the question.", arguments)


def _read(world: World, call: Call, tool: Tool) -> tuple[str | None, str | None]:
    try:
        _, given = chosen(oracle_of(world).answer(call).reply, [tool])
        return tool.checked(given, call.request, {})["answer"], None
    except InvalidReplyError as error:
        return None, str(error)
