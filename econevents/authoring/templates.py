"""Writing a first scenario, to be edited, from the files in `starters/`."""

from importlib.resources import files
from pathlib import Path

from econevents.engine.errors import InputError

_TABLES = ("businesses.csv", "households.csv", "prices.csv")


def start_scenario(path: Path, *, town: bool) -> list[Path]:
    """Write the scenario and, beside it, templates for a town's tables. Returns the new files."""
    module = path if path.suffix == ".py" else path.with_name(f"{path.name}.py")
    if module.exists():
        raise InputError(f"{module} exists, and nothing is ever overwritten. Choose another name.")
    starters = {module: "town.py.txt" if town else "gifts.py.txt"}
    starters |= {module.with_name(f"{module.stem}-{table}"): table for table in _TABLES}
    written = []
    module.parent.mkdir(parents=True, exist_ok=True)
    for target, starter in starters.items():
        if not target.exists():
            text = (files(__package__) / "starters" / starter).read_text(encoding="utf-8")
            target.write_text(text.replace("STEM", module.stem), encoding="utf-8")
            written.append(target)
    return written
