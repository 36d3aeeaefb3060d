"""Where, whether, when and in which order things were seen."""

from __future__ import annotations

from dataclasses import replace

from focusgraph_ros.core.answers import Status
from focusgraph_ros.core.things import SEEN, SURE
from focusgraph_ros.language.plan import FIRST, LAST
from focusgraph_ros.recall import wording
from focusgraph_ros.recall.exit import Reply
from focusgraph_ros.recall.operations import End
from focusgraph_ros.recall.replies.asked import Asked
from focusgraph_ros.recall.results import Found
from focusgraph_ros.store import places


def goal(asked: Asked) -> Reply:
    """A question of where a thing was is answered though it is gone. Its goal is not drivable."""
    found = asked.find_each()
    if asked.plan.is_of_past:
        found = list(map(_even_if_gone, found))
    elif any(one.thing and one.thing.is_gone for one in found):
        found = [replace(one, value=[]) if one.thing and one.thing.is_gone else one for one in found]
    if missing := asked.missing(found):
        return missing
    reply, offer = _located(asked, found), asked.plan.offer
    if not offer:
        return reply
    if not all(one.drivable for one in reply.goals):
        return replace(reply, text=f"{offer}. {reply.text}")
    stops = ", then ".join(f"to {asked.named(one.label)}" if one.label else "there" for one in found)
    can = "can" if reply.confidence >= SURE else "think I can"
    return replace(reply, text=f"{offer}, but I {can} take you {stops}.")


def exists(asked: Asked) -> Reply:
    found = list(map(_even_if_gone, asked.find_each()))
    if missing := asked.missing(found, "No."):
        return missing
    reply = _located(asked, found, is_named=True)
    return replace(reply, text=f"Yes. {reply.text}", is_yes=True)


def when(asked: Asked) -> Reply:
    """A frame stands for as long as its view stayed the same: "first" is its start, and "last" its end."""
    present, targets = asked.ops.present, asked.plan.targets
    found = [asked.find(target, by_time=True) for target in targets]
    if missing := asked.missing(found):
        return missing
    times = []
    for one, target in zip(found, targets, strict=True):
        frame, is_first = one.value[0].best.frame, (target.occurrence or target.usual_occurrence) > 0
        moment_ns = frame.stamp_ns if is_first else min(frame.until_ns, present.horizon_ns)
        age_s = present.age_s(replace(frame, until_ns=moment_ns))
        times.append(wording.when(present.local(moment_ns, frame.session_id), age_s))
    return replace(_located(asked, found), text=" ".join(times))


def times(asked: Asked) -> Reply:
    found = asked.find(wants_all=True, by_time=True)
    count, bound = len(found.value), "" if found.coverage.is_whole else "At least "
    text = f"{bound}{count} {'time' if count == 1 else 'times'}."
    return asked.missing([found]) or Reply(text, max(found.confidence, SEEN))


def which(asked: Asked) -> Reply:
    occurrence = asked.plan.targets[0].occurrence
    options = _options(asked, FIRST if occurrence > 0 else LAST if occurrence else 0)
    if not (seen := [(found.thing, name) for found, name in options if found.thing]) or not occurrence:
        found, name = max(options, key=lambda option: _chance(option[0]))
        if seen:
            asked.ops.rest_on(found)
        return Reply(name, _chance(found), Status.ANSWERED if seen else Status.NOT_SEEN)
    seen.sort(
        key=lambda one: (one[0].first_seen if occurrence > 0 else one[0].last_seen).order,
        reverse=occurrence < 0,
    )
    thing, name = seen[min(abs(occurrence), len(seen)) - 1]
    return Reply(name, thing.confidence, evidence=[thing.best])


def which_not(asked: Asked) -> Reply:
    found, name = min(_options(asked, 0), key=lambda option: _chance(option[0]))
    return Reply(name, 1 - _chance(found))


def sequence(asked: Asked) -> Reply:
    """By the first sighting of each."""
    found = [one for one, _ in _options(asked, FIRST)][:2]
    if missing := asked.missing(found):
        return missing
    if len(firsts := [one.thing.first_seen for one in found if one.thing]) != 2:
        return Reply.declined("Name two things, and I can tell which I saw first.")
    word = "before" if firsts[0].order < firsts[1].order else "after"
    said = [option for option in asked.question.options if word in option.lower()]
    return Reply(said[0] if said else f"{word.title()}.", min(map(_chance, found)))


def _located(asked: Asked, found: list[Found], is_named: bool = False) -> Reply:
    goals = [asked.goal(one) for one in found]
    first = asked.plan.targets[0]
    is_named |= len(found) > 1 or found[0].label != first.label or not first.name or first.is_referent
    text = " ".join(_where(asked, one, is_named) for one in found)
    return Reply(text, min(goal.confidence for goal in goals), goals=goals)


def _where(asked: Asked, found: Found, is_named: bool) -> str:
    if not (thing := found.thing):
        way = _way_to(asked, found.place) or "a place that I know"
        return wording.sentence(f"{asked.named(found.label)} is {way}")
    if not found.label:
        way = _way_to(asked, thing)
        there = f"I was there {asked.ago(thing.best.frame)}".strip()
        return f"{there}. It is {way}." if way else f"{there}."
    if thing.is_gone:
        return asked.said_gone(thing, found.label)
    # Where words were not read in full, the reply has those that were.
    words = thing.verdict.words if thing.confidence < SURE else ""
    subject = f'I saw the words "{words}"' if words else f"I saw {asked.named(found.label)}"
    place = asked.whereabouts(thing)
    told = wording.listed([*place, asked.ago(thing.last_seen if thing.placed else thing.best.frame)])
    is_enough = thing.placed and place and not (is_named or words or thing.confidence < SURE)
    notes = [
        f' A note there says "{text}".'
        for id_, text in places.notes(asked.ops.store)
        if id_ == thing.best.frame.id
    ]
    hedge = "I think " if not words and thing.confidence < SURE else ""
    return wording.sentence(told if is_enough else f"{hedge}{subject} {told}") + "".join(notes)


def _way_to(asked: Asked, end: End) -> str:
    measure = asked.ops.measure(None, end).value
    return wording.way(measure.distance_m, measure.bearing_rad or 0.0) if measure else ""


def _even_if_gone(found: Found) -> Found:
    is_gone = found.gone and not found.value
    return replace(found, value=list(found.gone), confidence=found.gone[0].confidence) if is_gone else found


def _options(asked: Asked, occurrence: int) -> list[tuple[Found, str]]:
    found = asked.find_each([one.model_copy(update={"occurrence": occurrence}) for one in asked.plan.targets])
    names = (
        asked.question.options if len(asked.question.options) == len(found) else [one.label for one in found]
    )
    return list(zip(map(_even_if_gone, found), names, strict=True))


def _chance(found: Found) -> float:
    """That it was seen at all."""
    return found.likeliest.confidence if found.likeliest and not found.instead else float(found.is_found)
