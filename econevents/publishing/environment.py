"""The code that a package carries, and the versions that it pins.

econevents is on no index, where a stranger could own its name. So its code travels in the package,
as does that of anything which requires it, and pip is never asked for either.
"""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

_OURS = "econevents"
# `starters` are made-up tables for `new`, which a referee could take for the author's data.
_LEFT_OUT = {"__pycache__", "starters"}


@dataclass
class Environment:
    """What the code of a scenario needs, as it is installed here."""

    carried: dict[str, metadata.Distribution] = field(default_factory=dict)
    pinned: dict[str, str] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    """Modules that the scenario imports, and that no installed package has."""
    _markers: dict[str, set[str]] = field(default_factory=dict)
    _seen: set[tuple[str, str]] = field(default_factory=set)

    @classmethod
    def of(cls, scenarios: Collection[str], imports: Collection[str]) -> "Environment":
        """For these installed scenarios, and these top-level modules of a user's own."""
        self, offered = cls(), metadata.entry_points(group="econevents.scenarios")
        names = [_OURS, *(dist.name for name in scenarios if (dist := offered[name].dist))]
        if others := sorted({*imports} - {*_modules(metadata.distribution(_OURS))}):
            owners = metadata.packages_distributions()
            self.missing = [module for module in others if module not in owners]
            names += [name for module in others for name in owners.get(module, ())]
        for name in names:
            self._add(Requirement(name))
        return self

    def _add(self, wanted: Requirement) -> None:
        name, marker = canonicalize_name(wanted.name), str(wanted.marker or "")
        self._markers.setdefault(name, set()).add("" if "extra" in marker else marker)
        extras = [extra for extra in ("", *wanted.extras) if (name, extra) not in self._seen]
        self._seen |= {(name, extra) for extra in extras}
        if not extras:
            return
        try:
            found = metadata.distribution(name)
        except metadata.PackageNotFoundError:
            self.missing.append(name)
            return
        needs = [Requirement(text) for text in found.requires or ()]
        origin = json.loads(found.read_text("direct_url.json") or "{}")
        is_editable = origin.get("dir_info", {}).get("editable")
        offers = found.entry_points.select(group="econevents.scenarios")
        if is_editable or offers or _OURS in {name, *(canonicalize_name(x.name) for x in needs)}:
            self.carried[name] = found
        else:
            self.pinned[name] = found.version
        for need in needs:
            if any(need.marker is None or need.marker.evaluate({"extra": x}) for x in extras):
                self._add(need)

    def requirements(self) -> str:
        """For pip. What only some platforms need is asked for only on those."""
        lines = []
        for name, version in sorted(self.pinned.items()):
            markers = self._markers[name]
            only = "" if "" in markers else " ; " + " or ".join(f"({m})" for m in sorted(markers))
            lines.append(f"{name}=={version}{only}\n")
        return "".join(lines)

    def code(self) -> dict[str, bytes]:
        """A folder for Python's path, with the metadata by which scenarios are found."""
        files: dict[str, bytes] = {}
        for name, found in self.carried.items():
            for module in _modules(found):
                files |= dict(_files_of(module))
            folder = f"{name.replace('-', '_')}-{found.version}.dist-info"
            files |= {f"{folder}/{file}": text.encode() for file, text in _about(found).items()}
        return {f"code/{path}": data for path, data in files.items()}


def _modules(found: metadata.Distribution) -> list[str]:
    listed = (found.read_text("top_level.txt") or "").split()
    listed = listed or [
        path.parts[0].removesuffix(".py") for path in found.files or () if path.suffix == ".py"
    ]
    listed += [point.module.partition(".")[0] for point in found.entry_points]
    return sorted({name for name in listed if name.isidentifier()})


def _files_of(module: str) -> Iterator[tuple[str, bytes]]:
    if (spec := find_spec(module)) is None:
        return
    if spec.submodule_search_locations is None and spec.origin:
        yield Path(spec.origin).name, Path(spec.origin).read_bytes()
    for root in map(Path, spec.submodule_search_locations or ()):
        for path in root.rglob("*"):
            parts = path.relative_to(root).parts
            if path.is_file() and not any(p in _LEFT_OUT or p.startswith(".") for p in parts):
                yield "/".join([module, *parts]), path.read_bytes()


def _about(found: metadata.Distribution) -> dict[str, str]:
    """Not the installer's own files, which hold this machine's paths."""
    fields = ["Metadata-Version: 2.1", f"Name: {found.name}", f"Version: {found.version}"]
    fields += [f"Requires-Dist: {each}" for each in found.requires or ()]
    files = {"METADATA": "\n".join([*fields, ""]), "top_level.txt": "\n".join(_modules(found))}
    # A checkout has a second copy of the metadata, without the licence.
    for copy in metadata.distributions(name=found.name):
        for name in ("entry_points.txt", "licenses/LICENSE"):
            if text := copy.read_text(name):
                files.setdefault(name, text)
    return files
