"""What, beside the recipe, can change a run: its machine, and the code that made its past."""

import platform
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version

from numpy.lib.introspect import opt_func_info

from econevents.engine.state import Part
from econevents.engine.times import FOREVER, time_text
from econevents.runs.reading import RunInfo

# Python 3.12 changed how `sum` rounds, so floats that stay out of the digest differ in last bits.
TOLERANCE = 1e-9
# With AVX-512, NumPy rounds powers of 32-bit floats otherwise, and the town's distances use them.
_ACROSS_PROCESSORS = 1e-6
EDITED, OTHER_VERSIONS = "edited code", "other versions"
FIRST_RELEASE = "econevents 0.1.0"
_PACKAGES = ("econevents", "simpy", "numpy", "scipy", "networkx", "shapely")
# Where to find a release, and what the engine has corrected since. Parts list their own.
_RELEASES = {
    FIRST_RELEASE: (
        "commit c304c87",
        "A reaction to a class of news hears its subclasses too.",
        "A method that overrides a metric, a reaction or the like is one too.",
        "A checkpoint keeps views of arrays, and the identity of constants.",
    )
}


@cache
def versions() -> dict[str, str]:
    kernel = opt_func_info("^power$", "float32").get("power", {}).get("fff", {}).get("current", "")
    processor = "with AVX-512" if kernel.startswith(("X86_V4", "AVX512")) else "without AVX-512"
    packages = {name: version(name) for name in _PACKAGES}
    return {"python": platform.python_version(), **packages, "processor": processor}


def tolerance(info: RunInfo) -> float:
    """How far a float that is not in the digest may be from its replay here, relatively."""
    is_alike = info.versions.get("processor") == versions()["processor"] and not info.earlier_code
    return TOLERANCE if is_alike else _ACROSS_PROCESSORS


def platform_name() -> str:
    return f"{platform.system()} {platform.machine()}"


def differences(info: RunInfo) -> list[str]:
    """How this machine differs from the one that made a run."""
    then = info.versions | {"platform": info.platform}
    now = versions() | {"platform": platform_name()}
    return [f"{k} was {then[k]} and is {v}" for k, v in now.items() if then.get(k, v) != v]


def earlier_code(info: RunInfo) -> dict[str, int]:
    """Each other code that made some of a run's history, and the second up to which it did."""
    release = info.versions.get("econevents")
    is_ours = release == versions()["econevents"]
    return info.earlier_code | ({} if is_ours else {f"econevents {release}": info.time})


def parent_code(info: RunInfo) -> dict[str, int]:
    return {FIRST_RELEASE: FOREVER} if info.parent_code is None else info.parent_code


def is_native(info: RunInfo, time: int) -> bool:
    """Whether what a run wrote at `time` came from the code and versions that are here now."""
    return not differences(info) and time > max(earlier_code(info).values(), default=-1)


def causes(info: RunInfo, parts: Mapping[str, type[Part]]) -> list[str]:
    """All that is known that could keep a run from repeating itself here, in sentences."""
    found = [f"{each}." for each in differences(info) if not each.startswith("econevents ")]
    for code, until in earlier_code(info).items():
        if code not in (EDITED, OTHER_VERSIONS):  # these have notes
            where, *corrected = _RELEASES.get(code, ("",))
            found.append(
                f"Up to {time_text(until)} it was made by {code}{where and f' ({where})'}, which "
                "reproduces that."
            )
            found += [f"Corrected since, in the engine: {text}" for text in corrected]
    if FIRST_RELEASE in earlier_code(info):
        found.append(f"Its processor is not on record, and this one is {versions()['processor']}.")
    for key, part in parts.items():
        began = info.part_versions.get(key, 1)
        corrections = {n: text for n, text in part._corrections.items() if n > began}
        found += [f"Corrected in {part.__name__}, version {n}: {x}" for n, x in corrections.items()]
        if not corrections and info.part_versions.get(key, part.version) != part.version:
            found.append(f"{part.__name__} was at version {began} and is at {part.version}.")
    return [*found, *info.notes]
