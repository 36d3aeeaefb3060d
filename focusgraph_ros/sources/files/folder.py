"""A folder of pictures."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from natsort import natsorted, ns

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.frames import Frame, Origin
from focusgraph_ros.core.times import SECOND_NS, YEAR_2001_NS, parse_time
from focusgraph_ros.sources.files.timing import Timing, clock_of
from focusgraph_ros.sources.fingerprints import fingerprint
from focusgraph_ros.sources.images import PictureError, read_picture
from focusgraph_ros.sources.notices import Notices, log

SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"}
COLOUR_FOLDERS = ("rgb", "color", "colour", "image", "images", "image_2", "results")  # of data sets
YEAR_2100_NS = 4_102_444_800 * SECOND_NS

_DATE = re.compile(
    r"(?<!\d)(20\d\d)-?(\d\d)-?(\d\d)[-_T ]?(\d\d)[-_.:]?(\d\d)[-_.:]?(\d\d)(?:[-_.]?(\d{3,6}))?(?!\d)"
)
_SINCE_1970 = re.compile(
    r"(?<![\d.])(\d{10}\.\d+|\d{10}_\d{9}|\d{10}_\d{6}|\d{19}|\d{16}|\d{13}|\d{10})(?!\d)"
)


class FolderSource:
    def __init__(self, folder: Path, timing: Timing) -> None:
        self.files = pictures_in(folder) or pictures_below(folder)
        stamps_ns = stamps_in_names(self.files)
        if stamps_ns:
            timing.overruled_by_stamps(folder.name)
            self.files = sorted(stamps_ns, key=stamps_ns.__getitem__)
            self._stamps_ns = sorted(stamps_ns.values())
            clock = clock_of(self._stamps_ns[0])
        else:
            start_ns, clock = timing.start()
            self._stamps_ns = [start_ns + timing.offset_ns(index) for index in range(len(self.files))]
        self.origin = Origin(folder.name, clock, fingerprint(self.files))
        self.length: int | None = len(self.files)
        self.frames_read = self.frames_rejected = 0

    def __iter__(self) -> Iterator[Frame]:
        self.frames_read = self.frames_rejected = 0
        notices = Notices()
        for index, (file, stamp_ns) in enumerate(zip(self.files, self._stamps_ns, strict=True)):
            self.frames_read += 1
            try:
                picture = read_picture(file)
            except PictureError as error:
                self.frames_rejected += 1
                notices.warn(error.cause, f"Skipping image {index} and any like it. {error}")
            else:
                yield Frame(index, stamp_ns, picture)


def pictures_in(folder: Path) -> list[Path]:
    """In the order a person would count them, without hidden files or the depth images among them."""
    files = images_in(folder)
    colour = [file for file in files if "depth" not in file.name.lower()]
    return natsorted(colour or files, key=lambda file: file.stem, alg=ns.IGNORECASE)


def pictures_below(folder: Path) -> list[Path]:
    """Those in a data set's folder of colour pictures."""
    inside = (one for one in entries(folder) if one.name.lower() in COLOUR_FOLDERS and one.is_dir())
    return next(filter(None, map(pictures_in, inside)), [])


def images_in(folder: Path) -> list[Path]:
    return [file for file in entries(folder) if file.suffix.lower() in SUFFIXES and file.is_file()]


def entries(folder: Path) -> list[Path]:
    return sorted(one for one in folder.iterdir() if not one.name.startswith("."))


def stamps_in_names(files: list[Path]) -> dict[Path, int]:
    """The stamps, if no two are the same and only a few strays, such as `preview.png`, have none."""
    stamps_ns = {file: stamp_ns for file in files if (stamp_ns := _stamp_in(file.stem)) is not None}
    strays = [file for file in files if file not in stamps_ns]
    is_distinct = len(set(stamps_ns.values())) == len(stamps_ns)
    if not is_distinct or len(strays) >= len(stamps_ns) or any(file.stem.isdigit() for file in strays):
        return {}
    if strays:
        log.warning("Leaving out %s and any other picture with no stamp in its name.", strays[0].name)
    return stamps_ns


def _stamp_in(stem: str) -> int | None:
    try:
        if date := _DATE.search(stem):
            return parse_time("{}-{}-{} {}:{}:{}.{}".format(*date.groups("0")))
        if re.fullmatch(r"\d+\.\d+", stem):
            return parse_time(stem, "s")
        number = _SINCE_1970.search(stem)
        stamp_ns = parse_time(number[1].replace("_", ".")) if number else 0
    except InputError:
        return None
    return stamp_ns if YEAR_2001_NS <= stamp_ns < YEAR_2100_NS else None
