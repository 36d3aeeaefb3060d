"""The real tagger's plans. Some of these requests are among those that it was trained on."""

from contextlib import closing

import pytest
from fakes import paint

from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.ticket import Effort, Ticket
from focusgraph_ros.language.planner import make_plan
from focusgraph_ros.language.purposes import things_for
from focusgraph_ros.models.hub import Models
from focusgraph_ros.settings import Settings

pytestmark = pytest.mark.models


def planned(text, models, places=(), **question):
    return make_plan(Question(text, **question), places, models, Effort(Ticket()))


def shown(text, models):
    return without_confidence(planned(text, models, ["dock"]).shown())


def without_confidence(plan):
    plan.pop("confidence", None)
    return plan | ({"then": list(map(without_confidence, plan["then"]))} if "then" in plan else {})


def plan(intent, *targets, **fields):
    targets = [{"name": target} if isinstance(target, str) else target for target in targets]
    return {"intent": intent} | ({"targets": targets} if targets else {}) | fields


IT = {"is_referent": True}


def brief(target):
    """`name #occurrence`, and the same for each anchor after its relation."""

    def thing(part):
        return part.phrase + (f" #{part.occurrence}" if part.occurrence else "")

    return " ".join(
        [thing(target), *(f"{anchor.relation} {thing(anchor)}" for anchor in target.anchors)]
    ).strip()


@pytest.mark.parametrize(
    ("question", "targets"),
    [
        ("Head over to the potted plant please", ["potted plant"]),
        ("WHERE’S MY CHARGING CABLE", ["charging cable"]),
        ("fire hose", ["fire hose"]),
        ("find keys", ["keys"]),
        ("Any idea where the teddy bear ended up?", ["teddy bear"]),
        ("Could you show me the way to the elevator?", ["elevator"]),
        ("Do you know where I put my glasses?", ["glasses"]),
        ("Where can I find the scissors?", ["scissors"]),
        ("I need the first aid kit.", ["first aid kit"]),
        ("I forgot where I parked the scooter. Take me there.", ["scooter"]),
        ("My phone is dead. Where is the charger?", ["charger"]),
        ("Someone left a pizza box somewhere, can you find it?", ["pizza box"]),
        ("Return to the drill that was lying on the bench", ["drill lying on the bench"]),
        ("Guide me to the light switch next to the stairs", ["light switch next to the stairs"]),
        ("Navigate to the spot where the red mug was most recently.", ["red mug #-1"]),
        ("Take me to the earliest sighting of the vase.", ["vase #1"]),
        ("Drive to the 3rd trash can you came across", ["trash can #3"]),
        ("Where was the TV the second time you saw it?", ["tv #2"]),
        ("Where did you go right after seeing the piano?", ["after piano"]),
        ("Where did you start?", ["#1"]),
        ("Before you got to the oven, where did you last see a chair?", ["chair #-1 before oven"]),
        ("Where has the lamp been since you last saw the cat?", ["lamp after cat #-1"]),
        ("Stop by the sofa, the sink and the oven, in that order.", ["sofa", "sink", "oven"]),
        ("Go to the bed first and the desk second.", ["bed", "desk"]),
        ("Go to the bed. Then go to where you first saw the desk.", ["bed", "desk #1"]),
        ("Bring me to the black and white photo, followed by the clock.", ["black and white photo", "clock"]),
        ("Go to the sink before going to the sofa.", ["sink", "sofa"]),
        ("I'd be glad if you could bring me over to the pump.", ["pump"]),
        ("Do you happen to know the location of the mop?", ["mop"]),
        ("water heater location pls", ["water heater"]),
        ("first pallet after the ramp, go there", ["pallet #1 after ramp"]),
        ("After the ramp, which pallet did you pass last? Please head to it.", ["pallet #-1 after ramp"]),
        ("Find the salt and pepper shakers.", ["salt and pepper shakers"]),
        ("Where is the colour printer?", ["colour printer"]),
        ("Think of when you first saw the oven. Where were you before that?", ["before oven #1"]),
        ("Go to the green, white and orange flag, then the mast.", ["green, white and orange flag", "mast"]),
        ("I need to stop at the pump, then the gate.", ["pump", "gate"]),
        ("Start with the pump and finish at the gate.", ["pump", "gate"]),
        ("Visit the shed after you visit the gate.", ["gate", "shed"]),
        ("What was the last place you noticed the broom?", ["broom #-1"]),
        ("Once you've been to the gate, please carry on to the shed.", ["gate", "shed"]),
        ("Which shelf has the paint? Show me.", ["paint"]),
        ("After visiting the blue box, go to the red box.", ["blue box", "red box"]),
        ("Before the shed, go to the pump.", ["pump", "shed"]),
        ("Go to the shed via the pump.", ["pump", "shed"]),
        ("Stop at the pump on your way to the shed.", ["pump", "shed"]),
        ("Visit the shed last and the pump first.", ["pump", "shed"]),
        ("Take me to the second back door.", ["back door #2"]),
        ("Find the red leather chair in the garage", ["red leather chair in the garage"]),
    ],
)
def test_a_request_gives_its_goals_in_order(models, question, targets):
    plan = planned(question, models)
    assert (plan.intent, [brief(target) for target in plan.targets]) == ("goal", targets)
    assert not any(target.name.endswith(",") for target in plan.targets)


@pytest.mark.parametrize(
    ("question", "intent", "targets"),
    [
        ("How often did you pass the printer?", "times", ["printer"]),
        ("When did you last see the watering can?", "when", ["watering can #-1"]),
        ("Have you seen my phone?", "exists", ["phone"]),
        ("Can you tell me if there was a cat?", "exists", ["cat"]),
        ("Was the door open?", "check", ["door"]),
        ("What's the colour of the umbrella?", "describe", ["umbrella"]),
        ("Do you remember the colour of the van?", "describe", ["van"]),
        ("How many chairs are around the table?", "count", ["chair around the table"]),
        ("Which came first, the sofa or the sink?", "which", ["sofa #1", "sink #1"]),
        ("What's around you?", "nearby", [""]),
        ("What have you seen so far?", "summary", []),
    ],
)
def test_a_question_gives_its_intent(models, question, intent, targets):
    plan = planned(question, models)
    assert (plan.intent, [brief(target) for target in plan.targets]) == (intent, targets)


@pytest.mark.parametrize(
    ("question", "intent", "targets"),
    [
        ('Go to the sign that says "No entry"', "goal", [("sign", "No entry")]),
        ("Take me to the sofa, then Room 214.", "goal", [("sofa", ""), ("room", "214")]),
        ("Go to the sofa, then the EXIT sign.", "goal", [("sofa", ""), ("sign", "EXIT")]),
        ("Where is the chair in room 214?", "goal", [("chair in room 214", "")]),
        ("Find the poster or sign that says Welcome", "goal", [("", "Welcome")]),
        ("Go to the doors with the B4 sign", "goal", [("doors", "B4")]),
        ("go to 214", "goal", [("", "214")]),
        ("Take me to 214", "goal", [("", "214")]),
        ("B-12", "goal", [("", "B-12")]),
        ("Find the “Do not enter” sign", "goal", [("sign", "Do not enter")]),
        ("Go to the box marked fragile on the shelf", "goal", [("box on the shelf", "fragile")]),
        ("Where is the wet floor sign?", "goal", [("wet floor sign", "")]),
        ("What is the title of the poster?", "read", [("poster", "")]),
        ("What does the sign on the door say?", "read", [("sign on the door", "")]),
    ],
)
def test_written_words_go_with_their_thing(models, question, intent, targets):
    plan = planned(question, models)
    assert (plan.intent, [(target.phrase, target.text) for target in plan.targets]) == (intent, targets)


@pytest.fixture
def real_models():
    with closing(Models(Settings().models)) as models:
        yield models


def test_a_need_becomes_the_things_that_serve_it(real_models):
    served = {
        "Bring me somewhere to sit": "chair",
        "Where do I get rid of this wrapping?": "trash can",
        "My laptop is dying, where can I plug it in?": "power outlet",
        "Where's the thing that brews coffee?": "coffee machine",
        "I'm exhausted and want to sleep.": "bed",
        "My phone's battery is flat. Where can I top it up?": "power outlet",
    }
    for request, thing in served.items():
        [target] = planned(request, real_models).targets
        assert thing in target.alternatives, request
    for drink in ("latte", "cappuccino"):
        assert things_for([drink], real_models, Ticket(), names_a_thing=True) == ["coffee machine"]
    for thing in ("wheelchair", "paper towels", "bubble wrap"):
        assert things_for([thing], real_models, Ticket(), names_a_thing=True) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("How many benches are there?", plan("count", "bench")),
        ("How many bins are in the kitchen?", plan("count", {"name": "bin", "setting": "in the kitchen"})),
        ("How many boxes are near the dock?", plan("count", {"name": "box", "near": "dock"})),
        ("How many chairs aren't in the kitchen?", plan("count", {"name": "chair", "outside": "kitchen"})),
        ("Where are all the shelves?", plan("list", "shelf")),
        ("Is the cup on the desk?", plan("relation", "cup", "desk", relation="on")),
        ("Is the cart beside the dock?", plan("relation", "cart", "dock", relation="next to")),
        (
            "Is the cup on the desk empty?",
            plan("check", {"name": "cup", "setting": "on the desk"}, state="empty", opposite="full"),
        ),
        ("Is there a cup on the desk?", plan("exists", {"name": "cup", "setting": "on the desk"})),
        ("What is beneath the stairs?", plan("around", "stairs", relation="under")),
        ("What is near the dock?", plan("nearby", {"near": "dock"})),
        ("How far is the oven from the sink?", plan("distance", "oven", "sink")),
        ("How far is the oven from here?", plan("distance", "oven")),
        ("How far is the dock?", plan("distance", "dock")),
        ("Is the broom still there?", plan("still", "broom")),
        ("Is the broom gone?", plan("still", "broom", asks_if_gone=True)),
        ("Is the broom no longer there?", plan("still", "broom", asks_if_gone=True)),
        ("Can you check that the broom is still in its spot?", plan("still", "broom")),
        ("What's new in the garage?", plan("changes", "garage")),
        ("What room is this?", plan("room")),
        ("Is the gate still open?", plan("check", "gate", state="open", opposite="closed")),
        ("Has the broom moved since this morning?", plan("moved", "broom", time="since this morning")),
        ("What changed between yesterday and today?", plan("changes", time="between yesterday and today")),
        ("What changed in the cellar?", plan("changes", "cellar")),
        ("What changed at the dock?", plan("changes", {"near": "dock"})),
        ("Which room is the broom in?", plan("room", "broom")),
        ("Which room are you in?", plan("room")),
        ("Which rooms were you in today?", plan("rooms", time="today")),
        ("How far did you drive yesterday?", plan("travelled", time="yesterday")),
        ("How long were you in the cellar?", plan("stayed", "cellar")),
        ("How long did you stay at the dock?", plan("stayed", {"near": "dock"})),
        ("How long were you here?", plan("stayed", {"near": "here"})),
        (
            "Is the gate open or closed?",
            plan("check", "gate", state="open", opposite="closed", is_either=True),
        ),
        ("How tall is the cabinet?", plan("size", "cabinet", dimension="height")),
        ("Which direction is the sofa?", plan("direction", "sofa")),
        ("Did anyone leave a laptop out?", plan("exists", "laptop")),
        ("Did you see a fox until yesterday?", plan("exists", "fox", time="until yesterday")),
        ("Did you see the Sunday paper?", plan("exists", "sunday paper")),
        ("What colour is it?", plan("describe", IT)),
        ("How far is that from the sofa?", plan("distance", IT, "sofa")),
        ("Where are you?", plan("whereabouts")),
        ("What can you do?", plan("help")),
        ("Stop!", plan("stop")),
        ("yes please", plan("yes")),
        ("no thanks", plan("no")),
        ("Not that one.", plan("other")),
        ("How many boxes and chairs are there?", plan("count", "box", then=[plan("count", "chair")])),
        ("How many salt and pepper shakers are there?", plan("count", "salt and pepper shaker")),
    ],
)
def test_a_question_about_things_gives_its_plan_and_does_not_drive(models, text, expected):
    assert shown(text, models) == expected


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("Go to the chair that isn't in the kitchen", {"name": "chair", "outside": "kitchen"}),
        ("Where is a bin which is not in the living room?", {"name": "bin", "outside": "living room"}),
        ("Go to the bin closest to the front door", {"name": "bin", "nearest_to": "front door"}),
        ("Find the nearest socket to the sofa, please", {"name": "socket", "nearest_to": "sofa"}),
        ("Which bin is nearest the door?", {"name": "bin", "nearest_to": "door"}),
        ("Go to the bin nearest to you", {"name": "bin", "nearest": True}),
        ("Go to the sofa or the chair", {"alternatives": ["sofa", "chair"]}),
        ("Take me there.", IT),
        ("the red one", IT | {"setting": "red"}),
        ("I am not in the kitchen. Go to the sofa.", {"name": "sofa"}),
    ],
)
def test_one_of_several_things_is_chosen_by_a_room_or_by_another_thing(models, text, target):
    assert shown(text, models) == plan("goal", target, may_drive=True)


@pytest.mark.parametrize(
    ("text", "is_of_past"),
    [
        ("Where is the broom?", False),
        ("Where is the broom that you saw?", False),
        ("Go to the broom you saw", False),
        ("Where did you last see the broom?", True),
        ("Where was the broom?", True),
        ("Go to where you saw the broom", True),
    ],
)
def test_where_it_is_differs_from_where_it_was(models, text, is_of_past):
    assert shown(text, models).get("is_of_past", False) is is_of_past


@pytest.mark.parametrize(
    "name", ["A4 binder", "cancel button", "non-fiction shelf", "A/V cart", "2.5 inch drive"]
)
def test_an_odd_name_is_kept_whole(models, name):
    for text in (f"Find {name}", f"Where is the {name}?"):
        assert shown(text, models) == plan("goal", name.lower(), may_drive=True)


def test_each_question_of_a_request_has_its_own_plan_and_time(models):
    first, second = "Did you see a cat yesterday", "and where is the mop?"
    then = [plan("goal", "mop", may_drive=True, text=second)]
    assert shown(f"{first}, {second}", models) == plan(
        "exists", "cat", time="yesterday", text=first, then=then
    )


def test_a_later_question_may_point_at_the_thing_of_the_first(models):
    [second] = planned("Where is the red mug, and how big is it?", models).then
    assert (second.intent, [target.name for target in second.targets]) == ("size", ["red mug"])


def test_a_tour_may_end_with_the_way_back(models):
    tour = planned("Go to the sink, then the sofa, then come back here", models)
    assert [target.name for target in tour.targets] == ["sink", "sofa"]
    assert [(one.intent, one.may_drive) for one in (tour, *tour.then)] == [("goal", True), ("back", True)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Any trip hazards?", "larger model"),
        ("Are all the doors closed?", "larger model"),
        ("Will a wheelchair fit?", "larger model"),
        ("How long did you drive today?", "larger model"),
        ("Где красная коробка?", "English"),
        ("Did you see the cart before lunch?", '"before lunch"'),
        ("How far did you drive in the cellar?", "places"),
    ],
)
def test_a_question_that_no_plan_holds_is_left_open(models, text, cause):
    plan = planned(text, models)
    assert (plan.intent, plan.targets) == ("open", []) and cause in plan.reason


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Tell me when you see a person", "watch"),
        ("Alert me when the door opens", "watch for a thing"),
        ("Go to the dock tomorrow", "later"),
        ("Go to the sink if the tap is running", "condition"),
        ("Go to the biggest box", "pick"),
        ("Is the door locked?", "pictures"),
        ("Find a door that isn't black", "is not"),
        ("Go to the dock and avoid the stairs", "keep away"),
        ("Go to the door which you did not pass", "is not"),
        ("Don't approach the tape", "keep away"),
        ("Go to any box but the red one", "is not"),
    ],
)
def test_what_no_plan_holds_is_declined_with_its_cause(models, text, cause):
    plan = planned(text, models)
    assert (plan.intent, plan.targets, plan.may_drive) == ("unsupported", [], False)
    assert plan.reason and cause in plan.reason


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("Did you see a bench outdoors?", ["bench outdoors"]),
        ("Go upstairs to the printer", ["printer upstairs"]),
        ("Go to the bin outside, then the sink.", ["bin outside", "sink"]),
        ("The printer upstairs is broken, so take me to the copier.", ["copier"]),
    ],
)
def test_a_word_for_a_place_is_kept_as_a_setting(models, text, labels):
    assert [target.label for target in planned(text, models).targets] == labels


def test_a_taught_name_does_not_swallow_the_rest(models):
    [box] = planned("Find the box on the shelf near the dock", models, ["dock"]).targets
    assert (box.label, box.near) == ("box on the shelf", "dock")
    [box] = planned("The dock is busy, so find the box.", models, ["dock"]).targets
    assert (box.label, box.near) == ("box", "")
    assert planned("Go to dock 2", models, ["dock"]).intent == "unsupported"
    [dock] = planned("Go to dock 2", models, ["dock 2"]).targets
    assert (dock.label, dock.text) == ("dock 2", "")


@pytest.mark.parametrize(("text", "place"), [("Go home!", "home"), ("drive to stop 4, please", "Stop 4")])
def test_a_taught_name_need_not_read_as_a_thing(models, text, place):
    plan = planned(text, models, ["dock", place])
    assert ([target.name for target in plan.targets], plan.may_drive) == ([place], True)


@pytest.mark.parametrize(("text", "intent"), [("", "goal"), ("Take me there.", "goal"), ("Stop!", "stop")])
def test_a_picture_is_what_a_request_points_at(models, text, intent):
    plan = planned(text, models, picture=paint("red"))
    assert (plan.intent, plan.may_drive) == (intent, intent == "goal")
    assert not any(target.is_referent for target in plan.targets)


def test_a_count_with_choices_is_put_to_the_mllm(models):
    assert planned("How many chairs were there?", models, choices=("two", "six")).intent == "describe"
