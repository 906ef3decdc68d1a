"""A run is a function of its recipe: a scenario, a seed, parameters and a lineage of forks."""

from __future__ import annotations

import inspect
import logging
from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from econevents.causal.interventions import Intervention, parse_all
from econevents.causal.snapshots import restore
from econevents.engine.clock import FORK, INTERVENE
from econevents.engine.driver import Driver
from econevents.engine.errors import InputError
from econevents.engine.parameters import is_changeable
from econevents.engine.scenario import Scenario
from econevents.engine.times import FOREVER, time_text
from econevents.engine.world import World

log = logging.getLogger("econevents")


@dataclass(frozen=True)
class Fork:
    time: int
    future: int = 0
    interventions: tuple[Intervention, ...] = ()
    parts: tuple[str, ...] = ()
    """The parts that join the world here."""

    def plain(self) -> dict[str, Any]:
        return {
            "time": self.time,
            "future": self.future,
            "interventions": [intervention.text for intervention in self.interventions],
            "parts": list(self.parts),
        }

    @classmethod
    def read(cls, plain: Mapping[str, Any], scenario: Scenario) -> Fork:
        interventions = parse_all(plain["interventions"], scenario, plain["time"])
        return cls(plain["time"], plain["future"], interventions, tuple(plain["parts"]))


@dataclass(frozen=True)
class Recipe:
    scenario: Scenario
    seed: int
    params: Mapping[str, Any]
    lineage: tuple[Fork, ...] = ()
    held_luck_until: int = 0
    """Release 0.1.0 made the history up to here. Its SimPy processes can only be got back by
    replaying them, so their kept luck must be drawn as it was then."""

    def fork(
        self,
        time: int,
        do: str | Iterable[str],
        future: int = 0,
        scenario: Scenario | None = None,
        params: Mapping[str, Any] | None = None,
    ) -> Recipe:
        """This recipe, changed from `time` on. What it had planned for later still happens."""
        if isinstance(future, bool) or not isinstance(future, int) or future < 0:
            raise InputError(f"A future is a whole number from 0, not {future!r}.")
        for name in self.params.keys() & (params or {}).keys():
            raise InputError(f"A fork keeps its past, so change {name} by an intervention (--do).")
        recipe = (
            self._under(scenario or self.scenario, params or {}) if scenario or params else self
        )
        joining = tuple(key for key in recipe.scenario._parts if key not in self.scenario._parts)
        fork = Fork(time, future, parse_all(do, recipe.scenario, time), joining)
        held = min(self.held_luck_until, time)
        return replace(recipe, lineage=(*recipe.lineage, fork), held_luck_until=held)

    def parent(self, held_luck_until: int) -> Recipe:
        """The recipe before its last fork."""
        *earlier, last = self.lineage
        never = Fork(FOREVER, parts=last.parts)
        return replace(self, lineage=(*earlier, never), held_luck_until=held_luck_until)

    def _under(self, scenario: Scenario, params: Mapping[str, Any]) -> Recipe:
        """The same history, under a scenario that extends this one or edits its code."""
        base = self.scenario
        has = scenario._parts
        if lacking := [part.__name__ for key, part in base._parts.items() if key not in has]:
            raise InputError(
                f"{scenario.name} does not extend {base.name}: it lacks {', '.join(lacking)}. "
                "Define it as ee.load(BASE).extend(YourPart)."
            )
        for key, part in base._parts.items():
            if has[key].__name__ != part.__name__:
                raise InputError(
                    f"A fork keeps its past, so {has[key].__name__} cannot take the place of "
                    f"{part.__name__} in it. Start a new run, or add a part that replaces one of "
                    "its steps with @ee.replaces."
                )
        if (scenario.pulse, scenario.measure_every) != (base.pulse, base.measure_every):
            raise InputError("A fork cannot change `pulse` or `measure_every`. Start a new run.")
        kept = {name: value for name, value in self.params.items() if name in scenario.parameters}
        for name, value in kept.items():
            parameter = scenario.parameters[name]
            wanted = parameter.plain(parameter.default)
            if wanted not in (
                parameter.plain(value),
                parameter.plain(base.parameters[name].default),
            ):
                raise InputError(
                    f"{scenario.name} has {name}={wanted!r}, but the run began with "
                    f"{parameter.plain(value)!r}, and a fork keeps its past. Change it by an "
                    "intervention if it is live, or start a new run."
                )
        lineage = tuple(Fork.read(fork.plain(), scenario) for fork in self.lineage)
        return Recipe(scenario, self.seed, scenario._resolve({**kept, **params}), lineage)

    def build(self) -> World:
        driver = self._empty_world(0)
        later = {name for fork in self.lineage for name in fork.parts}
        driver.build(key for key in self.scenario._parts if key not in later)
        driver.record_metrics()
        return self._planned(driver)

    def restore(self, state: dict[str, Any]) -> World:
        driver = self._empty_world(state["time"])
        restore(driver.world, state)
        return self._planned(driver)

    def check_last_fork(self, world: World) -> None:
        """Let the parts object to the newest interventions, before the run is under way."""
        functions = self.scenario._members("intervention")
        for it in self.lineage[-1].interventions if self.lineage else ():
            owner, check = functions[it.name] if it.is_call else (None, None)
            if owner and check and (part := world.find_part(owner)):
                check(part, world, **it.value)
            if not it.is_call:
                Driver(world).check_value(it.name, it.value)

    def warn_of_idle_interventions(self, end: int) -> None:
        for it in self.lineage[-1].interventions if self.lineage else ():
            if it.start >= end:
                log.warning("%s has not happened by %s, where this ends.", it.text, time_text(end))

    def _empty_world(self, time: int) -> Driver:
        """A world with the parameters and futures that are in force just before `time`."""
        params = {name: self.value(name, time - 1) for name in self.params}
        driver = Driver(World(self.scenario, self.seed, params))
        if time < self.held_luck_until:
            driver.hold_luck(self.held_luck_until)
        for fork in sorted(self.lineage, key=lambda fork: fork.time):
            if fork.time < time:
                driver.enter_future(fork.time, fork.future)
        return driver

    def _interventions(self) -> list[Intervention]:
        return [intervention for fork in self.lineage for intervention in fork.interventions]

    def value(self, name: str, time: int) -> Any:
        """Of the settings in force, the one that began last wins; among those, the last listed."""
        value, latest = self.params.get(name), -1
        for it in self._interventions():
            in_force = latest <= it.start <= time and (it.end is None or time < it.end)
            if it.name == name and not it.is_call and in_force:
                value, latest = it.value, it.start
        # A part that changed a list in place would otherwise change it in every branch.
        return deepcopy(value) if is_changeable(value) else value

    def _planned(self, driver: Driver) -> World:
        world = driver.world
        for order, fork in enumerate(self.lineage):
            if fork.time >= world.now:
                driver.plan(fork.time, FORK + order, partial(self._branch, driver, fork))
        for order, it in enumerate(self._interventions()):
            for time in (it.start,) if it.is_call else (it.start, it.end):
                if time is not None and time >= world.now:
                    driver.plan(time, INTERVENE + order, partial(self._intervene, world, it))
        driver.start_pulses()
        return world

    def _branch(self, driver: Driver, fork: Fork) -> None:
        driver.enter_future(fork.time, fork.future)
        driver.build(key for key in self.scenario._parts if key in fork.parts)

    def _intervene(self, world: World, it: Intervention) -> None:
        if not it.is_call:
            Driver(world).set_parameter(it.name, self.value(it.name, world.now))
            return
        owner, _ = self.scenario._members("intervention")[it.name]
        function = getattr(world.part(owner), it.name)
        ending = {"until": it.end} if "until" in inspect.signature(function).parameters else {}
        function(world, **deepcopy(it.value), **ending)
