"""What must not leave the author's machine: a private file, a key, or an absolute path."""

import gzip
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from io import BytesIO
from pathlib import Path

from econevents.engine.errors import InputError
from econevents.runs.seals import is_same_text

_USUAL_ROOTS = ("home", "Users", "root", "tmp", "var", "mnt", "media", "srv", "scratch", "Volumes")
_KEY = re.compile(rb"(?<![\w-])sk-[\w-]{20,}")
_SHORTEST_KEY = 12
_DEEPEST = 3


def _folders() -> re.Pattern[str]:
    """The folders of an absolute path. Not any `/a/b` is one, so it must begin at a known root."""
    own = [part for path in (Path.home(), Path.cwd()) for part in path.parts[1:2]]
    roots = "|".join(map(re.escape, [*_USUAL_ROOTS, *own]))
    drive = r"[A-Z]:(?:/|\\\\|\\(?=[A-Z]))"  # but not the end of a line, as in "Plan B:\n"
    return re.compile(rf"""(?<![\w./\\)}}-])(?:/(?:{roots})/|{drive})(?:[^\s"',;)]*[/\\])?""")


def without_folders(text: str) -> str:
    """With each absolute path cut down to its file's name."""
    return _folders().sub("", text)


def require_no_private(files: Mapping[str, bytes], private: Mapping[str, str]) -> None:
    """`private` names the parameter of each private file, by its hash."""
    for member, data in files.items() if private else ():
        for contents in _with_nested(data):
            for seal, name in private.items():
                if is_same_text(contents, seal):
                    raise InputError(
                        f"The private input {name} would be published as {member}, or inside it. "
                        "If that is another parameter's file, add --private for that one too."
                    )


def _with_nested(data: bytes, depth: int = 0) -> Iterator[bytes]:
    yield data
    # Many files begin like an archive and are none.
    with suppress(OSError, EOFError, RuntimeError, zlib.error, zipfile.error, tarfile.TarError):
        for member in _members(data) if depth < _DEEPEST else ():
            yield from _with_nested(member, depth + 1)


def _members(data: bytes) -> Iterator[bytes]:
    if data.startswith(b"\x1f\x8b"):
        yield gzip.decompress(data)
    elif data.startswith(b"PK"):
        with zipfile.ZipFile(BytesIO(data)) as zipped:
            yield from map(zipped.read, zipped.infolist())
    else:
        with tarfile.open(fileobj=BytesIO(data)) as archive:
            yield from (file.read() for each in archive if (file := archive.extractfile(each)))


def require_no_secrets(files: Mapping[str, bytes]) -> None:
    """Refuse a file that holds a provider's key, or a text that holds an absolute path."""
    keys = [os.fsencode(value) for name, value in os.environ.items() if name.endswith("_API_KEY")]
    folders = _folders()
    for member, data in files.items():
        if _KEY.search(data) or any(key in data for key in keys if len(key) >= _SHORTEST_KEY):
            raise InputError(
                f"{member} would hold a key to a model's provider. Take the key out of the "
                "scenario, its inputs or its prompts, and run the study or fit again."
            )
        try:
            found = folders.search(data.decode())
        except UnicodeError:
            continue
        if found:
            raise InputError(
                f"{member} would hold the absolute path {found[0]}. Write it relative to the "
                "scenario, and run the study or fit again."
            )
