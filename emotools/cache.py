"""The location of files that only save time, and that users may delete."""

from pathlib import Path

import platformdirs


def get_cache_directory() -> Path:
    """`$XDG_CACHE_HOME/emotools`, or the platform's equivalent. It may not exist yet."""
    return platformdirs.user_cache_path("emotools")
