"""Pictures of a world, drawn by PyBullet's software renderer: no GL, display or GPU."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pybullet
import pybullet_data
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.evaluation.simulator.sensor import BASE_FROM_CAMERA, FOCAL_PX, HEIGHT, WIDTH, Shot
from focusgraph_ros.evaluation.simulator.things import (
    COLOURS,
    OTHERS,
    THINGS,
    WHITE,
    Ball,
    Box,
    Part,
    Turned,
    Vector,
)
from focusgraph_ros.evaluation.simulator.world import (
    DOOR_M,
    Placement,
    View,
    World,
    turned,
)

NEAR_M, FAR_M = 0.05, 20.0
SIDES = 20  # of a round thing
WALL_HEIGHT_M, WALL_THICKNESS_M = 3.0, 0.03


class Camera:
    def __init__(self, world: World) -> None:
        self._world, self._client = world, pybullet.connect(pybullet.DIRECT)
        self._bodies: dict[int, Placement] = {}
        for quarter in range(4):
            self._build_room(world, quarter)
        for placement in world.furniture:
            self._place(placement, placement.room.parts)

    def close(self) -> None:
        self._call("disconnect")

    def shoot(self, view: View) -> Shot:
        return self.shoot_from(view.pose, [one for one in self._world.things if view.tour in one.tours])

    def shoot_from(self, pose: tuple[float, float, float], things: Sequence[Placement]) -> Shot:
        """With the furniture and these things."""
        self._arrange([*self._world.furniture, *things])
        eye = Transform.planar(*pose) @ BASE_FROM_CAMERA
        vertical_deg = math.degrees(2 * math.atan(HEIGHT / 2 / FOCAL_PX))
        *_, rgba, buffer, bodies = self._call(
            "getCameraImage",
            WIDTH,
            HEIGHT,
            pybullet.computeViewMatrix(eye.translation, eye.apply((1, 0, 0)), (0, 0, 1)),
            pybullet.computeProjectionMatrixFOV(vertical_deg, WIDTH / HEIGHT, NEAR_M, FAR_M),
            lightDirection=eye.rotation.apply((-1, 0.6, 1)),  # over the robot's shoulder
            lightAmbientCoeff=0.55,
            lightDiffuseCoeff=0.5,
            lightSpecularCoeff=0.03,
            renderer=pybullet.ER_TINY_RENDERER,
        )
        buffer = np.reshape(buffer, (HEIGHT, WIDTH))
        metres = np.where(buffer < 1, FAR_M * NEAR_M / (FAR_M - (FAR_M - NEAR_M) * buffer), 0)
        picture = cv2.cvtColor(np.asarray(rgba, np.uint8).reshape(HEIGHT, WIDTH, 4), cv2.COLOR_RGBA2BGR)
        return Shot(picture, np.round(metres * 1000).astype(np.uint16), np.reshape(bodies, (HEIGHT, WIDTH)))

    def mask(self, shot: Shot, placement: Placement) -> NDArray[np.bool_]:
        """The pixels that show a thing."""
        return np.isin(shot.bodies, [body for body, of in self._bodies.items() if of is placement])

    def _arrange(self, standing: Sequence[Placement]) -> None:
        wanted = {id(one): one for one in standing}
        for body in [body for body, of in self._bodies.items() if id(of) not in wanted]:
            self._call("removeBody", body)
            del self._bodies[body]
        built = set(map(id, self._bodies.values()))
        for placement in (one for key, one in wanted.items() if key not in built):
            self._place(placement, (THINGS | OTHERS)[placement.name])

    def _build_room(self, world: World, quarter: int) -> None:
        room, size, thick = world.rooms[quarter], world.room_m, WALL_THICKNESS_M
        spans = [(0, DOOR_M[0]), (DOOR_M[1], size)]
        walls = [((size, thick), (size / 2, -size)), ((thick, size), (size, -size / 2))]
        walls += [((b - a, thick), ((a + b) / 2, -thick / 2)) for a, b in spans]
        walls += [((thick, b - a), (thick / 2, -(a + b) / 2)) for a, b in spans]
        pose = Transform.planar(0, 0, quarter * math.pi / 2)
        for (x_m, y_m), centre in walls:
            self._add(Box((x_m, y_m, WALL_HEIGHT_M), (*centre, WALL_HEIGHT_M / 2), room.wall), pose)
            self._add(Box((x_m + 0.02, y_m + 0.02, 0.1), (*centre, 0.05), WHITE), pose)
        self._add_floor(
            [turned(p, quarter) for p in ((0, -size), (size, -size), (size, 0), (0, 0))], room.floor
        )

    def _add_floor(self, corners: list[tuple[float, float]], colour: Vector) -> None:
        """Tiles of uneven shade, which give a tracker corners to hold."""
        shape = self._call(
            "createVisualShape",
            pybullet.GEOM_MESH,
            vertices=[(*corner, 0) for corner in corners],
            indices=[0, 1, 2, 0, 2, 3],
            uvs=[(0, 0), (1, 0), (1, 1), (0, 1)],
            normals=[(0, 0, 1)] * 4,
        )
        body = self._call("createMultiBody", baseVisualShapeIndex=shape)
        tiles = np.random.default_rng(0).integers(215, 256, (8, 8, 1), np.uint8).repeat(3, axis=2)
        with tempfile.TemporaryDirectory() as folder:
            cv2.imwrite(path := f"{folder}/tiles.png", tiles.repeat(64, axis=0).repeat(64, axis=1))
            texture = self._call("loadTexture", path)
        self._call("changeVisualShape", body, -1, textureUniqueId=texture, rgbaColor=(*colour, 1))

    def _place(self, placement: Placement, parts: list[Part]) -> None:
        for pose in placement.poses:
            for part in parts:
                self._bodies[self._add(part, pose, placement.colour, placement.scale)] = placement

    def _add(self, part: Part, pose: Transform, paint: str | None = None, scale: float = 1.0) -> int:
        colour = part.colour or COLOURS[str(paint)]
        geometry = _geometry(part)
        for key in geometry.keys() & {"halfExtents", "visualFramePosition", "vertices", "meshScale"}:
            geometry[key] = np.multiply(geometry[key], scale).tolist()
        shape = self._call("createVisualShape", rgbaColor=(*colour, 1), **geometry)
        where = {"basePosition": pose.translation, "baseOrientation": pose.rotation.as_quat()}
        return self._call("createMultiBody", baseVisualShapeIndex=shape, **where)

    def _call(self, name: str, *arguments: Any, **options: Any) -> Any:
        return getattr(pybullet, name)(*arguments, **options, physicsClientId=self._client)


def _geometry(part: Part) -> dict[str, Any]:
    if isinstance(part, Box):
        half = np.divide(part.size, 2).tolist()
        return {"shapeType": pybullet.GEOM_BOX, "halfExtents": half, "visualFramePosition": part.at}
    if isinstance(part, Ball):
        angles = np.linspace(0, math.pi, 11)
        return _revolve(part.radius * np.column_stack([np.sin(angles), -np.cos(angles)]), part.at)
    if isinstance(part, Turned):
        return _revolve(np.array(part.profile), part.at)
    path = Path(pybullet_data.getDataPath(), part.file)
    lines = path.read_text().splitlines()
    rotation = Rotation.from_euler("xyz", part.turn_deg, degrees=True)
    points = rotation.apply([[float(v) for v in line.split()[1:4]] for line in lines if line[:2] == "v "])
    low, high = points.min(axis=0), points.max(axis=0)
    scale = part.longest_m / (high - low).max()
    return {
        "shapeType": pybullet.GEOM_MESH,
        "fileName": str(path),
        "meshScale": [scale] * 3,
        "visualFramePosition": -scale * np.append((low + high)[:2] / 2, low[2]),
        "visualFrameOrientation": rotation.as_quat(),
    }


def _revolve(profile: NDArray[np.float64], at: Vector) -> dict[str, Any]:
    angles = np.linspace(0, math.tau, SIDES + 1)
    slopes = np.gradient(profile, axis=0)
    outward = np.column_stack([slopes[:, 1], -slopes[:, 0]]) / np.hypot(*slopes.T)[:, None]
    vertices, normals = (
        [(r * math.cos(a), r * math.sin(a), z) for r, z in rings for a in angles]
        for rings in (profile, outward)
    )
    corners = [ring * (SIDES + 1) + side for ring in range(len(profile) - 1) for side in range(SIDES)]
    return {
        "shapeType": pybullet.GEOM_MESH,
        "vertices": np.add(vertices, at).tolist(),
        "normals": normals,
        "indices": [
            corner + step for corner in corners for step in (0, 1, SIDES + 2, 0, SIDES + 2, SIDES + 1)
        ],
    }
