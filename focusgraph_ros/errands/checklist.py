"""A checklist, as its YAML gives it."""

from __future__ import annotations

from typing import Annotated, Any, ClassVar, Literal, get_args

import yaml
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from focusgraph_ros.core.boxes import Box
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.language.plan import Target
from focusgraph_ros.settings import Loader
from focusgraph_ros.store import places
from focusgraph_ros.store.places import MAX_NAME_CHARACTERS
from focusgraph_ros.store.reads import LARGEST_ID

MAX_BYTES, MAX_CHECKS = 100_000, 200
SMALLEST_BOX = 0.03  # of the picture's width and height
Kind = Literal["present", "absent", "closed", "unchanged", "clear"]
_KEYS = {  # that each kind may have
    **dict.fromkeys(("present", "absent"), ("at", "picture")),
    **dict.fromkeys(("closed", "unchanged"), ("picture", "box")),
    "clear": ("picture", "radius_m"),
}
_NAME = f"a name of 1 to {MAX_NAME_CHARACTERS} characters"


def _bare(name: str) -> str:
    first, *rest = words = name.split()
    return " ".join(rest if rest and first.lower() in ("a", "an", "the") else words)


def _box(box: Box) -> Box:
    if not (all(0 <= side <= 1 for side in box) and min(box.width, box.height) >= SMALLEST_BOX):
        raise ValueError
    return box


Name = Annotated[str, Field(pattern=r"\w", max_length=MAX_NAME_CHARACTERS), AfterValidator(_bare)]


class Check(BaseModel):
    """Each description completes "… must be"."""

    model_config = ConfigDict(frozen=True)

    kind: Kind
    name: Name = Field(description=_NAME)
    at: Name = Field("", description=_NAME)
    picture: int = Field(0, ge=1, le=LARGEST_ID, description="an image_id from the memory, such as 412")
    box: Annotated[Box, AfterValidator(_box)] | None = Field(
        None,
        description="[left, top, right, bottom] as shares of the picture, such as [0.3, 0.1, 0.7, 0.9]",
    )
    radius_m: float = Field(0.3, ge=0.1, le=2, description="from 0.1 to 2, in metres and with no unit")

    @property
    def compares(self) -> bool:
        return "box" in _KEYS[self.kind]

    @property
    def target(self) -> Target:
        return Target(name=places.key(self.name).rstrip("."))

    def __str__(self) -> str:
        return f"{self.name} is {self.kind}" + (f" at {self.at}" if self.at else "")


class Checklist(BaseModel):
    name: str
    checks: tuple[Check, ...]

    def as_yaml(self) -> str:
        checks = [
            {one.kind: one.name}
            | one.model_dump(mode="json", include=set(_KEYS[one.kind]), exclude_defaults=True)
            for one in self.checks
        ]
        return yaml.safe_dump(
            {"name": self.name, "checks": checks}, allow_unicode=True, default_flow_style=None
        )


class _TextLoader(Loader):
    """Every value is text, or room 012 would be 10, and a place called "no" would be False."""

    yaml_implicit_resolvers: ClassVar = {}  # type: ignore[misc]

    def __init__(self, text: str | bytes) -> None:
        """YAML refuses the tabs of an editor, and the no-break spaces of a web page."""
        super().__init__(text)
        self.buffer = self.buffer.replace("\xa0", " ").expandtabs(2)


def read_checklist(text: str | bytes) -> Checklist:
    if len(text) > MAX_BYTES:
        raise InputError(f"A checklist may have {MAX_BYTES:,} bytes; split it.")
    try:
        tree = yaml.load(text, _TextLoader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"The checklist is not valid YAML: {' '.join(str(error).split())}") from None
    tree = tree if isinstance(tree, dict) else {"checks": tree}
    if unknown := [key for key in tree if key not in ("name", "checks")]:
        raise InputError(f"A checklist has `name` and `checks`, and no {unknown[0]!r}.")
    name, entries = tree.get("name") or "Round", tree.get("checks")
    if not isinstance(entries, list) or not 0 < len(entries) <= MAX_CHECKS:
        raise InputError(f"A checklist needs 1 to {MAX_CHECKS} `checks`, such as `- present: ladder`.")
    if not isinstance(name, str) or len(name := " ".join(name.split())) > MAX_NAME_CHARACTERS:
        raise InputError(f"The checklist's `name` must be {_NAME}.")
    return Checklist(name=name, checks=tuple(_check(n, entry) for n, entry in enumerate(entries, 1)))


def _check(number: int, entry: Any) -> Check:
    kinds = [key for key in entry if key in _KEYS] if isinstance(entry, dict) else []
    if len(kinds) != 1:
        raise InputError(
            f"Check {number} must have just one of {', '.join(get_args(Kind))}, as in `- present: ladder`."
        )
    [kind] = kinds
    given = {key: value for key, value in entry.items() if key != kind}
    if unknown := [key for key in given if key not in _KEYS[kind]]:
        raise InputError(
            f"Check {number}: `{kind}` takes {' and '.join(_KEYS[kind])}, and no {unknown[0]!r}."
        )
    try:
        check = Check(kind=kind, name=entry[kind], **given)
    except ValidationError as error:
        key = str(error.errors()[0]["loc"][0])
        form = Check.model_fields[key].description
        raise InputError(f"Check {number}: `{kind if key == 'name' else key}` must be {form}.") from None
    if check.compares and not check.picture:
        raise InputError(
            f"Check {number} needs a `picture`: the image_id of one that shows it as it should be."
        )
    if check.at and check.picture:
        raise InputError(f"Check {number}: `at` and `picture` both say where to look from; give one.")
    return check
