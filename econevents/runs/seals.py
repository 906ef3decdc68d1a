"""Checksums of all that a run folder holds, so that any later change can be named.

They show damage and edits. Someone who computes them anew is caught only by a replay.
"""

import json
import re
from collections.abc import Collection, Mapping
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

FOLDERS = ("tables", "checkpoints", "parent")
_STAMP = re.compile(rb"(.*)<!-- checksum ([0-9a-f]{64}) -->\n", re.DOTALL)


def field_seals(fields: Mapping[str, Any]) -> dict[str, str]:
    """A short checksum for each field of `run.json`."""
    return {
        name: sha256(json.dumps(value).encode()).hexdigest()[:16]
        for name, value in fields.items()
        if name != "seal"
    }


def file_seal(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def files_in(root: Path) -> list[str]:
    """The files that hold a run's history. Readers pass over names that begin with a dot."""
    paths = (path for folder in FOLDERS for path in (root / folder).rglob("[!.]*"))
    return sorted(path.relative_to(root).as_posix() for path in paths if path.is_file())


def is_same_text(data: bytes, seal: str) -> bool:
    """Git on Windows changes the ends of lines, and with them nothing that matters."""
    plain = data.replace(b"\r\n", b"\n")
    return seal in {sha256(x).hexdigest() for x in (data, plain, plain.replace(b"\n", b"\r\n"))}


def stamped(page: str, subject: str) -> bytes:
    """A report with a checksum that ties it to its `subject`: a run's digest, or a plan's hash."""
    body = page.encode(errors="replace").replace(b"\r\n", b"\n")
    return body + f"<!-- checksum {sha256(subject.encode() + body).hexdigest()} -->\n".encode()


def report_problems(path: Path, subjects: Collection[str], *, may_be_bare: bool) -> list[str]:
    """A report from before there were checksums is bare."""
    if not path.is_file():
        return []
    found = _STAMP.fullmatch(path.read_bytes().replace(b"\r\n", b"\n"))
    if found is None and may_be_bare:
        return []
    if found and any(
        sha256(subject.encode() + found[1]).hexdigest() == found[2].decode() for subject in subjects
    ):
        return []
    return [f"{path.name} has been edited, or is another folder's: write it again with `report`"]
