"""What users tell the memory to keep: lessons and watches. No model is needed."""

from __future__ import annotations

import re
from collections.abc import Sequence

from focusgraph_ros.core.answers import Answer, Status
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.names import singular
from focusgraph_ros.language.orders import order_in
from focusgraph_ros.language.plan import Plan, Target
from focusgraph_ros.search.vocabulary import usual
from focusgraph_ros.store import lessons, things, watches
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.lessons import Lesson


def teach(store: Store, image_id: int, text: str) -> None:
    """`text` is a sentence such as "That is not a mop", or only its end: "not a mop", "the spare battery"."""
    if not (plan := _order(text, ("This is {}", "Call this {}"), "correct")):
        raise InputError('Say what the picture shows, as in "This is the dock" or "That is not a mop".')
    taught = [
        Lesson(image_id, target.phrase, is_shown=True, is_only=plan.is_unique) for target in plan.targets
    ]
    if plan.denies:
        taught[0] = Lesson(image_id, taught[0].name, is_shown=False)
    lessons.add(store, taught)


def unteach(store: Store, image_id: int) -> None:
    """A thing that is on the map by the name that was taught goes too."""
    names = {usual(one.name) for one in lessons.undo(store, image_id) if one.is_shown}
    things.remove(store, [one.id for one in things.shown_in(store, image_id) if one.name in names])


def watch(store: Store, text: str) -> None:
    """`text` names the thing, or is a sentence such as "Tell me when you see a person"."""
    _watch(store, _targets(text, "watch"))


def unwatch(store: Store, text: str = "") -> None:
    """With no text, every watch."""
    _unwatch(store, _targets(text, "unwatch") if text else [])


def edit_lessons(store: Store, image_id: int, text: str, undo: bool) -> None:
    """For a command or a service. With nothing given, nothing changes."""
    if undo and text:
        raise InputError("Undoing takes back all that was said of a picture; give only its image_id.")
    if undo:
        unteach(store, image_id)
    elif image_id or text:
        teach(store, image_id, text)


def edit_watches(store: Store, target: str, stop: bool) -> None:
    """For a command or a service. With nothing given, nothing changes."""
    if stop:
        unwatch(store, target)
    elif target:
        watch(store, target)


def obey(store: Store, request: str) -> Answer | None:
    """Start or stop the watches that a request speaks of. None if it speaks of none."""
    if not (plan := watch_order(request)):
        return None
    if plan.intent == "watch":
        _watch(store, plan.targets)
    else:
        _unwatch(store, plan.targets)
    return Answer(Status.ANSWERED, watching(store), confidence=1.0, plan=plan.shown())


def watch_order(request: str) -> Plan | None:
    plan = order_in(request)
    return plan if plan and plan.intent in ("watch", "unwatch") else None


def watching(store: Store) -> str:
    return f"I am watching for: {', '.join(watches.targets(store)) or 'nothing'}."


def _watch(store: Store, targets: Sequence[Target]) -> None:
    watches.add(store, [(target.name, target.setting) for target in targets])


def _unwatch(store: Store, targets: Sequence[Target]) -> None:
    ids = [one.id for one in watches.watches(store)] if not targets else []
    for target in targets:
        if not (same := [w.id for w in watches.watches(store) if _gist(w.target) == _gist(target.phrase)]):
            raise InputError(f"There is no watch for {target.phrase}. {watching(store)}")
        ids += same
    watches.remove(store, ids)


def _gist(phrase: str) -> str:
    """The same for "Boxes on a shelf" and "box on the shelf", but not for "tap" and "tape"."""
    return usual(
        " ".join(singular(word) for word in phrase.lower().split() if word not in ("a", "an", "the"))
    )


def _targets(text: str, intent: str) -> list[Target]:
    if plan := _order(text, ["Watch for {}" if intent == "watch" else "Stop watching for {}"], intent):
        return plan.targets
    raise InputError('Name a thing by what it looks like, such as "person" or "box on the floor".')


def _order(text: str, forms: Sequence[str], intent: str) -> Plan | None:
    """`forms` make a sentence of a text that is none."""
    plans = (order_in(form.format(text)) for form in ("{}", *forms) if re.search(r"\w", text))
    plan = next(filter(None, plans), None)
    return plan if plan and plan.intent == intent else None
