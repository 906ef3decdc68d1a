"""A run is a function of its recipe: a scenario, a seed, parameters and a lineage of forks."""

from __future__ import annotations

import inspect
import logging
import math
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from itertools import pairwise
from typing import Any

from econevents.causal.interventions import (
    Changes,
    Intervention,
    listed,
    parse_all,
    split_series,
    stored,
)
from econevents.causal.snapshots import restore
from econevents.engine.clock import FORK, INTERVENE
from econevents.engine.driver import Driver
from econevents.engine.errors import InputError
from econevents.engine.parameters import is_changeable
from econevents.engine.scenario import Scenario
from econevents.engine.times import FOREVER, When, moment, time_text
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
        series = {it.value.key: it.value.plain() for it in self.interventions if it.is_series}
        return {
            "time": self.time,
            "future": self.future,
            "interventions": [intervention.text for intervention in self.interventions],
            "parts": list(self.parts),
        } | ({"series": series} if series else {})

    @classmethod
    def read(cls, plain: Mapping[str, Any], scenario: Scenario) -> Fork:
        changes = [stored(text, plain.get("series", {})) for text in plain["interventions"]]
        interventions = parse_all(changes, scenario, plain["time"])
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

    @property
    def start_date(self) -> date | None:
        return self.scenario._start_date(self.params)

    @property
    def shown_date(self) -> date | None:
        """The same, if times are to be shown as dates: not for a part's default that is unused."""
        owner = self.scenario.parameters["start_date"].owner
        part = next((each for each in self.scenario.parts if each.__name__ == owner), None)
        usual = getattr(getattr(part, "start_date", None), "default", None)
        has_dates = any(it.is_series and it.value.start_date for it in self._interventions())
        return self.start_date if has_dates or str(self.start_date) != str(usual) else None

    def moment(self, when: When) -> int:
        return moment(when, self.start_date)

    def fork(
        self,
        time: int,
        do: Changes,
        future: int = 0,
        scenario: Scenario | None = None,
        params: Mapping[str, Any] | None = None,
    ) -> Recipe:
        """This recipe, changed from `time` on. What it had planned for later still happens."""
        if isinstance(future, bool) or not isinstance(future, int) or future < 0:
            raise InputError(f"A future is a whole number from 0, not {future!r}.")
        params, followed = split_series(scenario or self.scenario, params or {})
        for name in self.params.keys() & params.keys():
            raise InputError(f"A fork keeps its past, so change {name} by an intervention (--do).")
        recipe = self._under(scenario or self.scenario, params) if scenario or params else self
        joining = tuple(key for key in recipe.scenario._parts if key not in self.scenario._parts)
        changes = parse_all([followed, *listed(do)], recipe.scenario, time, self.start_date)
        fork = Fork(time, future, changes, joining)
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
            if it.is_series:
                for value in {repr(v): v for v in it.value.values if v is not None}.values():
                    Driver(world).check_value(it.name, self._checked(it.name, value))
            elif not it.is_call:
                value = self.value(it.name, it.start) if it.multiplies else it.value
                Driver(world).check_value(it.name, value)

    def require_values(self, start: int, end: int) -> None:
        """Raise if a series has no value, or one that is out of bounds, while it is in force."""
        changes = [it for it in self._interventions() if not it.is_call]
        for name in {it.name for it in changes if it.is_series or it.multiplies}:
            edges = {t for it in changes if it.name == name for t in (it.start, it.end or end)}
            edges |= {it.value.begins for it in changes if it.is_series}
            for since, until in pairwise(
                sorted({start, end, *(t for t in edges if start < t < end)})
            ):
                setting, factors = self._in_force(name, since)
                schedule = setting.value if setting and setting.is_series else None
                if schedule and (gap := schedule.gap(since, until)):
                    raise schedule.gap_error(name, *gap)
                time = since
                while factors and time < until:
                    self.value(name, time)
                    time = schedule.next_change(time, FOREVER) if schedule else until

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

    def _in_force(self, name: str, time: int) -> tuple[Intervention | None, list[float]]:
        """The setting that began last, or among those the last listed, and the factors since."""
        current = [
            it
            for it in self._interventions()
            if it.name == name and not it.is_call and it.start <= time < (it.end or FOREVER)
            if not (it.is_series and time < it.value.begins)
        ]
        setting, factors = None, list[float]()
        for it in sorted(current, key=lambda it: it.start):
            setting, factors = (setting, [*factors, it.value]) if it.multiplies else (it, [])
        return setting, factors

    def _checked(self, name: str, value: Any) -> Any:
        parameter = self.scenario.parameters[name]
        return parameter.checked(round(value) if parameter.number_type is int else value)

    def value(self, name: str, time: int) -> Any:
        setting, factors = self._in_force(name, time)
        value = setting.value if setting else self.params.get(name)
        if setting and setting.is_series:
            if (value := setting.value.at(time, self.scenario.pulse)) is None:
                raise setting.value.gap_error(name, *setting.value.gap(time, time + 1))
            value = value if factors else self._checked(name, value)
        if factors:
            if value is None:
                raise InputError(f"{name} has no value to multiply. Give it one first.")
            try:
                return self._checked(name, math.prod(factors, start=value))
            except InputError as error:
                raise InputError(f"Multiplied at {time_text(time)}, {error}") from None
        # A part that changed a list in place would otherwise change it in every branch.
        return deepcopy(value) if is_changeable(value) else value

    def _planned(self, driver: Driver) -> World:
        world = driver.world
        for order, fork in enumerate(self.lineage):
            if fork.time >= world.now:
                driver.plan(fork.time, FORK + order, partial(self._branch, driver, fork))
        for order, it in enumerate(self._interventions()):
            if it.is_series:
                self._plan_series(driver, it, INTERVENE + order, world.now - 1)
                continue
            for time in (it.start,) if it.is_call else (it.start, it.end):
                if time is not None and time >= world.now:
                    driver.plan(time, INTERVENE + order, partial(self._intervene, world, it))
        driver.start_pulses()
        return world

    def _plan_series(self, driver: Driver, it: Intervention, phase: int, after: int) -> None:
        """One change at a time, since a series may repeat for ever."""
        time = it.start if after < it.start else it.value.next_change(after, self.scenario.pulse)

        def change() -> None:
            self._intervene(driver.world, it)
            self._plan_series(driver, it, phase, time)

        if time < FOREVER:
            driver.plan(time, phase, change)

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
