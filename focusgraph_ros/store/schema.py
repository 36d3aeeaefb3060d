"""The tables of a memory. docs/memory.md describes them."""

from pathlib import Path

APPLICATION_ID = 0x46475246  # "FGRF"
FORMAT = 3


def _script(number: int) -> str:
    """A format may have one file for each topic. They run in the order of their names."""
    folder = Path(__file__).with_name("formats")
    return "\n".join(path.read_text() for path in sorted(folder.glob(f"{number}[.-]*sql")))


# Script n takes a memory from format n to format n + 1. A released script is never edited.
MIGRATIONS = tuple(_script(number) for number in range(1, FORMAT + 1))
