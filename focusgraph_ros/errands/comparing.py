"""Where a picture differs from a reference that was taken from nearly the same spot. No model is needed.

The picture is warped onto the reference, by depth or else by matched features. What neither the light nor a
small error in that warp explains has changed.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt, map_coordinates
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from focusgraph_ros.core.boxes import WHOLE, Box
from focusgraph_ros.core.frames import Depth, Picture
from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.core.rounds import Outcome
from focusgraph_ros.psfr.corners import detect, to_working_size
from focusgraph_ros.world.cloud import MAX_RANGE_M, Cloud, Mask, projected

Field = NDArray[np.float32]  # values for each of the reference's working pixels

FEWEST_EDGES = 100  # working pixels; a picture with fewer is dark, covered or blank
FEWEST_MATCHES = 12
MOST_ZOOM = 1.6
SEEN_SHARE = 0.95  # of a box, for it to pass
SLIVER = np.ones((9, 9), np.uint8)  # every edge hides this much from another viewpoint
# With no box: where a change counts, and what has to be in view. A robot never stands exactly as it did.
INNER, MIDDLE = Box(0.1, 0.1, 0.9, 0.9), Box(0.2, 0.15, 0.8, 0.85)
SLACK = np.ones((5, 5), np.uint8)  # working pixels by which the warp may be off
SMALLEST = np.ones((3, 3), np.uint8)  # of a change
THICKER_PX = 25  # for each radian between the two lines of sight
LONE_M = 0.2  # the most by which one thing alone may correct a pose
FLOW_PX, FLOW_WITH_DEPTH_PX = 12, 4  # more would stretch a door over its own gap
BLACK = 24  # grey levels that are added, so that noise in the dark is no large ratio
PALER = 0.6 * np.eye(3) + 0.4 / 3  # so that JPEG's ripples in a pure colour are no large ratio either
SHADE, SHADE_PX = 0.25, 12  # the log ratio that soft shadows explain, and how soft they are
FAINT, PLAIN = 0.15, 0.25  # log ratios, in any colour: a change that forbids a pass, and one that fails
CORNER_PX, POSE_ERROR = 2.0, 0.1  # how far off a corner's flow is, and a pose, in metres and radians
DEPTH_M, DEPTH_PER_M2 = 0.06, 0.012  # a change in range; a depth camera's error grows with its square


@dataclass(frozen=True)
class Shot:
    picture: Picture
    depth: Depth | None = None

    @cached_property
    def small(self) -> Picture:
        return cv2.GaussianBlur(to_working_size(self.picture), (3, 3), 0)

    @cached_property
    def gray(self) -> Picture:
        return cv2.cvtColor(self.small, cv2.COLOR_BGR2GRAY)

    @property
    def has_depth(self) -> bool:
        """For enough of the picture to warp it by."""
        return bool(self.depth and np.mean(self.depth.millimetres > 0) > 0.5)

    @cached_property
    def is_blind(self) -> bool:
        return cv2.countNonZero(cv2.Canny(self.small, 30, 60)) < FEWEST_EDGES

    @cached_property
    def features(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Where they are, in working pixels, and what they look like."""
        gray = cv2.cvtColor(self.picture, cv2.COLOR_BGR2GRAY)
        points, looks = cv2.SIFT.create(1000, contrastThreshold=0.01).detectAndCompute(gray, None)
        at = np.array([point.pt for point in points], np.float32).reshape(-1, 2)
        return at * np.float32(np.divide(self.gray.shape, gray.shape)[::-1]), looks

    @cached_property
    def cloud(self) -> Cloud:
        assert self.depth
        return Cloud(self.depth, 0.0)


@dataclass(frozen=True)
class Comparison:
    field: Field  # x and y in the other picture
    is_seen: Mask
    change: Field  # as a log ratio of colours
    is_plain: Mask  # a change that is strong and thick, and that no other viewpoint explains

    def box_around(self, mask: Mask) -> Box:
        """In the other picture."""
        shares = (self.field[mask] / self.field.shape[1::-1]).clip(0, 1)
        return Box(*np.r_[shares.min(axis=0), shares.max(axis=0)].round(3).tolist())


def verdict(reference: Shot, shots: Sequence[Shot], box: Box | None) -> tuple[Outcome, int, Box]:
    """On a part of the reference; with the shot that shows it best, and where.

    A real change is in every shot that sees its place. What only comes of another viewpoint is not.
    """
    box, required = (box, box) if box else (INNER, MIDDLE)
    wanted, compared = _mask_of(box, reference), [_compare(reference, shot, box) for shot in shots]
    least = np.min([np.where(one.is_seen, cv2.dilate(one.change, SLACK), np.inf) for one in compared], axis=0)
    for outcome, masks in (
        (Outcome.FAILED, [one.is_plain & (least > PLAIN) for one in compared]),
        (Outcome.NOT_SEEN, [np.minimum(one.change, least) > FAINT for one in compared]),
    ):
        for at, mask in enumerate(masks):
            if mask[wanted].sum() >= SLACK.size:
                return outcome, at, compared[at].box_around(mask & wanted)
    at = int(np.argmax([one.is_seen[wanted].sum() for one in compared]))
    if 1 - _opened(np.isinf(least), SLIVER)[_mask_of(required, reference)].mean() < SEEN_SHARE:
        return Outcome.NOT_SEEN, at, WHOLE
    return Outcome.PASSED, at, compared[at].box_around(wanted)


def _mask_of(box: Box, shot: Shot) -> Mask:
    rows, columns = (np.indices(shot.gray.shape) + 0.5) / np.reshape(shot.gray.shape, (2, 1, 1))
    return (box.left <= columns) & (columns <= box.right) & (box.top <= rows) & (rows <= box.bottom)


def matches(reference: Shot, shot: Shot) -> tuple[int, NDArray[np.float64]]:
    """How many features show that the two are one view, and the homography that they agree on."""
    (here, ours), (there, theirs), none = reference.features, shot.features, (0, np.eye(3))
    if min(len(here), len(there)) < FEWEST_MATCHES:
        return none
    pairs = cv2.BFMatcher().knnMatch(ours, theirs, 2)
    pairs = {best.trainIdx: best.queryIdx for best, other in pairs if best.distance < 0.8 * other.distance}
    if len(pairs) < FEWEST_MATCHES:
        return none
    homography, agree = cv2.findHomography(here[[*pairs.values()]], there[[*pairs]], cv2.USAC_MAGSAC, 3.0)
    if homography is None or agree.sum() < FEWEST_MATCHES:
        return none
    middle = np.divide(reference.gray.shape[::-1], 2) + np.array([[(0, 0), (1, 0), (0, 1)]])
    origin, *ends = cv2.perspectiveTransform(middle, homography)[0]
    zooms = np.linalg.svd(np.array(ends) - origin, compute_uv=False)
    return (int(agree.sum()), homography) if 1 / MOST_ZOOM < zooms[1] <= zooms[0] < MOST_ZOOM else none


def _compare(reference: Shot, shot: Shot, box: Box) -> Comparison:
    has_depth = reference.has_depth and shot.has_depth
    found = (_with_depth if has_depth else _with_features)(reference, shot, box)
    nowhere = np.zeros(reference.gray.shape, bool)
    return found or Comparison(_pixels(reference), nowhere, nowhere.astype(np.float32), nowhere)


def _with_features(reference: Shot, shot: Shot, box: Box) -> Comparison | None:
    count, homography = matches(reference, shot)
    if not count:
        return None
    field = cv2.perspectiveTransform(_pixels(reference), homography)
    field, warped, is_seen = _followed(reference, shot, field, FLOW_PX)
    change = _by_colour(reference.small, warped, is_seen)
    is_plain = _opened(change > PLAIN, SLACK) & (not _has_parallax(change, field, box, reference))
    return Comparison(field, is_seen, change, is_plain)


def _with_depth(reference: Shot, given: Shot, box: Box) -> Comparison | None:
    shot = _placed_better(reference, _placed_better(reference, given, box), box)
    then, was, now = (one.cloud.depth.frame_from_camera for one in (reference, given, shot))
    range_m = float(np.median(reference.cloud.range_m[reference.cloud.range_m > 0]))
    # Where a lone thing is all there is to go by, it may be the thing that has moved.
    is_lone = (
        np.ptp(np.r_[detect(reference.gray)[:, 0], reference.gray.shape[1] / 2]) < reference.gray.shape[1] / 2
    )
    if is_lone and math.dist(was.apply((0, 0, range_m)), now.apply((0, 0, range_m))) > LONE_M:
        return None
    field, warped, is_seen = _followed(reference, shot, _reprojected(reference, shot), FLOW_WITH_DEPTH_PX)
    is_hidden, has_moved = (_resized(mask, is_seen.shape[::-1]) for mask in _by_depth(reference, shot))
    is_seen &= cv2.dilate(is_hidden.view(np.uint8), SMALLEST) == 0
    change = _by_colour(reference.small, warped, is_seen) + has_moved
    # From farther aside, gloss and the errors of depth grow, so a change has to be thicker.
    side = len(SLACK) + 2 * round(THICKER_PX / 2 * math.dist(then.translation, now.translation) / range_m)
    return Comparison(
        field, is_seen | has_moved, change, _opened(change > PLAIN, np.ones((side, side), np.uint8))
    )


def _followed(reference: Shot, shot: Shot, field: Field, most_px: float) -> tuple[Field, Picture, Mask]:
    """The field after the flow, in the reference's size; the picture that it warps; and what is in view."""
    field = _warped(field, _pixels(reference) + _flow(reference, shot, field).clip(-most_px, most_px))
    size = np.array(shot.gray.shape[::-1], np.float32)
    is_in = np.asarray(((field > 1) & (field < size - 2)).all(axis=-1))
    return field * (np.array(field.shape[1::-1], np.float32) / size), _warped(shot.small, field), is_in


def _has_parallax(change: Field, field: Field, box: Box, reference: Shot) -> bool:
    """No warp follows what is near and passes at the side. That shows as a change which reaches far out."""
    _, parts = cv2.connectedComponents(cv2.dilate((change > PLAIN).view(np.uint8), SLACK, iterations=2))
    is_out = ~_mask_of(box.grown(2), reference) | (field[..., 0] < 2) | (field[..., 0] > field.shape[1] - 3)
    is_out[:, [0, -1]] = True
    return bool(np.isin(parts[_mask_of(box, reference) & (change > PLAIN)], parts[is_out]).any())


def _by_colour(one: Picture, other: Picture, is_seen: Mask) -> Field:
    if not is_seen.any():
        return np.zeros(is_seen.shape, np.float32)
    gain = np.median((one[is_seen][::7] + 1.0) / (other[is_seen][::7] + 1.0), axis=0)
    ours, theirs = (
        np.log(cv2.transform(np.float32(picture), PALER) + BLACK)
        for picture in (one, (other * gain).clip(0, 255))
    )
    theirs += cv2.GaussianBlur((ours - theirs).clip(-SHADE, SHADE) * is_seen[..., None], (0, 0), SHADE_PX)
    beyond = [
        np.maximum(a - cv2.dilate(b, SLACK), cv2.erode(b, SLACK) - a)
        for a, b in ((ours, theirs), (theirs, ours))
    ]
    return cv2.morphologyEx(np.max(beyond, axis=(0, 3)).clip(0) * is_seen, cv2.MORPH_OPEN, SMALLEST)


def _by_depth(reference: Shot, shot: Shot) -> tuple[Mask, Mask]:
    """What of the reference is now hidden, and where something has gone or come."""
    _, is_hidden, has_gone = _seen_by(reference.cloud, shot.cloud)
    at, _, has_come = _seen_by(shot.cloud, reference.cloud)
    has_moved = has_gone.copy()
    has_moved[tuple(at[has_come].T[::-1])] = True
    return is_hidden, cv2.morphologyEx(has_moved.view(np.uint8), cv2.MORPH_CLOSE, SMALLEST) > 0


def _seen_by(cloud: Cloud, other: Cloud) -> tuple[NDArray[np.intp], Mask, Mask]:
    """Each point's pixel in the other's depth, whether it is hidden there, and whether it is seen through."""
    shares, range_m = projected(other.depth, cloud.points.reshape(-1, 3).astype(float))
    shares, range_m = shares.reshape(*cloud.shape, 2), range_m.reshape(cloud.shape)
    at = (shares.clip(0, 0.999) * other.shape[::-1]).astype(np.intp)
    is_known = (shares > 0).all(axis=-1) & (shares < 1).all(axis=-1) & (range_m > 0)
    is_known &= cloud.range_m > 0
    nearest_m = cv2.erode(other.range_m, SLACK[:3, :3])[at[..., 1], at[..., 0]]
    beyond = (nearest_m - range_m) / _slack_m(range_m)
    is_hidden = is_known & (nearest_m > 0) & (beyond < -2)
    return at, is_hidden, _opened(is_known & (beyond > 1) & (cloud.range_m < MAX_RANGE_M), SLACK[:3, :3])


def _placed_better(reference: Shot, shot: Shot, box: Box) -> Shot:
    """Poses are centimetres off. The camera is moved until corners and surfaces are where it sees them."""
    ours, theirs, field = reference.cloud, shot.cloud, _reprojected(reference, shot)
    field = _warped(field, _pixels(reference) + _flow(reference, shot, field))
    corners = cv2.goodFeaturesToTrack(reference.gray, 300, 0.002, 5)
    at = np.reshape([] if corners is None else corners, (-1, 2)).astype(int).T[::-1]
    cells = tuple((at.T * ours.shape // reference.gray.shape).T)
    shares = (field[tuple(at)] + 0.5) / shot.gray.shape[::-1]
    is_usable = (ours.range_m[cells] > 0) & (np.abs(shares - 0.5) < 0.5).all(axis=1)
    is_surface, is_around = ours.range_m > 0, is_usable & ~_mask_of(box, reference)[tuple(at)]
    if box != INNER and is_around.sum() >= FEWEST_MATCHES:  # or the camera follows a thing that has moved
        is_usable, is_surface = is_around, is_surface & ~ours.mask_of(box)
    surfaces, count = ours.points[::6, ::6][is_surface[::6, ::6]], is_usable.sum()
    points = np.r_[ours.points[cells][is_usable], surfaces]

    def moved(by: NDArray[np.float64]) -> Depth:
        step = Transform.of(by[:3], Rotation.from_rotvec(by[3:]))
        return replace(theirs.depth, frame_from_camera=theirs.depth.frame_from_camera @ step)

    def errors(by: NDArray[np.float64]) -> NDArray[np.float64]:
        seen_at, range_m = projected(moved(by), points)
        across = (seen_at[:count] - shares[is_usable]) * shot.gray.shape[::-1] / CORNER_PX
        measured_m = map_coordinates(
            theirs.range_m, (seen_at[count:] * theirs.shape[::-1] - 0.5).T[::-1], float, 1, "nearest"
        )
        along = 4 * (measured_m - range_m[count:]) / _slack_m(range_m[count:])
        return np.r_[across.ravel(), along, by / POSE_ERROR]

    return Shot(
        shot.picture, moved(least_squares(errors, np.zeros(6), loss="cauchy", x_scale=0.05, max_nfev=15).x)
    )


def _slack_m(range_m: NDArray[np.float64]) -> NDArray[np.float64]:
    return DEPTH_M + DEPTH_PER_M2 * range_m**2


def _reprojected(reference: Shot, shot: Shot) -> Field:
    """A pixel with no depth takes that of the nearest pixel that has one."""
    assert reference.depth and shot.depth
    millimetres = reference.depth.millimetres
    nearest = distance_transform_edt(millimetres == 0, return_distances=False, return_indices=True)
    filled = Cloud(replace(reference.depth, millimetres=millimetres[tuple(nearest)]), 0.0)
    shares = (
        projected(shot.depth, filled.points.reshape(-1, 3).astype(float))[0]
        .reshape(*filled.shape, 2)
        .clip(-1, 2)
    )
    return cv2.resize((shares * shot.gray.shape[::-1] - 0.5).astype(np.float32), reference.gray.shape[::-1])


def _flow(reference: Shot, shot: Shot, field: Field) -> Field:
    """From the reference to the warped picture."""
    ours, theirs = reference.gray, _warped(shot.gray, field)
    is_in = ((field >= 0) & (field < shot.gray.shape[::-1])).all(axis=-1)
    gain = np.median((ours[is_in] + 1.0) / (theirs[is_in] + 1.0)) if is_in.any() else 1
    theirs = np.where(is_in, cv2.convertScaleAbs(theirs, alpha=gain), ours)
    return cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(ours, theirs, None)


def _pixels(shot: Shot) -> Field:
    return np.dstack(list(np.indices(shot.gray.shape, np.float32)[::-1]))


def _warped(values: NDArray, field: Field) -> NDArray:
    return cv2.remap(values, field, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)


def _opened(mask: Mask, smallest: NDArray[np.uint8]) -> Mask:
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, smallest) > 0


def _resized(mask: Mask, size: tuple[int, ...]) -> Mask:
    return cv2.resize(mask.view(np.uint8), size, interpolation=cv2.INTER_NEAREST) > 0
