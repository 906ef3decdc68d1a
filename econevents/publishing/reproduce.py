"""Install the pinned libraries, run every simulation again, and compare the tables and figures.

Run it as `python reproduce.py`. It makes the folders `.venv` and `reproduced` beside itself.
The exit status is 0 if the results are the same, 1 if they differ, and 2 if it could not start.
"""

# A package has a copy of this file, which runs before anything is installed. So it uses only
# Python's own library.

import argparse
import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

HERE = Path(__file__).resolve().parent
OLDEST_PYTHON = (3, 11)


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--set", action="append", default=[], metavar="NAME=FILE", help="a private input")
    add("--tapes", metavar="DIR", help="the study's folder, if its model's replies are private")
    add("--workers", type=int, default=1, metavar="N", help="processes to run at once")
    add("--environment", type=Path, default=HERE / ".venv", metavar="DIR", help="install here")
    add("--no-install", action="store_true", help="use this Python's libraries as they are")
    return parser.parse_args()


def stop(message: str) -> NoReturn:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(2)


def warn_of_edits() -> None:
    for line in (HERE / "SHA256SUMS").read_text(encoding="utf-8").splitlines():
        seal, _, name = line.partition("  ")
        path = HERE / name
        if not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() != seal:
            print(f"Warning: {name} is not as it was published.", file=sys.stderr)


def install(folder: Path, version: str) -> Path:
    """Returns the environment's Python. econevents itself is in `code`, and is never downloaded."""
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if folder.exists() and not (folder / "pyvenv.cfg").exists() and any(folder.iterdir()):
        stop(f"{folder} is in use, and is no Python environment. Choose another --environment.")
    print(f"Installing the libraries of requirements.txt in {folder.name}.", flush=True)
    steps = [] if python.exists() else [[sys.executable, "-I", "-m", "venv", str(folder)]]
    steps.append([str(python), "-I", "-m", "pip", "install", "--quiet", "-r", "requirements.txt"])
    for step in steps:
        if subprocess.run(step, cwd=HERE, check=False).returncode:  # noqa: S603
            stop(
                f"The installation failed, as shown above. It needs a connection to pip's index, "
                f"and its versions are those of Python {version}: try with that one."
            )
    return python


def main() -> int:
    given = options()
    if not (HERE / "recipe" / "recipe.json").is_file():
        stop("This script needs the rest of its package beside it. Unzip all of it first.")
    recipe = json.loads((HERE / "recipe" / "recipe.json").read_bytes())
    version = recipe["run"]["versions"]["python"]
    if sys.version_info < OLDEST_PYTHON:
        stop(f"This Python is too old. The results were made with Python {version}.")
    inputs = dict(setting.partition("=")[::2] for setting in given.set)
    for name, file in recipe["private"].items():
        if name not in inputs:
            stop(f"The input {name} ({file}) is private. Supply it with --set {name}=FILE.")
    if recipe["tapes"] == "withheld" and not given.tapes:
        stop("The model's replies are private. Supply the study's folder with --tapes DIR.")
    warn_of_edits()
    python = sys.executable if given.no_install else install(given.environment.absolute(), version)
    request = {
        "package": str(HERE),
        "inputs": inputs,
        "tapes": given.tapes,
        "workers": given.workers,
    }
    command = [str(python), "-P", "-m", "econevents.publishing", json.dumps(request)]
    own = {"PYTHONPATH": str(HERE / "code"), "PYTHONUTF8": "1", "ECONEVENTS_OFFLINE": "1"}
    own["ECONEVENTS_CACHE"] = str(HERE / "reproduced" / "cache")
    return subprocess.run(command, env={**os.environ, **own}, check=False).returncode  # noqa: S603


if __name__ == "__main__":
    sys.exit(main())
