"""What can stand in the house. Each model is in metres, stands on the origin and faces +x."""

from __future__ import annotations

from dataclasses import dataclass

Vector = tuple[float, float, float]

COLOURS: dict[str, Vector] = {
    "red": (0.85, 0.08, 0.08),
    "green": (0.1, 0.6, 0.15),
    "blue": (0.1, 0.25, 0.9),
    "yellow": (0.98, 0.85, 0.1),
    "purple": (0.55, 0.15, 0.7),
}
WHITE, BLACK, STEEL = (0.97, 0.97, 0.97), (0.08, 0.08, 0.08), (0.7, 0.72, 0.75)
WOOD, ORANGE, SKY = (0.6, 0.38, 0.18), (1.0, 0.4, 0.05), (0.45, 0.7, 1.0)
RED, GREEN = COLOURS["red"], COLOURS["green"]


@dataclass(frozen=True)
class Box:
    size: Vector
    at: Vector
    colour: Vector | None = None  # None takes the paint that the seed chose


@dataclass(frozen=True)
class Turned:
    """A solid of revolution about the vertical."""

    profile: tuple[tuple[float, float], ...]  # radius and height, from the bottom up
    colour: Vector | None = None
    at: Vector = (0, 0, 0)


@dataclass(frozen=True)
class Ball:
    radius: float
    at: Vector
    colour: Vector | None = None


@dataclass(frozen=True)
class Mesh:
    """A file that comes with PyBullet."""

    file: str
    longest_m: float
    turn_deg: Vector = (0, 0, 0)
    colour: Vector | None = None


Part = Box | Turned | Ball | Mesh


def _legs(half_x: float, half_y: float, height: float, colour: Vector | None) -> list[Part]:
    corners = [(x, y) for x in (-half_x, half_x) for y in (-half_y, half_y)]
    return [Box((0.045, 0.045, height), (x, y, height / 2), colour) for x, y in corners]


THINGS: dict[str, list[Part]] = {
    "rubber duck": [Mesh("duck.obj", 0.6, (90, 0, 50), WHITE)],
    "soccer ball": [Mesh("soccerball.obj", 0.5, colour=WHITE)],
    "teddy bear": [
        Ball(0.19, (0, 0, 0.2), WOOD),
        Ball(0.15, (0.02, 0, 0.49), WOOD),
        Ball(0.06, (0.14, 0, 0.46), (0.9, 0.75, 0.55)),
        Ball(0.022, (0.195, 0, 0.475), BLACK),
        *(Ball(0.018, (0.145, y, 0.54), BLACK) for y in (-0.055, 0.055)),
        *(Ball(0.055, (0.02, y, 0.62), WOOD) for y in (-0.11, 0.11)),
        *(Ball(0.07, (0.08, y, 0.29), WOOD) for y in (-0.19, 0.19)),
        *(Ball(0.085, (0.16, y, 0.085), WOOD) for y in (-0.13, 0.13)),
    ],
    "mug": [Mesh("objects/mug.obj", 0.52)],
    "chair": [
        *_legs(0.17, 0.17, 0.38, None),
        Box((0.4, 0.4, 0.04), (0, 0, 0.4)),
        *(Box((0.045, 0.045, 0.42), (-0.17, y, 0.61)) for y in (-0.17, 0.17)),
        *(Box((0.03, 0.36, 0.08), (-0.17, 0, z)) for z in (0.6, 0.77)),
    ],
    "traffic cone": [
        Box((0.4, 0.4, 0.04), (0, 0, 0.02), ORANGE),
        Turned(((0.16, 0.04), (0.025, 0.7), (0, 0.7)), ORANGE),
        Turned(((0.122, 0.24), (0.102, 0.34)), WHITE),
        Turned(((0.082, 0.44), (0.063, 0.53)), WHITE),
    ],
    "fire extinguisher": [
        Turned(((0.11, 0), (0.11, 0.5), (0.09, 0.56), (0.03, 0.61)), RED),
        Turned(((0.113, 0.22), (0.113, 0.38)), WHITE),
        Turned(((0.03, 0.6), (0.03, 0.7), (0, 0.7)), STEEL),
        *(Box((0.03, 0.17, 0.02), (0, 0.06, z), BLACK) for z in (0.67, 0.72)),
        Box((0.03, 0.15, 0.03), (0, -0.085, 0.64), BLACK),
        Box((0.03, 0.03, 0.4), (0, -0.15, 0.45), BLACK),
    ],
    "ladder": [
        *(Box((0.06, 0.04, 1.1), (0, y, 0.55), WOOD) for y in (-0.2, 0.2)),
        *(Box((0.05, 0.4, 0.035), (0, 0, z), WOOD) for z in (0.15, 0.35, 0.55, 0.75, 0.95)),
    ],
    "snowman": [
        *(Ball(radius, (0, 0, z), WHITE) for radius, z in ((0.2, 0.19), (0.15, 0.47), (0.11, 0.68))),
        Turned(((0.13, 0.76), (0.13, 0.775), (0.075, 0.78), (0.075, 0.89), (0, 0.89)), BLACK),
        Box((0.12, 0.025, 0.025), (0.14, 0, 0.675), ORANGE),
        *(Ball(0.015, (0.095, y, 0.715), BLACK) for y in (-0.04, 0.04)),
        *(Ball(0.018, (0.14, 0, z), BLACK) for z in (0.43, 0.51)),
        Box((0.015, 0.6, 0.015), (0, 0, 0.52), WOOD),
    ],
    "umbrella": [
        Turned(((0, 0.56), (0.34, 0.55), (0.3, 0.64), (0.2, 0.73), (0.1, 0.77), (0, 0.78))),
        Turned(((0.012, 0), (0.012, 0.85), (0, 0.86)), BLACK),
        Box((0.025, 0.1, 0.025), (0, 0.04, 0.012), BLACK),
        Box((0.025, 0.025, 0.09), (0, 0.09, 0.045), BLACK),
    ],
    "suitcase": [
        Box((0.22, 0.4, 0.54), (0, 0, 0.33)),
        *(Box((0.25, 0.02, 0.48), (0, y, 0.33)) for y in (-0.12, -0.04, 0.04, 0.12)),
        *(Ball(0.035, (0.08, y, 0.035), BLACK) for y in (-0.16, 0.16)),
        *(Box((0.02, 0.02, 0.28), (0, y, 0.73), STEEL) for y in (-0.09, 0.09)),
        Box((0.035, 0.21, 0.035), (0, 0, 0.87), BLACK),
    ],
    "wine bottle": [
        Turned(((0.09, 0), (0.09, 0.4), (0.075, 0.46), (0.032, 0.53), (0.03, 0.68)), (0.08, 0.3, 0.12)),
        Turned(((0.092, 0.12), (0.092, 0.3)), (0.95, 0.92, 0.8)),
        Turned(((0.034, 0.6), (0.034, 0.7), (0, 0.7)), (0.55, 0.05, 0.1)),
    ],
    "christmas tree": [
        Turned(((0.05, 0), (0.05, 0.15)), WOOD),
        *(Turned(((r, z), (0, z + 0.36)), GREEN) for r, z in ((0.29, 0.12), (0.23, 0.32), (0.16, 0.52))),
        Ball(0.04, (0, 0, 0.88), COLOURS["yellow"]),
        *(Ball(0.03, at, RED) for at in ((0.22, 0.1, 0.19), (0.16, -0.1, 0.39), (0.11, 0.05, 0.59))),
    ],
    "lamp": [
        Turned(((0.14, 0), (0.14, 0.03), (0.02, 0.05), (0.02, 0.55)), BLACK),
        Turned(((0.23, 0.5), (0.12, 0.8), (0, 0.8))),
    ],
}
PAINTED = [name for name, parts in THINGS.items() if any(part.colour is None for part in parts)]
NARROW = ["traffic cone", "fire extinguisher", "wine bottle"]  # several of these fit on one spot

LOOKALIKES = {
    "fire extinguisher": "thermos",
    "traffic cone": "vase",
    "snowman": "bowling pin",
    "ladder": "shelf",
    "suitcase": "chest of drawers",
    "soccer ball": "globe",
}
CARDBOARD, TABLE_HEIGHT_M = (0.76, 0.6, 0.4), 0.5
OTHERS: dict[str, list[Part]] = {  # lookalikes and clutter
    "thermos": [
        Turned(((0.11, 0), (0.11, 0.5), (0.09, 0.54)), RED),
        Turned(((0.095, 0.52), (0.095, 0.66), (0, 0.67)), STEEL),
    ],
    "vase": [
        Turned(((0.1, 0), (0.19, 0.14), (0.15, 0.34), (0.05, 0.56), (0.1, 0.68)), ORANGE),
        Turned(((0.186, 0.18), (0.17, 0.26)), WHITE),
    ],
    "bowling pin": [
        Turned(((0.08, 0), (0.15, 0.25), (0.12, 0.42), (0.05, 0.58), (0.05, 0.68)), WHITE),
        Ball(0.08, (0, 0, 0.73), WHITE),
        Turned(((0.056, 0.58), (0.054, 0.63)), RED),
    ],
    "shelf": [
        *(Box((0.28, 0.03, 1.0), (0, y, 0.5), WOOD) for y in (-0.26, 0.26)),
        *(Box((0.28, 0.52, 0.03), (0, 0, z), WOOD) for z in (0.04, 0.35, 0.67, 0.99)),
        Box((0.02, 0.52, 1.0), (-0.13, 0, 0.5), CARDBOARD),
    ],
    "chest of drawers": [
        Box((0.3, 0.46, 0.62), (0, 0, 0.31)),
        *(Box((0.31, 0.42, 0.012), (0, 0, z), BLACK) for z in (0.21, 0.41)),
        *(Ball(0.022, (0.16, 0, z), STEEL) for z in (0.11, 0.31, 0.51)),
    ],
    "globe": [Ball(0.23, (0, 0, 0.29), WHITE), Turned(((0.13, 0), (0.13, 0.03), (0.06, 0.1)), BLACK)],
    "table": [*_legs(0.19, 0.19, 0.47, WOOD), Box((0.48, 0.48, 0.04), (0, 0, TABLE_HEIGHT_M - 0.02), WOOD)],
    "cardboard box": [
        Box((0.4, 0.44, 0.34), (0, 0, 0.17), CARDBOARD),
        Box((0.405, 0.06, 0.345), (0, 0, 0.17), (0.88, 0.78, 0.58)),
    ],
    "trash can": [Turned(((0.13, 0), (0.17, 0.42), (0.18, 0.42), (0.18, 0.45), (0, 0.5)), STEEL)],
    "potted plant": [
        Turned(((0.1, 0), (0.15, 0.24), (0, 0.24)), (0.7, 0.35, 0.2)),
        Turned(((0.015, 0.2), (0.015, 0.5)), WOOD),
        *(Ball(0.11, at, GREEN) for at in ((0, 0, 0.68), (0.06, 0.1, 0.53), (0.03, -0.11, 0.55))),
    ],
    "door": [
        Box((0.04, 1.0, 2.1), (0, 0, 1.05), WOOD),
        *(Box((0.05, 0.7, 0.7), (0, 0, z), CARDBOARD) for z in (0.5, 1.55)),
        Box((0.12, 0.12, 0.03), (0, 0.4, 1.0), STEEL),
    ],
}


@dataclass(frozen=True)
class Room:
    """A room is known by its colours and by one piece of furniture."""

    name: str
    wall: Vector
    floor: Vector
    furniture: str
    parts: list[Part]


ROOMS = [
    Room(
        "kitchen",
        (0.93, 0.9, 0.7),
        (0.8, 0.8, 0.8),
        "fridge",
        [
            Box((0.55, 0.6, 1.35), (0, 0.4, 0.675), WHITE),
            Box((0.56, 0.6, 0.02), (0, 0.4, 0.88), BLACK),
            *(Box((0.04, 0.03, 0.28), (0.29, 0.18, z), STEEL) for z in (0.68, 1.08)),
            Box((0.55, 0.7, 0.7), (0, -0.3, 0.35), STEEL),
            Box((0.56, 0.52, 0.34), (0, -0.3, 0.32), BLACK),
            *(Ball(0.025, (0.275, y, 0.61), BLACK) for y in (-0.5, -0.37, -0.23, -0.1)),
        ],
    ),
    Room(
        "office",
        (0.7, 0.8, 0.9),
        (0.42, 0.45, 0.5),
        "computer",
        [
            *_legs(0.24, 0.55, 0.55, BLACK),
            Box((0.56, 1.2, 0.04), (0, 0, 0.57), WOOD),
            Box((0.04, 0.06, 0.15), (-0.12, 0, 0.66), BLACK),
            Box((0.03, 0.6, 0.38), (-0.1, 0, 0.89), BLACK),
            Box((0.03, 0.55, 0.33), (-0.095, 0, 0.89), SKY),
            Box((0.14, 0.42, 0.025), (0.14, 0, 0.6), BLACK),
        ],
    ),
    Room(
        "living room",
        (0.75, 0.87, 0.72),
        (0.72, 0.55, 0.36),
        "sofa",
        [
            *_legs(0.22, 0.62, 0.1, BLACK),
            Box((0.54, 1.3, 0.14), (0, 0, 0.17), (0.3, 0.32, 0.38)),
            *(Box((0.56, 0.14, 0.4), (0, y, 0.3), (0.3, 0.32, 0.38)) for y in (-0.63, 0.63)),
            *(Box((0.55, 0.53, 0.12), (0.02, y, 0.3), (0.45, 0.47, 0.55)) for y in (-0.28, 0.28)),
            *(Box((0.15, 0.53, 0.38), (-0.19, y, 0.55), (0.4, 0.42, 0.5)) for y in (-0.28, 0.28)),
        ],
    ),
    Room(
        "library",
        (0.92, 0.76, 0.72),
        (0.5, 0.33, 0.28),
        "bookshelf",
        [
            *(Box((0.3, 0.04, 1.24), (0, y, 0.62), WOOD) for y in (-0.55, 0.55)),
            *(Box((0.3, 1.1, 0.04), (0, 0, 0.02 + 0.4 * shelf), WOOD) for shelf in range(4)),
            *(
                Box(
                    (0.2, 0.07, 0.22 + book % 4 * 0.03),
                    (0, book % 12 * 0.08 - 0.46, 0.15 + book % 4 * 0.015 + book // 12 * 0.4),
                    list(COLOURS.values())[book * 3 % 5],
                )
                for book in range(36)
            ),
        ],
    ),
]
