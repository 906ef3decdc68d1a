"""Simulate economies on real maps, fork them at any second, and measure the effect."""

from econevents.discovery import load
from econevents.engine import roles
from econevents.engine.clock import Event
from econevents.engine.crowds import Accounts, Crowd
from econevents.engine.declarations import (
    Added,
    ParameterChanged,
    Refused,
    Removing,
    action,
    derived,
    flow,
    intervention,
    metric,
    observation,
    on,
    outcome,
    param,
    record,
    replaces,
    step,
)
from econevents.engine.errors import CheckError, InputError, ScenarioError
from econevents.engine.inputs import File
from econevents.engine.ledger import Account
from econevents.engine.needs import needs
from econevents.engine.resources import resize
from econevents.engine.results import Result, refuse
from econevents.engine.scenario import Scenario
from econevents.engine.state import Agent, Part
from econevents.engine.times import DAY, HOUR, seconds
from econevents.engine.world import World
from econevents.minds.llm.settings import LLM, StoppedError
from econevents.moved import find_moved_modules
from econevents.simulation import Checkpoint, Simulation
from econevents.studies import Arm, Effect, Study, effect, fit, grid, run_study
from econevents.tables import Table
from econevents.tables.series import Series

find_moved_modules()

__all__ = [
    "DAY",
    "HOUR",
    "LLM",
    "Account",
    "Accounts",
    "Added",
    "Agent",
    "Arm",
    "CheckError",
    "Checkpoint",
    "Crowd",
    "Effect",
    "Event",
    "File",
    "InputError",
    "ParameterChanged",
    "Part",
    "Refused",
    "Removing",
    "Result",
    "Scenario",
    "ScenarioError",
    "Series",
    "Simulation",
    "StoppedError",
    "Study",
    "Table",
    "World",
    "action",
    "derived",
    "effect",
    "fit",
    "flow",
    "grid",
    "intervention",
    "load",
    "metric",
    "needs",
    "observation",
    "on",
    "outcome",
    "param",
    "record",
    "refuse",
    "replaces",
    "resize",
    "roles",
    "run_study",
    "seconds",
    "step",
]
