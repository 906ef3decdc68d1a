import os
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parents[1]

os.environ["ECONEVENTS_OFFLINE"] = "1"
os.environ["MPLBACKEND"] = "agg"
# Kept between test runs, since compiling a real map takes seconds. It is keyed by content.
os.environ["ECONEVENTS_CACHE"] = str(ROOT / ".pytest_cache" / "econevents")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def extracts():
    """The folder of real OpenStreetMap extracts, which are not part of the project."""
    folder = ROOT.parent / "shared" / "geodata"
    if not folder.is_dir():
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"no OpenStreetMap extracts in {folder}")
    return folder
