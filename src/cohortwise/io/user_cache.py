"""Where things that can be fetched or made again are kept between runs."""

import os
from pathlib import Path

from platformdirs import user_cache_dir


def user_cache(name: str) -> Path:
    """A folder under ``COHORTWISE_CACHE`` or the user's cache folder. It may not exist yet."""
    return Path(os.environ.get("COHORTWISE_CACHE") or user_cache_dir("cohortwise")) / name
