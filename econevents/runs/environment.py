"""What, beside the recipe, can change a run's last bits."""

import platform
from functools import cache
from importlib.metadata import version

from econevents.runs.reading import RunInfo

_PACKAGES = ("econevents", "simpy", "numpy", "scipy", "networkx", "shapely")


@cache
def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}


def platform_name() -> str:
    return f"{platform.system()} {platform.machine()}"


def differences(info: RunInfo) -> list[str]:
    """How this machine differs from the one that made a run."""
    then = info.versions | {"platform": info.platform}
    now = versions() | {"platform": platform_name()}
    return [f"{k} was {then.get(k)} and is {v}" for k, v in now.items() if then.get(k) != v]
