"""A grey room with coloured boxes, drawn with depth. A thing's name is its colour, as the fakes see it."""

import math
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
from fakes import COLOURS, FakeModels, _Weights
from recordings import START_NS, pose_at, record
from tours import EVERY_FRAME

from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.frames import Depth, Frame
from focusgraph_ros.core.geometry import BODY_FROM_OPTICAL, Transform
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.times import DAY_NS
from focusgraph_ros.index.backlog import Backlog
from focusgraph_ros.language.plan import Plan, Target
from focusgraph_ros.models.backends.embeddings import window_grid
from focusgraph_ros.recall import inquiry
from focusgraph_ros.recall.method import Recall
from focusgraph_ros.search import vocabulary
from focusgraph_ros.settings import Settings
from focusgraph_ros.store.database import Store
from focusgraph_ros.world import chores, inventory

WIDTH, HEIGHT, FOCAL_PX = 80, 60, 56.0
FIELD_OF_VIEW_DEG = math.degrees(2 * math.atan(WIDTH / 2 / FOCAL_PX))
NAMES = ["red", "green", "blue", "cyan"]
WAY = [(x, 0.0, math.pi / 2) for x in np.arange(-1, 7.1, 0.5).tolist()]  # sideways, facing the wall at y = 3


@dataclass(frozen=True)
class Block:
    colour: str
    x: float
    y: float = 1.6
    bottom: float = 0.0
    size: tuple = (0.5, 0.4, 0.7)

    @property
    def corners(self):
        low = np.array([self.x - self.size[0] / 2, self.y - self.size[1] / 2, self.bottom])
        return low, low + self.size


ROOM = [Block("grey", 0, 0, -1, (40, 40, 1)), Block("grey", 0, 3.5, 0, (40, 1, 4))]


def shot(blocks, pose):
    eye = Transform.planar(*pose) @ Transform(z=0.6) @ BODY_FROM_OPTICAL
    rows, columns = np.indices((HEIGHT, WIDTH)).reshape(2, -1)
    intrinsics = (FOCAL_PX, FOCAL_PX, WIDTH / 2 - 0.5, HEIGHT / 2 - 0.5)
    rays = np.c_[(columns - intrinsics[2]) / FOCAL_PX, (rows - intrinsics[3]) / FOCAL_PX, np.ones(len(rows))]
    rays, blocks = eye.rotation.apply(rays), [*ROOM, *blocks]
    hits = (np.array([block.corners for block in blocks])[:, :, None] - eye.translation) / rays
    enters, leaves = hits.min(axis=1).max(axis=-1), hits.max(axis=1).min(axis=-1)
    ranges_m = np.where((enters < leaves) & (enters > 0), enters, 60.0)
    picture = np.array([COLOURS[block.colour] for block in blocks], np.uint8)[ranges_m.argmin(axis=0)]
    millimetres = (1000 * ranges_m.min(axis=0)).astype(np.uint16).reshape(HEIGHT, WIDTH)
    return picture.reshape(HEIGHT, WIDTH, 3), Depth(millimetres, intrinsics, eye)


COLOURS_AS_THINGS = SimpleNamespace(
    **vars(vocabulary) | {"everyday": lambda part: NAMES if part == "things" else ["grey"]}
)


class FineWeights(_Weights):
    windows = window_grid(14)[0]


class FineModels(FakeModels):
    names = (*FakeModels.names, *NAMES, "grey")

    def _load(self, role, name):
        return FineWeights(self)


class Yard:
    """Each visit is a session, a day after the last. Questions come as plans."""

    def __init__(self, folder, monkeypatch, changes=None):
        self.settings = Settings().changed(EVERY_FRAME | (changes or {}))
        self.store, self.models = Store(folder / "memory.db", create=True), FineModels()
        self.recall, self.days = Recall(self.store, self.models, self.settings), 0
        monkeypatch.setattr(inquiry, "make_plan", lambda *_: self._plan)
        monkeypatch.setattr(inventory, "vocabulary", COLOURS_AS_THINGS)

    def visit(self, *blocks, way=WAY, off_m=0.0, has_depth=True, map_id="yard", light=1.0):
        """`off_m` is the error in its poses."""
        frames, shift = [], Transform(x=off_m)
        for index, (x, y, yaw) in enumerate(way):
            picture, depth = shot(blocks, (x, y, yaw))
            depth = Depth(depth.millimetres, depth.intrinsics, shift @ depth.frame_from_camera)
            stamp_ns, pose = START_NS + self.days * DAY_NS + index * 10**9 // 2, pose_at(x + off_m, y, yaw)
            lit = (picture * light).astype(np.uint8)
            frames.append(Frame(index, stamp_ns, lit, pose, depth if has_depth else None))
        record(self.store, frames, EVERY_FRAME, map_id=map_id)
        Backlog(self.store, self.models, self.settings).drain(captions=False)
        self.days += 1
        return self

    def take_stock(self):
        chores.backlog(self.store, self.models, self.settings).drain(captions=False)
        return self

    def ask(self, intent, *targets, asked=None, **fields):
        """A target is a name, or a `Target`. `asked` holds fields of the question."""
        targets = [Target(name=one) if isinstance(one, str) else one for one in targets]
        self._plan = Plan(intent=intent, targets=targets, **fields)
        return self.recall.ask(Question("Well?", **(asked or {})), Ticket.within(600))


def places_of(answer):
    """Along the wall, to half a metre."""
    return sorted(round(2 * goal.position.x) / 2 for goal in answer.goals)
