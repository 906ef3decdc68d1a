"""A world at one second as bytes, and back. It holds everything before that second."""

import gc
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from typing import Any

from econevents.causal import members
from econevents.engine.driver import Driver
from econevents.engine.errors import InputError, ScenarioError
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
    driver = Driver(world)
    saved, numbers = members.save(world)
    state = {
        "time": world.now,
        "currency": [world.currency, world.minor_units],
        "parts": {name: part.version for name, part in driver.parts.items()},
        **saved,
        **driver.bookkeeping(numbers),
    }
    body = zlib.compress(packed(state), 1)
    return _MAGIC + sha256(body).digest() + body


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
    driver = Driver(world)
    if missing := [name for name in state["parts"] if name not in world.scenario._parts]:
        raise InputError(
            f"The checkpoint has parts that this scenario lacks: {', '.join(missing)}."
        )
    for name in state["parts"]:
        driver.install(name)
    old = members.restore(world, state, driver.restore_books(state))
    driver.restore_pulse(state)
    for name, version in state["parts"].items():
        part = driver.parts[name]
        if version > part.version:
            raise InputError(f"The checkpoint is from a later version of {type(part).__name__}.")
        if version < part.version:
            part.migrate(world, version, old)
    _require_fields(world, state)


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
