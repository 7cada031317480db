"""Where compiled kernels and other things that can be rebuilt are kept."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder(name: str) -> Path:
    """A folder in the user's cache, so that the install folder may be read-only."""
    return Path(os.environ.get("TADORU_CACHE") or user_cache_path("tadoru")) / name
