"""Paths as users write them."""

from pathlib import Path

from focusgraph_ros.core.errors import InputError


def expanded(path: str | Path) -> Path:
    """With the home folder for `~`, which a shell leaves alone in `--out=~/copy` and in parameter files."""
    try:
        return Path(path).expanduser()
    except RuntimeError:
        raise InputError(f"{path} is in no user's home; start it with ~/, or give its full path.") from None
