"""A robot in a ring corridor, and the messages that slam_toolbox, rtabmap, map_server and AMCL send of it.

They are built as the source of each builds them. A place on the floor is a complex number.
"""

import cmath
from dataclasses import replace

import cv2
import numpy as np
from messages import amcl_pose, grid, header, image, make, pose, pose_stamped, tf
from recordings import scene
from rosbags.typesys import Stores, get_typestore

from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.core.grid import Grid

CELL_M, CORNER, SHAPE = 0.1, -8 - 8j, (260, 340)
STEP_M, STEP_S, LAP = 0.5, 0.5, 112  # steps
RANGE_M = 4.0
_CORNERS, _ALONG_M = np.array([0, 18, 18 + 10j, 10j, 0]), [0, 18, 28, 46, 56]
_MARKER = get_typestore(Stores.ROS2_HUMBLE).fielddefs["visualization_msgs/msg/Marker"][1]


def truth(step):
    at, ahead = (np.interp(one * STEP_M % 56, _ALONG_M, _CORNERS) for one in (step, step + 0.5))
    return Transform.planar(at.real, at.imag, cmath.phase(ahead - at))


def place(transform):
    return complex(transform.x, transform.y)


def floor(number):
    """All floors have the same outer walls, and alcoves and cupboards of their own."""
    free, chance = np.zeros(SHAPE, np.uint8), np.random.default_rng(number)
    free[55:205, 55:285], free[95:165, 95:245] = 1, 0
    for step in range(0, LAP, 5):
        at = truth(step)
        spot = (
            place(at) + cmath.rect(chance.uniform(1.3, 2.0), at.yaw + chance.choice([-1.57, 1.57])) - CORNER
        ) / CELL_M
        row, column, half = round(spot.imag), round(spot.real), chance.integers(4, 9)
        free[row - half : row + half, column - half : column + half] ^= 1
    free[:55], free[205:], free[:, :55], free[:, 285:] = 0, 0, 0, 0
    return np.where(free, 0, np.where(cv2.dilate(free, np.ones((3, 3))), 100, -1)).astype(np.int8)


HALL, ATTIC = (Grid(floor(number), CELL_M, Transform(CORNER.real, CORNER.imag)) for number in (1, 2))


def grid_message(time_s, cells):
    """Cut to what is known."""
    rows, columns = (np.flatnonzero((cells >= 0).any(axis=axis)) for axis in (1, 0))
    origin = CORNER + complex(columns[0], rows[0]) * CELL_M
    message = grid(
        time_s, cells[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], origin.real, origin.imag
    )
    message.info.resolution = CELL_M
    return message


def saved(message):
    """Through map_saver and map_server: the origin keeps three digits, and the unknown comes back free."""
    at = message.info.origin.position
    origin = pose(float(f"{at.x:.3g}"), float(f"{at.y:.3g}"))
    return replace(message, info=replace(message.info, origin=origin), data=message.data.clip(min=0))


def marker(time_s, id_, kind, at=0j, action=0):
    point, colour = (
        make("geometry_msgs/Vector3", 0.1, 0.1, 0.1),
        make("std_msgs/ColorRGBA", 1.0, 0.0, 0.0, 1.0),
    )
    none = np.zeros(0, np.uint8)
    fields = {
        "header": header(time_s, "map"),
        "ns": "slam_toolbox",
        "id": id_,
        "type": kind,
        "action": action,
    }
    fields |= {"pose": pose(at.real, at.imag), "scale": point, "color": colour}
    fields |= {"lifetime": make("builtin_interfaces/Duration", 0, 0), "points": [], "colors": []}
    fields |= {"texture": make("sensor_msgs/CompressedImage", header(0), "", none), "uv_coordinates": []}
    fields |= {"mesh_file": make("visualization_msgs/MeshFile", "", none)}
    fields |= {"frame_locked": False, "mesh_use_embedded_materials": False}
    return make("visualization_msgs/Marker", *(fields.get(name, "") for name, _ in _MARKER))


def markers(time_s, poses):
    spheres = [marker(time_s, id_, 2, place(one)) for id_, one in enumerate(poses)]
    return make(
        "visualization_msgs/MarkerArray", [marker(time_s, 0, 0, action=3), *spheres, marker(time_s, 0, 5)]
    )


def map_path(time_s, poses):
    stamped = [pose_stamped(time_s, "map", one.x, one.y, one.yaw) for one in poses]
    return make("nav_msgs/Path", header(time_s, "map"), stamped)


def moment(time_s, step, odometry, believed, picture=None):
    """The records of one step: topic, time and message. The correction is dated ahead."""
    fix = believed @ odometry.inverse()
    return [
        ("/tf", time_s, tf(time_s + 0.2, "map", "odom", fix.x, fix.y, fix.yaw)),
        ("/tf", time_s, tf(time_s, "odom", "base_link", odometry.x, odometry.y, odometry.yaw)),
        ("/image", time_s, image(time_s, scene(step, 32, 24) if picture is None else picture)),
    ]


def mapping(start_s, cells, drift, system="slam_toolbox", steps=LAP + 14, picture_at=lambda step: None):
    """The records of each step. `drift(step)` is its error; the loop closes after one lap."""
    known = np.argwhere(cells >= 0)
    spots, is_wall = CORNER + (known @ [1j, 1] + 0.5 + 0.5j) * CELL_M, cells[cells >= 0] > 0
    nodes, odometry = [], truth(0)
    for step in range(steps):
        time_s = start_s + step * STEP_S
        odometry = odometry @ (truth(step - 1).inverse() @ truth(step) @ drift(step) if step else Transform())
        nodes = (
            [*nodes, odometry if step < LAP else truth(step)]
            if step != LAP
            else list(map(truth, range(step + 1)))
        )
        now = nodes[-1]
        records = moment(time_s, step, odometry, now, picture_at(step))
        if system == "slam_toolbox":
            records.append(("/pose", time_s, amcl_pose(time_s, now.x, now.y, now.yaw)))
        if system == "rtabmap":
            records.append(("/rtabmap/mapPath", time_s, map_path(time_s, nodes)))
        if step % 10 == 5:
            hits, passes = np.zeros((2, *SHAPE), int)
            for number, node in list(enumerate(nodes))[::4]:
                true = truth(number)
                is_seen = abs(spots - place(true)) < RANGE_M
                seen = (
                    (spots[is_seen] - place(true)) * cmath.rect(1, node.yaw - true.yaw) + place(node) - CORNER
                )
                at = (seen.imag / CELL_M).astype(int), (seen.real / CELL_M).astype(int)
                passes[at] += 1
                hits[at] += is_wall[is_seen]
            drawn = np.where(passes, np.where(hits > 0.1 * passes, 100, 0), -1)
            records.append(("/map", time_s, grid_message(time_s, drawn)))
            if system == "slam_toolbox":
                records.append(("/slam_toolbox/graph_visualization", time_s, markers(time_s, nodes)))
        yield records


def localising(start_s, map_message, errors, picture_at=lambda step: None):
    """`errors` has for each step how far off AMCL is, and the standard deviation that it gives."""
    slipped = 0j
    for step, (error, sigma_m) in enumerate(errors):
        time_s, true, before = start_s + step * STEP_S, truth(step), errors[max(step - 1, 0)][0]
        slipped += (error - before) * (abs(error) > abs(before))
        odometry, believed = (Transform(one.real, one.imag) @ true for one in (slipped, complex(error)))
        said = amcl_pose(time_s, believed.x, believed.y, believed.yaw)
        said.pose.covariance[[0, 7]] = sigma_m**2
        records = [("/map", time_s, map_message)] * (step == 0) + [("/amcl_pose", time_s, said)]
        yield records + moment(time_s, step, odometry, believed, picture_at(step))
