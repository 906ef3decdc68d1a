"""A world at one second as bytes, and back. It holds everything before that second."""

import gc
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from itertools import islice
from typing import Any

from econevents.causal.values import PLAIN, Decoder, Encoder, UnsavableError
from econevents.engine.errors import InputError, ScenarioError
from econevents.engine.ledger import Account
from econevents.engine.packing import inflated, packed, unpacked
from econevents.engine.state import Agent, Stateful
from econevents.engine.world import World

MOST_BYTES = 4_000_000_000
_MAGIC = b"econevents checkpoint 1\n"
_HASH_BYTES = 32


@contextmanager
def uncollected() -> Iterator[None]:
    """Hold off the cycle collector, which doubles the time that it takes to copy a large world."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@uncollected()
def snapshot(world: World) -> bytes:
    world._check_params()
    encoder = Encoder(world.scenario._types, world._ledger.accounts())
    events = []
    for event in world.events():
        try:
            events.append(encoder.encode(event))
        except UnsavableError as problem:
            where = f"{type(event.target).__name__}.{event.handler}"
            raise ScenarioError(f"The event for {where} holds {problem}.") from None
    members = [_member(member, encoder) for member in (*world._parts.values(), *world.agents())]
    known = len(members)
    # The departed may refer to others who have departed.
    while waiting := list(islice(encoder.departed, len(members) - known, None)):
        members += [_member(agent, encoder) for agent in waiting]
    state = {
        "time": world.now,
        "currency": [world.currency, world.minor_units],
        "parts": {name: part.version for name, part in world._parts.items()},
        "events": events,
        "members": members,
        "accounts": [
            (a.id, a.owner, a.sector, a.good, a.floor, a.opening, a.balance, a.is_open)
            for a in encoder.accounts
        ],
        "owned": {
            owner: [encoder.accounts[account] for account in accounts]
            for owner, accounts in world._owners.accounts.items()
        },
        "postings": world._ledger.postings,
        "counts": {name: dict(counts) for name, counts in _counts(world).items()},
        "issued": list(world._ledger.issued.items()),
        "pulse": world._luck.pulse,
        "draws": {name: [*each.settled().items()] for name, each in world._luck.streams.items()},
        "wakeups": [
            (second, agent.id) for second, agent in world._wakeups.left() if agent._present
        ],
        "chain": [world._recorder.chain, world._recorder.closed_at],
        "unhashed": {r.name: r.unhashed() for r in world._recorder if r.hashed},
    }
    body = zlib.compress(packed(state), 1)
    return _MAGIC + sha256(body).digest() + body


def _counts(world: World) -> dict[str, dict[str, int]]:
    return {
        "totals": world._ledger.totals,
        "founders": world._population.founders,
        "newcomers": world._population.newcomers,
        "tries": world._tries,
        "refusals": world._refusals,
    }


def _member(member: Stateful, encoder: Encoder) -> list[Any]:
    cls = type(member)
    try:
        class_name = encoder.name_of(cls) if isinstance(member, Agent) else None
    except UnsavableError as problem:
        raise ScenarioError(f"The world holds {problem}.") from None
    fields = member._state()
    for name, value in fields.items():
        try:
            if (kind := type(value)) not in PLAIN and (kind is not int or value.bit_length() > 63):
                fields[name] = encoder.encode(value)
        except UnsavableError as problem:
            raise ScenarioError(f"{cls.__name__}.{name} holds {problem}.") from None
    return [member.id, class_name, member._present, member._scheduled, fields]


@uncollected()
def unpack(data: bytes, name: str) -> dict[str, Any]:
    what, start = f"The checkpoint {name}", len(_MAGIC) + _HASH_BYTES
    fix = "Copy the file again, or delete it, and the run is replayed from an earlier one."
    body = data[start:]
    if data[:start] != _MAGIC + sha256(body).digest():
        raise InputError(f"{what} is damaged: its contents do not match its checksum. {fix}")
    try:
        state = unpacked(inflated(body, MOST_BYTES, what, fix))
    except InputError:
        raise
    except (zlib.error, ValueError):
        state = None
    if not isinstance(state, dict) or "members" not in state:
        raise InputError(f"{what} is damaged: it holds no saved world. {fix}")
    return state


@uncollected()
def restore(world: World, state: dict[str, Any]) -> None:
    """Fill a new world, whose parameters and futures are already those in force."""
    world.now = state["time"]
    world.currency, world.minor_units = state["currency"]
    classes = {part._kind: part for part in world.scenario.parts}
    if missing := [name for name in state["parts"] if name not in classes]:
        raise InputError(
            f"The checkpoint has parts that this scenario lacks: {', '.join(missing)}."
        )
    members: dict[str, Stateful] = {name: world._install(classes[name]) for name in state["parts"]}
    accounts = _restore_books(world, state)
    old = _restore_members(world, state, members, accounts)

    world._luck.begin(state["pulse"])
    for purpose, counters in state["draws"].items():
        world._luck.stream(purpose).counters.update(counters)
    world._wakeups.resume([(at, world._population.by_id[name]) for at, name in state["wakeups"]])
    world._recorder.chain, world._recorder.closed_at = state["chain"]
    for name, rows in state["unhashed"].items():
        if name in world._recorder.records:
            world._recorder.records[name].packed += rows

    for name, version in state["parts"].items():
        part = world._parts[name]
        if version > part.version:
            raise InputError(f"The checkpoint is from a later version of {type(part).__name__}.")
        if version < part.version:
            part.migrate(world, version, old)
    _require_fields(world)


def _restore_books(world: World, state: dict[str, Any]) -> list[Account]:
    accounts = [Account(*row) for row in state["accounts"]]
    for account in accounts:
        if account.is_open:
            world._ledger.open(account)
    world._ledger.issued.update(state["issued"])
    world._ledger.postings = state["postings"]
    for owner, indices in state["owned"].items():
        world._owners.accounts[owner] = [accounts[index] for index in indices]
    for name, counts in _counts(world).items():
        counts.update(state["counts"][name])
    return accounts


def _restore_members(
    world: World, state: dict[str, Any], members: dict[str, Stateful], accounts: list[Account]
) -> dict[Any, dict[str, Any]]:
    """Returns the saved fields that their owners no longer declare."""
    decoder = Decoder(world.scenario._types, members, accounts)
    for name, class_name, present, scheduled, _ in state["members"]:
        if class_name is not None:
            members[name] = agent = object.__new__(decoder.class_of(class_name))
            world._attach(agent, name)
            agent._present = present
            if present:
                world._admit(agent)
        members[name]._scheduled = scheduled
    for event in decoder.all(state["events"]):
        world._clock.push(event)
    old: dict[Any, dict[str, Any]] = {}
    for name, _, _, _, fields in state["members"]:
        member = members[name]
        if fields.keys() != member._fields.keys():
            member._set_defaults()
        for field, value in zip(fields, decoder.all(fields.values()), strict=True):
            if field in member._fields:
                setattr(member, field, value)
            else:
                old.setdefault(member, {})[field] = value
    return old


def _require_fields(world: World) -> None:
    for agent in {type(agent): agent for agent in world.agents()}.values():
        for field in agent._fields:
            if not hasattr(agent, field):
                raise ScenarioError(
                    f"{type(agent).__name__}.{field} is not in the checkpoint. Give it a default."
                )
