"""Saving and restoring all that holds a scenario's own values: fields, events and the world."""

import logging
from collections.abc import Mapping
from itertools import islice
from typing import Any

from econevents.causal import caches
from econevents.causal.classes import Classes, warn_of_lost
from econevents.causal.decoding import Decoder
from econevents.causal.kinds import PLAIN, UnsavableError
from econevents.causal.values import TOO_DEEP, Encoder
from econevents.engine.constants import shown
from econevents.engine.driver import Driver
from econevents.engine.errors import ScenarioError
from econevents.engine.ledger import Account, Bank
from econevents.engine.state import Agent, Stateful
from econevents.engine.world import World

log = logging.getLogger("econevents")

Old = dict[Any, dict[str, Any]]
_MOST_TRIES = 10


def save(world: World) -> tuple[dict[str, Any], dict[Account | Bank, int]]:
    """These entries of a checkpoint, and the numbers by which they refer to accounts."""
    driver = Driver(world)
    with driver.watch.checking() as changed:
        around = driver.watch.surroundings()
        constants = around.constants.with_parameters(vars(world.params))
        encoder = Encoder(world, constants, changed)
        events = [
            _encoded(encoder, event, f"The event for {type(event.target).__name__}.{event.handler}")
            for event in world.events()
        ]
        added = {k: _encoded(encoder, v, f"world.{k}") for k, v in driver.own_attributes().items()}
        members: list[Stateful] = [*driver.parts.values(), *world.agents()]
        rows = [_row(member, encoder) for member in members]
        known = len(rows)
        # The departed may refer to others who have departed.
        while waiting := list(islice(encoder.departed, len(rows) - known, None)):
            rows += [_row(agent, encoder) for agent in waiting]
    kept, saved_ids = [], None
    for place, name, value in caches.filled(members, around):
        saved_ids = encoder.saved_ids() if saved_ids is None else saved_ids
        if caches.shares(value, saved_ids) and _fits(value, Encoder(world, constants, {}), encoder):
            kept.append([place, name, caches.edition(members[place], name), encoder.whole(value)])
    entries = {
        "events": events,
        "world": added,
        "members": rows,
        "caches": kept,
        "classes": encoder.classes(),
        "declared": {name: list(part._fields) for name, part in driver.parts.items()},
        "links": encoder.links(),
    }
    return entries, encoder.accounts


def _encoded(encoder: Encoder, value: Any, where: str) -> Any:
    try:
        return encoder.whole(value)
    except (UnsavableError, RecursionError) as error:
        raise _refusal(where, error) from None


def _refusal(where: str, error: Exception) -> ScenarioError:
    problem = TOO_DEEP if isinstance(error, RecursionError) else error
    return ScenarioError(f"{where} holds {problem}.")


def _row(member: Stateful, encoder: Encoder) -> list[Any]:
    try:
        class_name = encoder.name_of(type(member)) if isinstance(member, Agent) else None
    except UnsavableError as problem:
        raise ScenarioError(f"The world holds {problem}.") from None
    fields = member._state()
    try:
        for name, value in fields.items():
            if (kind := type(value)) not in PLAIN and (kind is not int or value.bit_length() > 63):
                fields[name] = encoder.whole(value)
    except (UnsavableError, RecursionError) as error:
        raise _refusal(f"{type(member).__name__}.{name}", error) from None
    return [member.id, class_name, member._present, member._scheduled, fields]


def _fits(cache: Any, trial: Encoder, encoder: Encoder) -> bool:
    """Whether a cache can be saved, and needs no agent or account that nothing else does."""
    try:
        trial.whole(cache)
    except (UnsavableError, RecursionError):
        return False
    has_agents = trial.departed.keys() <= encoder.departed.keys()
    return has_agents and trial.accounts.keys() <= encoder.accounts.keys()


def restore(world: World, state: dict[str, Any], accounts: list[Account]) -> Old:
    """Fill in a world that has its parts. Returns the saved fields that are no longer declared."""
    driver = Driver(world)
    parts = driver.parts
    migrating = any(parts[name].version > version for name, version in state["parts"].items())
    classes = Classes(world.scenario._types, state.get("classes", {}), migrating)
    members: list[Stateful] = []
    for name, class_name, present, scheduled, fields in state["members"]:
        if class_name is None:
            member: Stateful = parts[name]
        else:
            member = driver.blank(classes.find(class_name, fields), name)
        member._present, member._scheduled = present, scheduled
        members.append(member)
        if fields.keys() != member._fields.keys():
            member._set_defaults()
            declared = state.get("declared", {}).get(name, ())
            for unset in set(classes.declared(class_name) or declared) - fields.keys():
                vars(member).pop(unset, None)
    events, old = _read(world, state, classes, members, accounts)
    driver.admit(members, events)
    if old and not migrating:
        lost = {f"{type(member).__name__}.{name}": 1 for member in old for name in old[member]}
        warn_of_lost(", ".join(lost))
    return old


def _read(
    world: World,
    state: dict[str, Any],
    classes: Classes,
    members: list[Stateful],
    accounts: list[Account],
) -> tuple[list[Any], Old]:
    """Reads again without the constants that prove to have changed, which is rare."""
    by_id: dict[str, list[Stateful]] = {}
    for member in members:
        by_id.setdefault(member.id, []).append(member)
    links = state.get("links", {})
    wanted = {*links.get("constants", {}).values(), *links.get("fixed constants", {}).values()}
    wanted |= {block[1] for block in links.get("blocks", ()) if block[1]}
    known = Driver(world).watch.surroundings().constants.with_parameters(vars(world.params))
    constants = known.find(wanted)
    for attempt in range(_MOST_TRIES + 1):
        decoder = Decoder(classes, by_id, accounts, links, constants, known.texts)
        events = decoder.all(state["events"])
        old = _set_fields(world, state, members, decoder)
        if not (changed := decoder.finish()):
            break
        is_last = attempt == _MOST_TRIES - 1
        constants = {} if is_last else {k: v for k, v in constants.items() if k not in changed}
    if lost := sorted(map(shown, wanted - constants.keys()), key=lambda name: (len(name), name)):
        log.warning(
            "The checkpoint holds the constant %s, which has since been changed or removed. "
            "Fields get it back as it was, as a copy.",
            ", ".join(lost[:5]),
        )
    return events, old


def _set_fields(
    world: World, state: Mapping[str, Any], members: list[Stateful], decoder: Decoder
) -> Old:
    """Returns the saved fields that their owners no longer declare."""
    added = state.get("world", {})
    for name, value in zip(added, decoder.all(added.values()), strict=True):
        setattr(world, name, value)
    old: list[tuple[Stateful, dict[str, Any]]] = []
    for member, (*_, fields) in zip(members, state["members"], strict=True):
        lost = {}
        for field, value in zip(fields, decoder.all(fields.values()), strict=True):
            if field in member._fields:
                setattr(member, field, value)
            else:
                lost[field] = value
        if lost:
            old.append((member, lost))
    for place, name, edition, encoded in state.get("caches", ()):
        (value,) = decoder.all([encoded])
        if edition is not None and edition == caches.edition(members[place], name):
            setattr(members[place], name, value)
    return dict(old)
