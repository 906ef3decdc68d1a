"""Where released modules and names have gone, so that programs which import them keep working."""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_TOWN = """
    bank barter business discounts first_jobs government households inner_life labour levies markets
    orders own_data owners prices queues registers routine shopping shops statistics supply tourism
    travel word_of_mouth
"""
_LLM = "client embedding estimating oracle policy prompts settings surveys tools"
_MODULES = {
    **{f"economy.{name}": f"economy.town.{name}" for name in _TOWN.split()},
    **{f"minds.{name}": f"minds.llm.{name}" for name in _LLM.split()},
    "authoring.leavings": "authoring.outputs",
    "authoring.wording": "authoring.stages",
    "economy.senses": "economy.town.observations",
    "economy.strain": "economy.town.stressors",
    "economy.trades": "economy.regional.jobs",
    "economy.turnover": "economy.town.entry_exit",
    "minds.bank": "minds.memory_search",
    "minds.wording": "minds.llm.glossaries",
    "reports.businesses": "reports.sellers",
    "studies.exploring": "studies.calibration",
    "studies.recall": "studies.wordings",
    "tables.strays": "tables.footnotes",
}
_NAMES = {
    "minds.RollCall": "society.news",
    "minds.thinker.Born": "society.news",
    "minds.thinker.RollCall": "society.news",
}
_ROOT = "econevents."


class _Finder(MetaPathFinder, Loader):
    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        is_moved = name.startswith(_ROOT) and name.removeprefix(_ROOT) in _MODULES
        return ModuleSpec(name, self) if is_moved else None

    def exec_module(self, module: ModuleType) -> None:
        # The importer returns whatever it then finds under the old name.
        new = _MODULES[module.__name__.removeprefix(_ROOT)]
        sys.modules[module.__name__] = import_module(_ROOT + new)


def find_moved_modules() -> None:
    sys.meta_path.append(_Finder())


def moved_from(module: str) -> Callable[[str], Any]:
    """A `__getattr__` for a module that has lost names or submodules."""

    def find(name: str) -> Any:
        old = f"{module}.{name}".removeprefix(_ROOT)
        if old in _MODULES:
            return import_module(_ROOT + old)
        if old in _NAMES:
            return getattr(import_module(_ROOT + _NAMES[old]), name)
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    return find
