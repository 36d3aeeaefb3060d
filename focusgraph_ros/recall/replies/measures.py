"""How many things there are, how big, how far, and how they stand to each other."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import product

from num2words import num2words

from focusgraph_ros.core.things import SEEN, UNCHECKED, Thing
from focusgraph_ros.recall import wording
from focusgraph_ros.recall.exit import Reply
from focusgraph_ros.recall.operations import End, Measure
from focusgraph_ros.recall.replies import appearance, sightings
from focusgraph_ros.recall.replies.asked import NO_POSITION, Asked
from focusgraph_ros.recall.results import Found
from focusgraph_ros.world import relations


def count(asked: Asked) -> Reply:
    """Sure things still merge or split, so no count is sure."""
    found = asked.find(wants_all=True) if _can_count(asked) else None
    if not (found and any(one.placed for one in (*found.value, *found.gone))):
        asked.ops.results.clear()
        return _in_one_picture(asked)
    there = [one for one in found.value if one.placed]
    is_exact = found.coverage.is_whole and asked.ops.finder.can_place
    text = f"{'I count' if is_exact else 'At least'} {len(there)}." if there else "None are left."
    message = f"{len(found.gone)} more went or moved." if found.gone and there else ""
    confidence = min(
        max(found.confidence, SEEN * min(one.confidence for one in there or found.gone)), UNCHECKED
    )
    return Reply(text, confidence, goals=[asked.goal(found, one) for one in there], message=message)


def list_all(asked: Asked) -> Reply:
    if not _can_count(asked):
        return sightings.goal(asked)
    reply = count(asked)
    places = [wording.listed(asked.whereabouts(one.value[0])) for one in asked.subjects if one.value]
    return (
        replace(reply, text=f"{reply.text[:-1]}: {'; '.join(places)}.") if places and all(places) else reply
    )


def relation(asked: Asked) -> Reply:
    how, (first, *others) = asked.plan.relation or "near", asked.plan.targets
    if how in relations.RELATIONS and others and asked.ops.finder.can_place:
        asked.ops.finder.to_find = 2
        these, those = (asked.find(target, wants_all=True) for target in (first, others[0]))
        pairs = _measured(asked, these, those, placed_only=True)
        holding = {one for *_, measure in pairs for one in measure.relations}
        # An extent is only of what was seen, so a near miss is left to a model that can tell.
        if pairs and not (asked.ops.finder.looks.models.capable and how not in holding and "near" in holding):
            a, b, measure = min(pairs, key=lambda pair: (how not in pair[2].relations, pair[2].distance_m))
            assert isinstance(a, Thing) and isinstance(b, Thing)
            if is_yes := how in measure.relations:
                asked.ops.rest_on(these)
            text = (
                f"Yes, when I saw it {asked.ago(a.last_seen) or 'last'}."
                if is_yes
                else f"No. They are {measure.distance_m:.1f} m apart."
            )
            confidence = min(a.confidence, b.confidence)
            return Reply(
                text, confidence, goals=[asked.goal(these, a)], is_yes=is_yes, evidence=[a.best, b.best]
            )
        asked.ops.results.clear()
    if first.is_referent or not others or others[0].is_referent or asked.ops.finder.looks.models.capable:
        return appearance.check(replace(asked, plan=asked.plan.model_copy(update={"targets": [first]})))
    there = first.model_copy(update={"setting": f"{how} the {others[0].name}"})
    return sightings.exists(replace(asked, plan=asked.plan.model_copy(update={"targets": [there]})))


def around(asked: Asked) -> Reply:
    how, ops = asked.plan.relation or "near", asked.ops
    if (
        how in relations.RELATIONS
        and ops.finder.can_place
        and (landmarks := asked.find(wants_all=True)).value
    ):
        known = [one for one in ops.things(replace(asked.scope, clip_ids=None)).value if not one.is_gone]
        if found := [a for a in known if any(relations.holds(how, a, b) for b in landmarks.value)]:
            names = wording.listed(dict.fromkeys(one.name for one in found))
            text = f"{how.capitalize()} {asked.named(landmarks.label)} I know of: {names}."
            goals = [asked.goal(Found([one], label=one.name), one) for one in found]
            return Reply(text, UNCHECKED, goals=goals, evidence=[one.best for one in found])
    ops.results.clear()
    return appearance.describe(asked)


def distance(asked: Asked, with_way: bool = False) -> Reply:
    """Between the nearest two, where there are several of a name."""
    targets = asked.plan.targets[: 1 if with_way else 2]
    found = asked.find_each(
        [one.model_copy(update={"nearest": not one.occurrence}) for one in targets]
        if len(targets) == 1 and asked.ops.finder.can_place
        else targets
    )
    if missing := asked.missing(found):
        return missing
    if not (pairs := _measured(asked, found[0] if len(found) > 1 else None, found[-1])):
        return Reply.declined("I can't tell, since I don't know that they are on one map.")
    *ends, measure = min(pairs, key=lambda pair: pair[2].distance_m)
    ends = ends[-len(found) :]
    goals = [
        asked.goal(one, end if isinstance(end, Thing) else None) for one, end in zip(found, ends, strict=True)
    ]
    text = (
        wording.way(measure.distance_m, measure.bearing_rad or 0.0)
        if with_way
        else f"{measure.distance_m:.1f} m in a straight line"
    )
    text = f"About {text}, going by where I stood to see it" if measure.is_rough else text
    confidence = min(*(goal.confidence for goal in goals), SEEN if measure.is_rough else 1.0)
    return Reply(wording.sentence(text), confidence, goals=goals)


def direction(asked: Asked) -> Reply:
    return distance(asked, with_way=True)


def size(asked: Asked) -> Reply:
    """Of what was seen of it. Its length is its longer side along the map's axes."""
    of_place = Reply.declined("That is a place, and I don't know its size.")
    if asked.ops.finder.rooms.knows(asked.plan.targets[0].name):
        return of_place
    if not (thing := (found := asked.find()).thing):
        return asked.missing([found]) or of_place
    if not (thing.placed and asked.ops.finder.can_place):
        return Reply.declined(NO_POSITION)
    length_m, height_m = max(thing.extent.size_m[:2]), thing.extent.size_m[2]
    sizes = {
        "height": f"{height_m:.1f} m tall",
        "width": f"{length_m:.1f} m wide",
        "length": f"{length_m:.1f} m long",
    }
    text = sizes.get(asked.plan.dimension or "", f"{length_m:.1f} m across and {sizes['height']}")
    return Reply(
        f"What I saw of it is about {text}.", min(found.confidence, UNCHECKED), goals=[asked.goal(found)]
    )


def _can_count(asked: Asked) -> bool:
    return asked.ops.finder.can_place or bool(asked.ops.finder.settings.recall.field_of_view_deg)


def _measured(
    asked: Asked, these: Found | None, those: Found | None, placed_only: bool = False
) -> list[tuple[End, End, Measure]]:
    """Each pair of one of these and one of those. None is the robot."""

    def ends(found: Found | None) -> list[End]:
        if not found or found.place:
            return [] if placed_only else [found.place if found else None]
        placed = [one for one in found.value if one.placed]
        return [*(placed if placed or placed_only else found.value[:1])]

    pairs = [(a, b) for a, b in product(ends(these), ends(those)) if a != b]
    return [(a, b, measure) for a, b in pairs if (measure := asked.ops.measure(a, b).value)]


def _in_one_picture(asked: Asked) -> Reply:
    """Sightings with no position can't be told apart, so they show only that there are no fewer."""
    if not (thing := (found := asked.find()).thing):
        return asked.missing([found]) or Reply("I count 1.", 1.0, goals=[asked.goal(found)])
    said = asked.ops.look(thing.clearest[:1], asked.question)
    numbers = {word: number for number in range(2, 21) for word in (str(number), num2words(number))}
    number = next((numbers[word] for word in re.findall(r"\w+", said.value.lower()) if word in numbers), 1)
    confidence = 1.0 if number == 1 else said.confidence * UNCHECKED
    message = "That is from one picture, since I could not place them on the map."
    return Reply(
        f"At least {number}.", min(found.confidence, confidence), goals=[asked.goal(found)], message=message
    )
