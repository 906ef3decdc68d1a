"""The roles that a scenario's parts declare, as `run.json` stores them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from pydantic import BaseModel

from econevents.engine.columns import TABLE_ROLES, RecordColumns
from econevents.engine.declarations import Metric
from econevents.engine.errors import ScenarioError
from econevents.engine.roles import (
    Chart,
    Declared,
    Multiplier,
    Position,
    Role,
    Sellers,
    SocialAccounts,
    Wages,
    Wealth,
)
from econevents.engine.scenario import Scenario, members
from econevents.engine.state import Agent

R = TypeVar("R", bound=Role)
ENGINE_TABLES = frozenset(
    {"accounts", "actions", "agents", "baseline", "goods", "metrics", "pulses", "stocks"}
    | {"transactions"}
)


class TableRole(BaseModel):
    role: str | None = None
    names: dict[str, str] = {}
    """The columns that the role has other names for, with those names."""
    units: dict[str, str] = {}

    def own_name(self, column: str) -> str:
        return next((own for own, name in self.names.items() if name == column), column)

    def agent_columns(self) -> list[str]:
        return [column for column, unit in self.units.items() if unit == "agent"]


class Label(BaseModel):
    label: str = ""
    unit: str = ""
    source: str = ""
    plausible: tuple[float, float] | None = None


class Roles(BaseModel):
    sellers: list[Sellers] = []
    positions: list[Position] = []
    wages: list[Wages] = []
    wealth: list[Wealth] = []
    social_accounts: list[SocialAccounts] = []
    charts: list[Chart] = []
    multipliers: list[Multiplier] = []
    tables: dict[str, TableRole] = {}
    outcomes: dict[str, str] = {}
    """Their units."""
    measures: dict[str, dict[str, str]] = {}
    """For each study, the units of what its `measure` gives, by patterns of their names."""
    parameters: dict[str, Label] = {}

    def tables_for(self, role: str) -> dict[str, TableRole]:
        return {name: table for name, table in self.tables.items() if table.role == role}


def roles_of(scenario: Scenario) -> Roles:
    declared = [each for part in scenario.parts for _, each in members(part, "role")]
    found = [replace(each.role, kinds=_kinds(each, scenario)) for each in declared]
    outcomes = {name: each.unit for name, (_, each) in scenario._members("outcome").items()}
    for role in _among(found, Sellers):
        if role.outcome not in (None, *outcomes):
            raise ScenarioError(
                f"ee.roles.sellers names the outcome {role.outcome!r}, which the scenario lacks. "
                "Declare it with @ee.outcome, or leave it out."
            )
    _check_metrics(found, scenario._metrics())
    return Roles(
        charts=_among(found, Chart),
        multipliers=_among(found, Multiplier),
        measures={k: dict(each.units) for k, each in scenario.studies.items() if each.units},
        sellers=_among(found, Sellers),
        positions=_among(found, Position),
        wages=_among(found, Wages),
        wealth=_among(found, Wealth),
        social_accounts=_among(found, SocialAccounts),
        tables={n: _table(each) for part in scenario.parts for n, each in members(part, "record")},
        outcomes={name: unit for name, unit in outcomes.items() if unit},
        parameters={
            name: Label(
                label=each.label, unit=each.unit, source=each.source, plausible=each.plausible
            )
            for name, each in scenario.parameters.items()
            if each.label or each.unit or each.source
        },
    )


def _check_metrics(roles: list[Role], metrics: Mapping[str, Metric]) -> None:
    for chart in _among(roles, Chart):
        for name in sorted({*chart.metrics, *filter(None, [chart.against])} - metrics.keys()):
            raise ScenarioError(f"The chart {chart.title!r} names {name!r}, which is no metric.")
        if len({metrics[name].unit for name in chart.metrics}) != 1:
            raise ScenarioError(f"Give the chart {chart.title!r} one or more metrics of one unit.")
    for name in (name for each in _among(roles, Multiplier) for name in (each.total, each.per)):
        if name in metrics and not metrics[name].cumulative:  # its part may have been left out
            raise ScenarioError(f"ee.roles.multiplier names {name!r}, which is no running total.")


def _among(roles: Iterable[Role], kind: type[R]) -> list[R]:
    return list(dict.fromkeys(role for role in roles if isinstance(role, kind)))


def _kinds(declared: Declared, scenario: Scenario) -> tuple[str, ...]:
    """The class and its subclasses. The scenario knows them all, or it could not save them."""
    if (base := declared.agents) is None:
        return ()
    heirs = [
        cls._kind
        for cls in scenario._types.values()
        if issubclass(cls, Agent)
        and any(getattr(b, "_title", "") == base._title for b in cls.__mro__)
    ]
    return tuple(dict.fromkeys([base._kind, *sorted(heirs)]))


def _table(declared: RecordColumns) -> TableRole:
    pairs = zip(declared.columns, TABLE_ROLES.get(declared.role or "", ()), strict=False)
    names = {own: name for own, name in pairs if own != name}
    return TableRole(role=declared.role, names=names, units=declared.units)
