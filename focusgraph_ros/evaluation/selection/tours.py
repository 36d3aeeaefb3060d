"""Made-up tours of a building, in words alone: many things and histories for few captions to embed."""

from __future__ import annotations

import random
from collections.abc import Iterator

from focusgraph_ros.evaluation.selection.questions import Scene
from focusgraph_ros.selectors.captions import DAY_S, Caption, time_of_day

ROOMS = {
    "kitchen": "kettle, toaster, microwave, fridge, sink, oven, frying pan, mug, plate, bowl, knife, banana, "
    "apple, coffee machine, dishwasher, cutting board, sponge, bottle, teapot, cereal box, blender, jar",
    "office": "laptop, monitor, keyboard, printer, desk, office chair, whiteboard, stapler, telephone, "
    "notebook, filing cabinet, desk lamp, headphones, calendar, projector, folder, pen, shredder, router",
    "living room": "sofa, armchair, television, bookshelf, rug, vase, cushion, piano, guitar, painting, "
    "remote control, fireplace, candle, curtain, speaker, coffee table, cat, dog, aquarium, magazine",
    "bedroom": "bed, pillow, wardrobe, mirror, alarm clock, blanket, suitcase, slipper, hat, teddy bear, "
    "nightstand, laundry basket, jacket, necklace, doll, hanger, sock, handbag, wallet, watch",
    "bathroom": "toilet, bathtub, shower, towel, toothbrush, soap dispenser, hair dryer, washing machine, "
    "razor, scale, plunger, mop, bucket, rubber duck, comb, tissue box",
    "corridor": "door, elevator, staircase, fire extinguisher, exit sign, bench, poster, notice board, "
    "trash can, water cooler, vending machine, umbrella, coat rack, radiator, potted plant, locker, doormat",
    "workshop": "hammer, drill, saw, wrench, screwdriver, toolbox, ladder, workbench, vice, paint can, "
    "helmet, glove, tape measure, flashlight, battery, rope, broom, soldering iron, cable, robot arm",
    "warehouse": "pallet, forklift, cardboard box, barrel, crate, conveyor belt, traffic cone, trolley, "
    "safety vest, barcode scanner, gas cylinder, tyre, generator, sack, first aid kit, charging dock",
    "yard": "bicycle, car, tree, fence, lawn mower, wheelbarrow, hose, shovel, mailbox, barbecue, ball, "
    "scooter, flower pot, swing, tent, bird, statue, street lamp, skateboard, fountain",
    "clinic": "wheelchair, stretcher, crutch, microscope, syringe, stethoscope, lab coat, clipboard, "
    "treadmill, dumbbell, backpack, camera, tripod, fan, globe, key, tablet, tray",
}
COLOURS = ("red", "blue", "green", "yellow", "black", "white", "grey", "brown", "wooden", "metal")
DESCRIPTIONS = (
    "A {room} with a {colour} {0} next to a {1}.",
    "The image shows a {colour} {0} in a {room}. A {1} is in the background.",
    "There is a {1} on the left and a {colour} {0} near the wall.",
    "The camera moves through the {room}, past a {0} and a {colour} {1}.",
    "A person stands by a {colour} {0}. Behind it is a {1}.",
    "In this {room} we can see a {1} and a {0} under bright lights.",
)
CLIP_S = 8
VISITS_PER_THING = 6


def tours(lengths: list[int], chance: random.Random) -> Iterator[list[Scene]]:
    """One history for each length. They share a day's visits, so each caption is embedded once for many."""
    things = [(room, thing) for room, names in ROOMS.items() for thing in names.split(", ")]
    starts_s = iter(chance.sample(range(0, DAY_S, 4 * CLIP_S), len(things) * VISITS_PER_THING))
    visits = [[_visit(*thing, next(starts_s), chance) for _ in range(VISITS_PER_THING)] for thing in things]
    for length in lengths:
        scenes: list[Scene] = []
        for to_one_thing in chance.sample(visits, len(visits)):
            if len(scenes) >= length:
                break
            for visit in chance.sample(to_one_thing, chance.choice((1, 1, 1, 2, 3, 4))):
                scenes += visit
        yield sorted(scenes, key=lambda scene: scene[0].start)


def _visit(room: str, thing: str, start_s: int, chance: random.Random) -> list[Scene]:
    """One to three clips of a thing, each with another thing of its room."""
    others = [name for name in ROOMS[room].split(", ") if name != thing]
    colour = chance.choice(COLOURS)
    scenes: list[Scene] = []
    for at_s in range(start_s, start_s + CLIP_S * chance.choice((1, 1, 2, 3)), CLIP_S):
        shown = (thing, chance.choice(others))
        text = chance.choice(DESCRIPTIONS).format(*shown, room=room, colour=colour)
        if chance.random() < 0.5:
            text += f" Objects: {', '.join(shown)}."
        scenes.append((Caption(text=text, start=time_of_day(at_s), end=time_of_day(at_s + CLIP_S)), shown))
    return scenes
