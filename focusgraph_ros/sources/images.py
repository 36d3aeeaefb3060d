"""The one decoder: image messages and files become BGR pictures. It reads rclpy's messages and rosbags'."""

from __future__ import annotations

import importlib.util
import io
import re
import warnings
from pathlib import Path
from typing import Any, BinaryIO

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.frames import Picture
from focusgraph_ros.sources.levels import eight_bit

MAX_PIXELS = 64_000_000
NEEDS_PYAV = "needs PyAV: run `pip install av`."
FILE_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM")

# OpenCV names a Bayer pattern by its second row's second and third pixels, ROS by its first four.
_BAYER = {
    "bayer_rggb": cv2.COLOR_BayerBG2BGR,
    "bayer_bggr": cv2.COLOR_BayerRG2BGR,
    "bayer_gbrg": cv2.COLOR_BayerGR2BGR,
    "bayer_grbg": cv2.COLOR_BayerGB2BGR,
}
_LAYOUTS = {
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
} | {name: (1, conversion) for name, conversion in _BAYER.items()}
# Each encoding's bytes a sample, samples a pixel, and conversion to BGR.
_PACKED = {f"{name}{8 * size}": (size, *layout) for name, layout in _LAYOUTS.items() for size in (1, 2)}
_PACKED |= dict.fromkeys(("yuv422", "uyvy"), (1, 2, cv2.COLOR_YUV2BGR_UYVY))
_PACKED |= dict.fromkeys(("yuv422_yuy2", "yuyv"), (1, 2, cv2.COLOR_YUV2BGR_YUY2))
_PACKED |= {"8uc1": _PACKED["mono8"], "8uc3": _PACKED["bgr8"], "8uc4": _PACKED["bgra8"]}
_PACKED |= {"16uc1": _PACKED["mono16"], "16uc3": _PACKED["bgr16"], "16uc4": _PACKED["bgra16"]}
_HALF_CHROMA = {"nv12": cv2.COLOR_YUV2BGR_NV12, "nv21": cv2.COLOR_YUV2BGR_NV21}
# ITU-R BT.601 with video levels, as OpenCV converts the other YUV encodings.
_BGR_FROM_YUV = np.array([[1.164, 2.018, 0], [1.164, -0.391, -0.813], [1.164, 0, 1.596]])
_YUV_BLACK = np.array([16, 128, 128])
_ANY_DEPTH = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH
_DEPTH = re.compile(r"16[us]c1|32fc1|64fc1|compresseddepth", re.IGNORECASE)


class PictureError(InputError):
    """A picture can't be used. `cause` is the same for all that fail in the same way."""

    def __init__(self, cause: str, text: str) -> None:
        super().__init__(text)
        self.cause = cause

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return PictureError, (self.cause, str(self))


def decode(message: Any, is_grey: bool = False) -> Picture:
    """The picture in an `Image` or a `CompressedImage`. Unless it `is_grey`, `16UC1` is depth."""
    if is_depth(message) and not is_grey:
        raise _depth_error()
    if hasattr(message, "format"):
        return _decode_compressed(message, is_grey)
    try:
        return _decode_raw(message)
    except cv2.error:
        raise PictureError(
            "size", f"A {message.encoding} image can't be {message.width}×{message.height}: check its driver."
        ) from None


def is_depth(message: Any) -> bool:
    return bool(_DEPTH.search(message.format if hasattr(message, "format") else message.encoding))


def read_picture(path: Path) -> Picture:
    """The picture in a file, turned upright by its EXIF tag."""
    return eight_bit(_read(path, wants_depth=False))


def read_depth(path: Path) -> NDArray[Any]:
    return _read(path, wants_depth=True)


def _read(path: Path, wants_depth: bool) -> NDArray[Any]:
    try:
        with path.open("rb") as file:
            mode = checked_mode(file)
        if wants_depth and mode[0] not in "IF":
            raise PictureError("bits", "It holds no distances: save depth as 16-bit PNG.")
        if not wants_depth and mode[0] == "I" and "depth" in f"{path.parent.name}/{path.name}".lower():
            raise _depth_error()
        return decompress(path.read_bytes(), cv2.IMREAD_ANYDEPTH if wants_depth else _ANY_DEPTH)
    except OSError as error:
        raise PictureError("unreadable", f"Can't read {path}: {error.strerror}.") from None
    except PictureError as error:
        raise PictureError(error.cause, f"{path}: {error}") from None


def has_pyav() -> bool:
    return importlib.util.find_spec("av") is not None


def check_size(width: int, height: int) -> None:
    if not width or not height:
        raise PictureError("empty", "The image has no pixels: check the camera's driver.")
    if width * height > MAX_PIXELS:
        raise _size_error()


def checked_mode(file: BinaryIO) -> str:
    """Pillow's name for the pixels of a compressed picture. Only the header is read, to check the size."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            header = Image.open(file, formats=FILE_FORMATS)
    except Image.DecompressionBombError:
        raise _size_error() from None
    except (OSError, ValueError):
        raise PictureError(
            "format", "The data is not a JPEG, PNG, BMP, TIFF, WebP or PPM picture: convert it to one."
        ) from None
    check_size(*header.size)
    return header.mode


def decompress(data: bytes, flags: int) -> NDArray[Any]:
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise PictureError("corrupt", "The picture is cut off or corrupt.")
    return pixels


def samples(message: Any, kind: str, channels: int = 1) -> NDArray[Any]:
    """A view of an `Image` as height × width × channels of a NumPy `kind`, such as "u2"."""
    check_size(message.width, message.height)
    dtype = np.dtype((">" if message.is_bigendian else "<") + kind)
    rows = _rows(message.data, message.height, message.width * channels * dtype.itemsize, message.step)
    if rows.strides[0] % dtype.itemsize:  # odd padding
        rows = rows.copy()
    return rows.view(dtype).reshape(message.height, message.width, channels)


def _rows(data: Any, count: int, row_bytes: int, step: int) -> NDArray[np.uint8]:
    """The rows without their padding."""
    # Some drivers leave `step` at 0, or count it in pixels.
    step = row_bytes if len(data) == count * row_bytes else step
    if step < row_bytes or len(data) < count * step:
        raise PictureError(
            "length",
            f"An image's {len(data)} bytes don't fit its size, encoding and step: check its driver.",
        )
    return np.frombuffer(data, np.uint8, count * step).reshape(count, step)[:, :row_bytes]


def _decode_raw(message: Any) -> Picture:
    encoding = message.encoding.strip().lower()
    if encoding in (*_HALF_CHROMA, "nv24"):
        return _decode_planar(message, encoding)
    if encoding not in _PACKED:
        raise PictureError(
            "encoding", f"The encoding {message.encoding[:40]!r} is unknown: publish bgr8, rgb8 or mono8."
        )
    size, channels, conversion = _PACKED[encoding]
    pixels = samples(message, f"u{size}", channels).astype(f"=u{size}", copy=False)
    pixels = pixels.copy() if conversion is None else cv2.cvtColor(pixels, conversion)
    return eight_bit(pixels)


def _decode_planar(message: Any, encoding: str) -> Picture:
    """A plane of luma, then one of interleaved chroma."""
    width, height = message.width, message.height
    check_size(width, height)
    if encoding in _HALF_CHROMA:
        return cv2.cvtColor(_rows(message.data, height * 3 // 2, width, message.step), _HALF_CHROMA[encoding])
    step = _rows(message.data, height * 3, width, message.step).strides[0]
    data = np.frombuffer(message.data, np.uint8)
    luma = _rows(data, height, width, step)
    chroma = _rows(data[height * step :], height, 2 * width, 2 * step).reshape(height, width, 2)
    return cv2.transform(np.dstack([luma, chroma]), np.c_[_BGR_FROM_YUV, -_BGR_FROM_YUV @ _YUV_BLACK])


def _decode_compressed(message: Any, is_grey: bool) -> Picture:
    """The bytes say what the codec is. `format` only tells what a single channel means."""
    data, described = bytes(message.data), message.format.strip().lower()
    mode = checked_mode(io.BytesIO(data))
    bayer = _BAYER.get(described[: len("bayer_rggb")])
    if bayer is not None and mode[0] in "LI":
        return eight_bit(cv2.cvtColor(decompress(data, cv2.IMREAD_ANYDEPTH), bayer))
    if mode[0] in "IF" and "mono16" not in described and not is_grey:
        raise _depth_error()
    return eight_bit(decompress(data, _ANY_DEPTH))


def _depth_error() -> PictureError:
    return PictureError("depth", "The image holds depth, not colour: choose the colour camera.")


def _size_error() -> PictureError:
    return PictureError("huge", f"The picture has over {MAX_PIXELS // 10**6} megapixels: scale it down.")
