"""What a package's `reproduce.py` runs, once the libraries are installed."""

import json
import logging
import sys
from pathlib import Path

from econevents.engine.errors import CheckError, InputError, ScenarioError
from econevents.publishing.comparing import compare
from econevents.publishing.rebuilding import REBUILT, read_recipe, rebuild
from econevents.runs.environment import differences


def main(request: str) -> int:
    """`request` is JSON: the package's folder, and the options that `reproduce.py` was given."""
    logging.basicConfig(format="%(message)s")
    options = json.loads(request)
    package = Path(options.pop("package"))
    print("Running the simulations again.", flush=True)
    try:
        recipe = read_recipe(package)
        verdict = compare(package, rebuild(package, recipe, **options))
    except (InputError, ScenarioError, CheckError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1 if isinstance(error, CheckError | OSError) else 2
    print(repr(verdict))
    if verdict:
        print(f"REPRODUCED: the tables in {REBUILT}/ are the same as the published ones.")
        return 0
    print(f"NOT REPRODUCED: the files marked FAIL differ from those in {REBUILT}/.")
    for difference in differences(recipe.run):
        print(f"A possible cause: {difference}.")
    return 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
