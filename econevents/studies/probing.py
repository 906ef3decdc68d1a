"""Trying a model on a run's own requests: validity, cost, and what moves its answers."""

from __future__ import annotations

import json
import logging
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from econevents.engine.errors import InputError
from econevents.engine.state import Agent
from econevents.minds.llm import client
from econevents.minds.llm.oracle import Call, Oracle, key_of
from econevents.minds.llm.settings import LLM, StoppedError
from econevents.minds.llm.tools import InvalidReplyError, Tool, chosen, quoted
from econevents.runs.tape import NANO, Entry, Tape
from econevents.simulation import Simulation
from econevents.studies.listening import Silent, ask_all, listen

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger("econevents")

USUAL_REQUESTS = 30
USUAL_WORDS = ("income", "pay", "price", "cost")
AS_IT_IS, AGAIN, REWORDED = "as it is", "asked again", "reworded"
_RISE = 1.25


class Heard(NamedTuple):
    request: str
    tools: list[Tool]
    agents: Mapping[str, Agent]
    stands_for: float = 1
    """How many of the run's requests."""


@dataclass(frozen=True, repr=False)
class Probe:
    """What a model made of a run's requests. Costs are None if its price is unknown."""

    model: str
    replies: pd.DataFrame
    """A row for each: its `request`, `variant`, `action`, `arguments`, `problem` and tokens."""
    requests_in_run: tuple[int, int]
    """The least and the most, without repairs."""
    seconds: float
    """For each call, at the concurrency that was used."""

    def validity(self) -> pd.DataFrame:
        """For each action that it chose on the unchanged requests, the share that was valid."""
        own = self.replies[self.replies["variant"] == AS_IT_IS]
        return own.groupby("action").agg(
            replies=("problem", "size"),
            valid=("problem", lambda problems: problems.isna().mean()),
            commonest_problem=("problem", lambda problems: [*problems.mode(), ""][0]),
        )

    def movements(self) -> pd.DataFrame:
        """For each variant, how often the action differs, and the mean change in each number."""
        from econevents.analysis.movements import movements

        return movements(self.replies, AS_IT_IS)

    def costs(self) -> dict[str, float | None]:
        """The tokens, dollars and seconds of the run's mean call."""
        own = self.replies[self.replies["variant"] == AS_IT_IS]
        keys = ("prompt_tokens", "completion_tokens", "cost_usd")
        means = np.average(own[[*keys]].astype(float), axis=0, weights=own["stands_for"])
        known = [None if np.isnan(mean) else mean for mean in means.tolist()]
        return {**dict(zip(keys, known, strict=True)), "seconds": self.seconds}

    def __repr__(self) -> str:
        tables = (
            each.to_string(float_format="{:.3g}".format)
            for each in (self.validity(), self.movements())
        )
        return "\n".join([f"Probe of {self.model}", *tables, str(self.costs())])


def probe(
    run: Simulation,
    model: str,
    *,
    requests: int = USUAL_REQUESTS,
    move: Sequence[str] = (),
    llm: LLM | None = None,
    **params: Any,
) -> Probe:
    """Put a sample of a run's requests to a model: as they are, again, reworded, and changed.

    For each word in `move`, the facts with that word in their name are raised by a quarter. If the
    run had no model, or `params` change it, its rules decide and the requests are those that a
    model would have had. A cap or an outage ends it early, with what it has.
    """
    import pandas as pd

    heard, total = overheard(run, model, requests, params)
    calls = variants(heard, model, move)
    client.litellm()  # whose import takes seconds, which are not the model's
    with tempfile.TemporaryDirectory() as folder:
        tape, start = Tape(Path(folder)), time.perf_counter()
        try:
            ask_all([*calls.values()], tape, llm or LLM())
        except StoppedError as stop:
            if not tape.get(next(iter(calls.values())).key):
                raise
            log.warning("Stopped early. %s", stop)
        seconds = time.perf_counter() - start
        entries = {key: entry for key, call in calls.items() if (entry := tape.get(call.key))}
    rows = [
        {"request": at, "variant": name, **_read(heard[at], entry, is_changed=name != AS_IT_IS)}
        for (at, name), entry in entries.items()
    ]
    return Probe(model, pd.DataFrame(rows), total, seconds / len(entries))


def overheard(
    run: Simulation, model: str, count: int, params: Mapping[str, Any]
) -> tuple[list[Heard], tuple[int, int]]:
    """A sample in which each kind of question has an equal share, and how many there were."""
    recipe, tape = run._recipe, Tape(run.path)
    if count < 1:
        raise InputError("Ask for 1 or more requests.")
    if "plans" not in recipe.scenario.parameters:
        raise InputError(f"{recipe.scenario.name} has no agents that a model can decide for.")
    oracle = Oracle(tape)
    if params or not tape.tokens():
        given = {**recipe.params, **params, "model": model}
        recipe, oracle = (
            replace(recipe, params=recipe.scenario._resolve(given)),
            Silent(tape, LLM()),
        )
    world, luck = recipe.build(), np.random.default_rng(0)
    kept, seen = defaultdict[str, list[Heard]](list), defaultdict[str, int](int)

    def hear(call: Call, tools: list[Tool], _: object) -> None:
        kind = " ".join(tool.name for tool in tools)
        seen[kind] += 1
        if (at := int(luck.integers(seen[kind]))) < count:  # a reservoir, which stays shuffled
            kept[kind].insert(
                at, Heard(call.request, tools, {each.id: each for each in world.agents()})
            )
            del kept[kind][at + 1 : at + 1 + (len(kept[kind]) > count)]

    listen(world, run.time, oracle, hear)
    if not seen:
        raise InputError(f"No agent would have asked a model anything in {run.path}. Run it on.")
    in_turn = sorted([(at, kind) for kind, own in kept.items() for at in range(len(own))])
    taken = Counter(kind for _, kind in in_turn[:count])
    sample = [kept[k][at]._replace(stands_for=seen[k] / taken[k]) for at, k in in_turn[:count]]
    total, values = sum(seen.values()), recipe.params
    # Where rules decided, each request that a model would have had may have led to further turns.
    has_turns = isinstance(oracle, Silent) and not (values["plans"] or values["stand_in"])
    return sample, (total, total * values["max_turns"] if has_turns else total)


def variants(
    heard: Sequence[Heard], model: str, move: Sequence[str]
) -> dict[tuple[int, str], Call]:
    changes: dict[str, Callable[[dict[str, Any]], str]] = {AS_IT_IS: quoted, AGAIN: quoted}
    changes[REWORDED] = _as_lines
    for word in move or USUAL_WORDS:
        changes[f"{word} +25%"] = partial(lambda w, facts: quoted(_raised(facts, w)), word)
    calls = {}
    for at, each in enumerate(heard):
        request = json.loads(each.request) | {"model": model}
        situation, _, order = request["messages"][-1]["content"].partition("\n\n")
        facts = json.loads(situation)
        for name, change in changes.items():
            if (text := change(facts)) != quoted(facts) or name in (AS_IT_IS, AGAIN):
                request["messages"][-1]["content"] = f"{text}\n\n{order}"
                seed = {"seed": request["seed"] ^ (name == AGAIN)} if "seed" in request else {}
                calls[at, name] = Call(key_of(at, name), "", 0, json.dumps(request | seed))
    for word in move:
        if not any(name == f"{word} +25%" for _, name in calls):
            raise InputError(f"No request has a number other than 0 with {word!r} in its name.")
    return calls


def _as_lines(facts: Mapping[str, Any]) -> str:
    """The same facts, backwards and in plain words."""
    return "\n".join(f"{key.replace('_', ' ')}: {quoted(facts[key])}" for key in reversed([*facts]))


def _raised(value: Any, word: str, *, is_named: bool = False) -> Any:
    if isinstance(value, dict):
        return {key: _raised(each, word, is_named=word in key) for key, each in value.items()}
    if isinstance(value, list):
        return [_raised(each, word, is_named=is_named) for each in value]
    if is_named and type(value) in (int, float):
        return round(value * _RISE, None if type(value) is int else 2)
    return value


def _read(heard: Heard, entry: Entry, *, is_changed: bool) -> dict[str, Any]:
    only = heard.tools[0].name if len(heard.tools) == 1 else "(none)"
    action, arguments, problem = only, {}, None
    try:
        tool, given = chosen(entry.reply, heard.tools)
        action = tool.name
        # A plan's limits are those of the unchanged situation.
        tool = replace(tool, limits={}) if is_changed else tool
        arguments = tool.checked(given, heard.request, heard.agents)
    except InvalidReplyError as error:
        problem = str(error)[:200]
    return {
        "action": action,
        "arguments": {name: getattr(value, "id", value) for name, value in arguments.items()},
        "problem": problem,
        "stands_for": heard.stands_for,
        "prompt_tokens": entry.prompt_tokens,
        "completion_tokens": entry.completion_tokens,
        "cost_usd": None if entry.cost_nano_usd is None else entry.cost_nano_usd / NANO,
    }
