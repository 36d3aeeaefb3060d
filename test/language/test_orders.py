import pytest

from focusgraph_ros.language.orders import order_in


@pytest.mark.parametrize(
    ("text", "intent", "things"),
    [
        ("Tell me when you see a person", "watch", ["person"]),
        ("Could you let me know if you spot any puddles, please?", "watch", ["puddles"]),
        ("If you see a dog or a cat, alert me.", "watch", ["dog", "cat"]),
        ("Notify me as soon as someone shows up", "watch", ["person"]),
        ("alert me if there's a box on the stairs", "watch", ["box|on the stairs"]),
        ("Keep an eye out for my red umbrella.", "watch", ["red umbrella"]),
        ("Watch for a black and white cat and tell me", "watch", ["black and white cat"]),
        ("Stop watching for people.", "unwatch", ["people"]),
        ("Don’t tell me about the forklift any more", "unwatch", ["forklift"]),
        ("cancel the ladder watch", "unwatch", ["ladder"]),
        ("Cancel all watches", "unwatch", []),
        ("Stop watching for anything.", "unwatch", []),
    ],
)
def test_watches(text, intent, things):
    plan = order_in(text)
    assert (plan.intent, [f"{t.name}|{t.setting}".strip("|") for t in plan.targets]) == (intent, things)


@pytest.mark.parametrize(
    ("text", "names", "denies", "is_unique"),
    [
        ("That is not a defibrillator", ["defibrillator"], True, False),
        ("No, that isn't the printer.", ["printer"], True, False),
        ("Those are not my keys", ["keys"], True, False),
        ("this is the spare battery", ["spare battery"], False, True),
        ("That's actually a chair.", ["chair"], False, False),
        ("That is not a mop, it is a broom", ["mop", "broom"], True, False),
        ("It's a broom, not a mop!", ["mop", "broom"], True, False),
        ("Remember this as the tool cart", ["tool cart"], False, True),
    ],
)
def test_corrections(text, names, denies, is_unique):
    plan = order_in(text)
    assert (plan.intent, [target.name for target in plan.targets]) == ("correct", names)
    assert (plan.denies, plan.is_unique) == (denies, is_unique)


@pytest.mark.parametrize(
    "text",
    [
        "Tell me when you saw a person",
        "Tell me if there is a cat",
        "Tell me when you see it",
        "Alert me when the door opens",
        "Tell me when you see a person who is not wearing a helmet",
        "Tell me when you see a person, then go to the dock",
        "Watch out for the step",
        "Clear the alerts",
        "Delete all alerts.",
        "Clear the person alert",
        "Stop!",
        "That is not the one",
        "That's not a good idea",
        "This is the sink?",
        "This is the charger, where did you see it?",
        "no " * 600,
    ],
)
def test_other_requests_are_no_orders(text):
    assert order_in(text) is None
