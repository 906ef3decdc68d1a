"""Where things that can always be made again are kept between runs."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    return Path(os.environ.get("ECONEVENTS_CACHE") or user_cache_path("econevents"))
