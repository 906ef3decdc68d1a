"""A world at one second as bytes, and back. It holds everything before that second."""

import gc
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from typing import Any

from econevents.causal import members
from econevents.engine.errors import InputError, ScenarioError
from econevents.engine.ledger import Account
from econevents.engine.packing import inflated, packed, unpacked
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
    saved, numbers = members.save(world)
    state = {
        "time": world.now,
        "currency": [world.currency, world.minor_units],
        "parts": {name: part.version for name, part in world._parts.items()},
        **saved,
        "accounts": [
            (a.id, a.owner, a.sector, a.good, a.floor, a.opening, a.balance, a.is_open)
            for a in numbers
        ],
        "owned": {
            owner: [numbers[account] for account in accounts]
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
    for name in state["parts"]:
        world._install(classes[name])
    old = members.restore(world, state, _restore_books(world, state))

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
    _require_fields(world, state)


def _restore_books(world: World, state: dict[str, Any]) -> list[Account]:
    accounts = [Account(*row) for row in state["accounts"]]
    # Books are listed in the order of their first accounts, which may since have closed.
    world._ledger.books.update((good, {}) for good, _ in state["issued"])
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


def _require_fields(world: World, state: dict[str, Any]) -> None:
    """A field that was declared and unset stays so. A new one needs a value."""
    saved = state.get("classes", {}).items()
    had = {(name.rpartition(".")[2], field) for name, (_, fields, _) in saved for field in fields}
    for cls, agent in {type(agent): agent for agent in world.agents()}.items():
        for field in agent._fields:
            if not hasattr(agent, field) and (cls.__name__, field) not in had:
                raise ScenarioError(
                    f"{cls.__name__}.{field} is not in the checkpoint. Give it a default."
                )
