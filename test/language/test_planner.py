from contextlib import closing
from pathlib import Path

import pytest
from tours import real_tagger

from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.ticket import Effort, Ticket
from focusgraph_ros.language.planner import make_plan, tagged_plan
from focusgraph_ros.language.purposes import things_for
from focusgraph_ros.models.hub import Models
from focusgraph_ros.settings import Settings
from training.markup import lines_in, lines_of, parse
from training.scoring import misread

pytestmark = pytest.mark.models
TRAINING = Path(__file__).parents[2] / "training"


@pytest.fixture(scope="module")
def models():
    with closing(Models(Settings().models)) as models:
        yield models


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
        ("Which room has the washing machine in it?", ["washing machine"]),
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
    plan = tagged_plan(question, (), models, Ticket())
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
        ("How many chairs are around the table?", "count", ["chairs around the table"]),
        ("Which came first, the sofa or the sink?", "which", ["sofa #1", "sink #1"]),
        ("What's around you?", "nearby", [""]),
        ("What have you seen so far?", "summary", []),
    ],
)
def test_a_question_gives_its_intent(models, question, intent, targets):
    plan = tagged_plan(question, (), models, Ticket())
    assert (plan.intent, [brief(target) for target in plan.targets]) == (intent, targets)


@pytest.mark.parametrize(
    ("question", "intent", "targets"),
    [
        ('Go to the sign that says "No entry"', "goal", [("sign", "No entry")]),
        ("Take me to the sofa, then Room 214.", "goal", [("sofa", ""), ("room", "214")]),
        ("Go to the sofa, then the EXIT sign.", "goal", [("sofa", ""), ("sign", "EXIT")]),
        ("Where is the chair in room 214?", "goal", [("chair in room 214", "")]),
        ("Find the poster or sign that says Welcome", "goal", [("", "Welcome")]),
        ("What is the title of the poster?", "read", [("poster", "")]),
        ("What does the sign on the door say?", "read", [("sign on the door", "")]),
    ],
)
def test_written_words_go_with_their_thing(models, question, intent, targets):
    plan = make_plan(Question(question), (), models, Effort(Ticket()))
    assert (plan.intent, [(target.phrase, target.text) for target in plan.targets]) == (intent, targets)


def test_a_need_becomes_the_things_that_serve_it(models):
    served = {
        "Bring me somewhere to sit": "chair",
        "Where do I get rid of this wrapping?": "trash can",
        "My laptop is dying, where can I plug it in?": "power outlet",
        "Where's the thing that brews coffee?": "coffee machine",
        "I'm exhausted and want to sleep.": "bed",
        "My phone's battery is flat. Where can I top it up?": "power outlet",
    }
    for request, thing in served.items():
        [target] = tagged_plan(request, (), models, Ticket()).targets
        assert thing in target.alternatives, request
    for drink in ("latte", "cappuccino"):
        assert things_for([drink], models, Ticket(), names_a_thing=True) == ["coffee machine"]
    for thing in ("wheelchair", "paper towels", "bubble wrap"):
        assert things_for([thing], models, Ticket(), names_a_thing=True) == []


def test_most_requests_that_it_was_not_trained_on_get_the_right_plan():
    unseen = lines_of(TRAINING / "unseen.txt")
    trained_on = {
        parse(line).text for name in ("requests", "corrections") for line in lines_in(TRAINING / name)
    }
    assert trained_on and trained_on.isdisjoint(parse(line).text for line in unseen)
    assert len(misread(real_tagger(), unseen)) <= 0.12 * len(unseen)
