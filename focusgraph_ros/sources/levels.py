"""Pictures of more than eight bits, brought to the levels that a model expects."""

from __future__ import annotations

from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.frames import Picture

OUTLIERS_PERCENT = 0.5  # dead and hot pixels, at each end
MIN_SPAN = 255  # levels; stretching fewer would only show the noise
PQ, HLG = 16, 18  # transfer curves, as ITU-T H.273 numbers them
WHITE_NITS = 203  # a white wall in HDR, by ITU-R BT.2408
KNEE = 0.75  # of that white: brighter light is compressed
HDR_SIDE = 1280  # pixels; larger HDR video is scaled down first, since each pixel costs much

_LUMA_2020 = np.array([0.0593, 0.6780, 0.2627])
_BGR_709_FROM_2020 = np.array(
    [[1.1187, -0.1006, -0.0182], [-0.0083, 1.1329, -0.1246], [-0.0728, -0.5876, 1.6605]]
)
_STEPS = 4096  # of the screen's table
_MAX_LIGHT = 4  # times white


def eight_bit(pixels: NDArray[Any]) -> Picture:
    """BGR of any depth. A thermal or 12-bit camera fills only a small part of its 16 bits."""
    if pixels.dtype == np.uint8:
        return pixels
    stride = max(1, min(pixels.shape[:2]) // 100)
    sample = np.nan_to_num(pixels[::stride, ::stride])
    low, high = np.percentile(sample, [OUTLIERS_PERCENT, 100 - OUTLIERS_PERCENT])
    if pixels.dtype.kind == "f":
        span = (high - low) or 1
    elif high - low >= 2**15:
        low, span = 0, 65535
    elif (sample[..., 0] != sample[..., 2]).any():  # a colour's hue depends on where black is
        low, span = 0, max(2 ** int(high).bit_length() - 1, MIN_SPAN)
    else:
        span = max(high - low, MIN_SPAN)
        low = max(0, (low + high - span) / 2)
    return cv2.addWeighted(pixels, 255 / span, pixels, 0, -low * 255 / span, dtype=cv2.CV_8U)


def for_screen(picture: Picture, curve: int) -> Picture:
    """A video's picture and its transfer curve. HDR is mapped to an ordinary screen, or it looks pale."""
    if curve not in (PQ, HLG):
        return picture
    scale = min(1, HDR_SIDE / max(picture.shape))
    light = _light(curve)[cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)]
    if curve == HLG:  # its system gamma, for a screen of 1,000 cd/m²
        light *= (cv2.transform(light, _LUMA_2020[None]) ** 0.2 * (1000 / WHITE_NITS))[..., None]
    light = np.clip(cv2.transform(light, _BGR_709_FROM_2020 / _MAX_LIGHT), 0, 1)
    return _screen()[(np.sqrt(light) * (_STEPS - 1) + 0.5).astype(np.uint16)]


@cache
def _light(curve: int) -> NDArray[Any]:
    """For each signal, by ITU-R BT.2100: PQ's light as a share of white, or HLG's as a share of its peak."""
    signal = np.linspace(0, 1, 256, dtype=np.float32)
    if curve == HLG:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.where(signal <= 0.5, signal**2 / 3, bright)
    root = signal ** (1 / 78.84375)
    linear = (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593018)
    return linear * (10_000 / WHITE_NITS)


@cache
def _screen() -> NDArray[np.uint8]:
    """The grey level for each square root of light."""
    light = np.linspace(0, 1, _STEPS) ** 2 * _MAX_LIGHT
    shown = np.where(light < KNEE, light, KNEE + (1 - KNEE) * np.tanh((light - KNEE) / (1 - KNEE)))
    return np.rint(255 * shown ** (1 / 2.4)).astype(np.uint8)
