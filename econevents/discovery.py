"""Finding a scenario by its installed name, or loading it from a file with what it imports."""

import importlib.util
import os
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from econevents.engine.annotations import defined_in, settle
from econevents.engine.errors import InputError, unknown
from econevents.engine.scenario import Origin, Scenario
from econevents.engine.state import LOADED

# The files being loaded, outermost first, each with the sources that it has read so far.
_loading: list[tuple[Path, dict[Path, bytes]]] = []


def installed() -> list[str]:
    return sorted(entry_points(group="econevents.scenarios").names)


def load(scenario: str | Path | Scenario) -> Scenario:
    """A scenario, by its name (see `econevents list`) or the path of a `.py` file.

    Inside a scenario's file, a path counts from that file's folder.
    """
    if isinstance(scenario, Scenario):
        if scenario._module == "__main__":  # a script or a notebook, which workers do not have
            settle(defined_in(sys.modules["__main__"]))
        settle(scenario.parts)
        return _located(scenario)
    if not isinstance(scenario, str | Path):
        raise InputError(f"{scenario!r} is no scenario. Give a name, a file, or ee.Scenario(…).")
    if str(scenario).lower().endswith(".py"):
        return _from_file(Path(scenario).expanduser())
    if scenario not in installed():
        nearby = [path.name for path in Path().glob("*.py")]
        raise unknown("scenario", str(scenario), [*installed(), *nearby])
    found = entry_points(group="econevents.scenarios")[str(scenario)].load()
    return _with_origin(found, Origin(str(scenario)), str(scenario))


def _with_origin(scenario: Scenario, origin: Origin | None, name: str) -> Scenario:
    scenario = copy(scenario)
    scenario._origin, scenario.name = origin, name
    return scenario


def _located(scenario: Scenario) -> Scenario:
    """A scenario that the user imported from a module can be stored like one given by its path."""
    module = sys.modules.get(scenario._module)
    is_its_own = getattr(module, "scenario", None) is scenario
    if scenario._origin or module is None or not is_its_own:
        return scenario
    for point in entry_points(group="econevents.scenarios"):
        if point.module == scenario._module:
            return load(point.name)
    if scenario._module != "__main__" and "." not in scenario._module and module.__file__:
        return _with_origin(scenario, _from_file(Path(module.__file__))._origin, scenario.name)
    return scenario


def _from_file(path: Path) -> Scenario:
    if _loading and path.is_absolute():
        raise InputError(f"Name {path} relative to {_loading[-1][0].name}, so that runs can move.")
    path = (_loading[-1][0].parent / path if _loading else path).resolve()
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path, or try `econevents new NAME`.")
    if any(path == outer for outer, _ in _loading):
        raise InputError(f"{path.name} loads itself. Name the scenario that it extends instead.")
    module = ModuleType(LOADED + path.stem)
    module.__file__ = str(path)
    if _loading and _is_importable(path):
        # The outer file may import its classes too, and must get the same ones.
        module, sources = importlib.import_module(path.stem), {path: path.read_bytes()}
    else:
        with _isolated(module, path) as sources:
            exec(compile(sources[path], path, "exec", dont_inherit=True), vars(module))  # noqa: S102
    scenario = vars(module).get("scenario")
    if not isinstance(scenario, Scenario):
        raise InputError(f"{path.name} must end with a line like `scenario = ee.Scenario(MyPart)`.")
    root = Path(os.path.commonpath([source.parent for source in sources]))
    relative = {source.relative_to(root).as_posix(): data for source, data in sources.items()}
    origin = Origin(path.relative_to(root).as_posix(), relative, path.parent)
    return _with_origin(scenario, origin, path.stem)


def _is_importable(path: Path) -> bool:
    beside = path.parent == _loading[-1][0].parent and path.stem.isidentifier()
    spec = importlib.util.find_spec(path.stem) if beside else None
    return bool(spec and spec.origin and Path(spec.origin).resolve() == path)


@contextmanager
def _isolated(module: ModuleType, path: Path) -> Iterator[dict[Path, bytes]]:
    """Let a file import its neighbours afresh, collect them, and leave no trace in `sys`.

    Two runs may each carry a `helpers.py` of their own, and each must get its own.
    """
    hidden = {name: sys.modules.pop(name) for name in _neighbours(path.parent)}
    sources = {path: path.read_bytes()}
    _loading.append((path, sources))
    sys.modules[module.__name__] = module
    sys.path.insert(0, str(path.parent))
    importlib.invalidate_caches()
    bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield sources
        for name in (module.__name__, *_neighbours(path.parent)):
            settle(defined_in(sys.modules[name]))
    finally:
        sys.dont_write_bytecode = bytecode
        sys.path.remove(str(path.parent))
        sys.modules.pop(module.__name__, None)
        _loading.pop()
        for name, file in _neighbours(path.parent).items():
            del sys.modules[name]
            if file is not None:
                sources[file] = file.read_bytes()
        sys.modules.update(hidden)
        if _loading:
            _loading[-1][1].update(sources)


def _neighbours(folder: Path) -> dict[str, Path | None]:
    """The user's own loaded modules that are named like something in `folder`, with their files."""
    names = {path.stem for path in folder.iterdir()} - {"__main__", "econevents"}
    libraries = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    found = {}
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] in names:
            file = getattr(module, "__file__", None)
            where = file or next(iter(getattr(module, "__path__", ())), None)
            if where and not any(Path(where).is_relative_to(library) for library in libraries):
                found[name] = Path(file).resolve() if file else None
    return found
