"""What a `--params` file gives a run or a study: parameters, tables and events."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any, Self

from econevents.causal.lineage import Recipe
from econevents.cli.documents import is_json, naming, read_document
from econevents.cli.events import MISPLACED, read_events
from econevents.cli.series import written_series
from econevents.economy.town.registers import BusinessRow, HouseholdRow, PriceRow
from econevents.engine.errors import InputError, unknown
from econevents.engine.parameters import shown
from econevents.engine.scenario import Scenario
from econevents.engine.times import moment
from econevents.studies.designs import Study
from econevents.tables import Table
from econevents.tables.series import Series

_OPTIONS = ("seed", "until", "out", "do", "checkpoint_every", "private", "seeds", "futures")
_COLUMNS = {name for row in (BusinessRow, HouseholdRow, PriceRow) for name in row.model_fields}


@dataclass(frozen=True)
class Configuration:
    path: Path | None = None
    values: dict[str, Any] = field(default_factory=dict)
    events: Any = field(default_factory=list)
    series: dict[str, Series] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path | None, scenario: Scenario, overridden: Collection[str]) -> Self:
        if path is None:
            return cls()
        given = read_document(path)
        self = cls(path, {}, given.pop("events", []))
        with naming(path):
            if "series" in given and "series" not in scenario.parameters:
                self.series.update(written_series(given.pop("series"), path.parent, scenario))
            for name, value in given.items():
                if name in _OPTIONS and name not in scenario.parameters:
                    option = name.replace("_", "-")
                    raise InputError(f"{name} is no parameter. Give it as the option --{option}.")
                if name not in scenario.parameters:
                    raise unknown("parameter", name, [*scenario.parameters, "events"])
                if name not in overridden:
                    self.values[name] = _value(path, scenario, name, value)
        return self

    def interventions(self, scenario: Scenario, now: int, first_day: date | None) -> list[str]:
        with naming(self.path):
            return list(read_events(self.events, scenario, now, first_day).values())

    def check_private(self, names: Collection[str]) -> None:
        for name in names:
            if isinstance(self.values.get(name), Table):
                raise InputError(
                    f"{self.path}: {name} is written inline, so there is no file to supply when "
                    f'the run is resumed. To keep it private, save it as CSV: {name} = "FILE".'
                )

    def study(self, scenario: Scenario, name: str, values: Mapping[str, Any]) -> Study:
        """The declared study, with the events before each arm's own interventions."""
        if name not in scenario.studies:
            raise unknown("study", name, scenario.studies)
        return self.with_events(scenario.studies[name], scenario, values)

    def with_events(self, study: Study, scenario: Scenario, values: Mapping[str, Any]) -> Study:
        first_day = scenario._start_date({**study.params, **values})
        if not self.events:
            return study
        if not (events := self.interventions(scenario, moment(study.at, first_day), first_day)):
            return study
        if study.compares_models:
            raise InputError(
                f"{self.path}: The study {study.name} compares models, and its arms take no "
                "events. Delete `events`, or use `run`."
            )
        # A copy of a grid keeps its contrasts.
        arms: Any = copy(study.arms if isinstance(study.arms, dict) else dict(study.arms))
        for label, arm in study.arms.items():
            arms[label] = copy(arm)
            arms[label].do = (*events, *arm.do)
        return replace(study, arms=arms)

    @contextmanager
    def explaining(
        self, scenario: Scenario, seed: int, values: Mapping[str, Any]
    ) -> Iterator[None]:
        """Trace to the file what only the built world can refuse, such as an unknown street."""
        try:
            yield
        except InputError as error:
            if self.path is None or self.path.name in str(error):
                raise
            if key := self._refused_event(scenario, seed, values, str(error)):
                raise InputError(f"{self.path}: {key}: {error}") from None
            error.add_note(f"Parameters were read from {self.path}.")
            raise

    def _refused_event(
        self, scenario: Scenario, seed: int, values: Mapping[str, Any], message: str
    ) -> str | None:
        if not self.events or not 0 <= seed < 1 << 63:
            return None
        # If the build fails too, then no event is at fault.
        with suppress(InputError):
            recipe = Recipe(scenario, seed, scenario._resolve(values))
            world = recipe.build()
            for key, text in read_events(self.events, scenario, 0, recipe.start_date).items():
                try:
                    recipe.fork(0, text).check_last_fork(world)
                except InputError as error:
                    return key if str(error) == message else None
        return None


def _value(path: Path, scenario: Scenario, name: str, value: Any) -> Any:
    parameter = scenario.parameters[name]
    kind = parameter.input_type
    if kind is None:
        parameter.checked(value)
        return value
    if isinstance(value, str):
        return path.parent / value if (path.parent / value).is_file() else value
    if value is None:
        return None
    if not issubclass(kind, Table):
        raise InputError(f"{name}={shown(value)} cannot be used. Give a file's name, in quotes.")
    if not isinstance(value, list):
        raise InputError(
            f"{name}={shown(value)} cannot be used. Give a file's name or a list of rows: in "
            f"TOML, head each row with [[{name}]], in double brackets."
        )
    table = kind._inline(name, value, path.name)
    # TOML puts a parameter that is written below a table into its last row.
    for key in () if is_json(path) else value[-1]:
        is_parameter = key in scenario.parameters or key in ("events", *_OPTIONS)
        if is_parameter and key not in _COLUMNS and not any(key in row for row in value[:-1]):
            raise InputError(
                f"{name}[{len(value) - 1}].{key} is in the last row alone. {MISPLACED} If it is "
                f"a column, write it with a capital: {key.capitalize()}."
            )
    return table
