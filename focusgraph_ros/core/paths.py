"""Paths as users write them, and files that only their owner may read."""

from contextlib import suppress
from pathlib import Path

from focusgraph_ros.core.errors import InputError


def expanded(path: str | Path) -> Path:
    """With the home folder for `~`, which a shell leaves alone in `--out=~/copy` and in parameter files."""
    try:
        return Path(path).expanduser()
    except RuntimeError:
        raise InputError(f"{path} is in no user's home; start it with ~/, or give its full path.") from None


def private(path: Path) -> Path:
    """Make the file if it is missing, and let only its owner read it. One that exists is not opened."""
    if not path.exists():
        path.touch(0o600)
    with suppress(PermissionError):  # it is another user's, or on a disk without modes
        path.chmod(0o600)
    return path
