import json
import math
import sys
from dataclasses import replace

import pytest
from yards import Block, Yard

from focusgraph_ros.cli.main import main
from focusgraph_ros.core.answers import Here
from focusgraph_ros.core.errors import InputError, ModelError
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.errands.checklist import read_checklist
from focusgraph_ros.errands.robot import Halt, Outcome, Unreachable
from focusgraph_ros.errands.rounds import Rounds
from focusgraph_ros.memory import Memory
from focusgraph_ros.store import forgetting, places, reads, rounds

NORTH = math.pi / 2
WAY = [(step / 2, 0.0, NORTH) for step in range(19)]  # sideways; frames 1, 7, 13 and 19 are the viewpoints
RED, DOOR, CRATE = Block("red", 0), Block("yellow", 6, 2.5, size=(0.9, 0.05, 1.4)), Block("white", 3.7)
AS_TAUGHT = (RED, CRATE, DOOR, Block("white", 9.9, 2.5))
CHECKLIST = """
- {present: red, at: hall}
- {absent: blue, picture: 7}
- {closed: door, picture: 13}
- {clear: exit}
"""


@pytest.fixture
def yard(tmp_path, monkeypatch):
    yard = Yard(tmp_path, monkeypatch).visit(
        *AS_TAUGHT, way=[*WAY, *((9.0, 0.45 * n, NORTH) for n in range(1, 5))]
    )
    places.name_place_of(yard.store, "hall", 1)
    places.name_place_of(yard.store, "exit", 23)
    yard.rounds = Rounds(yard.store, yard.settings, yard.recall)
    return yard


def recorded(yard, text=CHECKLIST, **when):
    return yard.rounds.recorded(read_checklist(text), Ticket(), **when)


def outcomes(done):
    return " ".join(one.outcome.value for one in done.findings)


class Carried:
    """A robot whose every look is a visit of its own. `troubles` are raised by the legs of their numbers."""

    def __init__(self, yard, blocks, troubles=None):
        self.yard, self.blocks, self.troubles, self.poses = yard, blocks, troubles or {}, []

    def here(self):
        return Here(None, "yard", None)

    def go(self, goal):
        self.poses.append((goal.pose.x, goal.pose.y, goal.pose.yaw))
        if trouble := self.troubles.get(len(self.poses)):
            raise trouble

    def look(self):
        self.yard.visit(*self.blocks, way=self.poses[-1:])
        return [reads.newest_frame(self.yard.store)]


def test_a_round_passes_from_other_spots_in_other_light_with_poses_that_are_off(yard):
    yard.visit(*AS_TAUGHT, way=[(x + 0.15, y, yaw + 0.05) for x, y, yaw in WAY], off_m=0.06, light=0.9)
    done = recorded(yard)
    assert outcomes(done) == "passed passed passed passed" and all(one.image_id > 23 for one in done.findings)
    assert done.findings[2].reference_id == 13 and rounds.rounds(yard.store) == [done]


def test_each_fault_fails_and_an_earlier_round_can_still_be_checked(yard):
    yard.visit(*AS_TAUGHT, way=WAY)
    ajar, bucket = (
        replace(DOOR, x=5.6, y=2.1, size=(0.05, 0.8, 1.4)),
        Block("cyan", 9.1, 1.8, size=(0.15, 0.15, 0.2)),
    )
    yard.visit(replace(RED, colour="green"), Block("blue", 3), ajar, bucket, way=WAY)
    assert outcomes(recorded(yard)) == "failed failed failed failed"
    assert recorded(yard, session_id=2).passed
    with pytest.raises(InputError, match="Nothing was recorded"):
        recorded(yard, session_id=9)


@pytest.mark.parametrize(
    "visit", [{"way": [(x, y, -yaw) for x, y, yaw in WAY]}, {"way": WAY, "light": 0.0, "has_depth": False}]
)
def test_nothing_passes_that_was_not_faced_or_was_dark(yard, visit):
    assert outcomes(recorded(yard.visit(*AS_TAUGHT, **visit))) == "not_seen not_seen not_seen not_seen"


def test_a_lone_thing_that_has_slid_is_not_taken_for_an_error_of_the_pose(yard):
    yard.visit(replace(DOOR, x=6.3), way=WAY)
    assert outcomes(recorded(yard, "- {closed: door, picture: 13}")) == "not_seen"


def test_hidden_floor_is_not_clear_and_a_reference_is_not_its_own_proof(yard):
    assert outcomes(recorded(yard, "- {closed: door, picture: 13}")) == "not_seen"
    yard.visit(*AS_TAUGHT, Block("white", 9, 1.0, size=(3, 0.2, 0.5)), way=WAY)
    assert outcomes(recorded(yard, "- clear: exit")) == "not_seen"
    yard.visit(Block("cyan", 9, 2.2, size=(0.15, 0.1, 0.3)), way=WAY)  # as near as a pose may be off
    assert outcomes(recorded(yard, "- clear: exit")) == "not_seen"


def test_a_thing_is_looked_for_where_it_was_before_the_round(yard):
    yard.visit(Block("green", 0), replace(RED, x=3), way=WAY)
    done = recorded(yard, "[{present: red}, {present: cyan}, {clear: dock}, {closed: door, picture: 99}]")
    assert outcomes(done) == "failed not_seen not_seen not_seen"
    for finding, cause in zip(done.findings[1:], ("cyan", "dock", "picture 99"), strict=True):
        assert cause in finding.message


def test_a_model_that_fails_spoils_only_its_own_checks(yard):
    yard.visit(*AS_TAUGHT, way=WAY).models.fail("choose", ModelError("It is away."))
    first, *_, last = recorded(yard).findings
    assert (first.outcome, first.message, last.outcome) == ("not_seen", "It is away.", "passed")


def test_a_failure_outlasts_thinning_and_never_becomes_a_pass_by_forgetting(yard):
    yard.visit(*AS_TAUGHT[:2], Block("white", 6.7), way=WAY)
    done = recorded(yard, "- {closed: door, picture: 13}")
    for clip in reads.clips(yard.store):
        forgetting.thin_clip(yard.store, clip.id, [])
    assert outcomes(done) == "failed" and rounds.rounds(yard.store) == [done]
    forgetting.forget(yard.store, session_id=2)
    for stored in (rounds.rounds(yard.store)[0], rounds.add(yard.store, done)):
        assert (outcomes(stored), stored.findings[0].image_id) == ("not_seen", 0)


def test_a_robot_goes_on_past_a_blocked_leg_but_not_past_a_halt(yard):
    robot = Carried(yard, AS_TAUGHT[1:], {2: Unreachable("No way.")})
    done, halt = yard.rounds.driven(read_checklist(CHECKLIST), robot, Ticket())
    assert (outcomes(done), halt) == ("not_seen not_seen passed passed", None)  # the hall is blank
    assert [pose[:2] for pose in robot.poses] == [pose[:2] for pose in WAY[::6]]
    robot = Carried(yard, AS_TAUGHT, {2: (stop := Halt(Outcome.CANCELLED, "Stopped."))})
    done, halt = yard.rounds.driven(read_checklist(CHECKLIST), robot, Ticket())
    assert (outcomes(done), halt, len(robot.poses)) == ("passed not_seen not_seen not_seen", stop, 2)


def test_the_command_gives_json_a_page_and_an_exit_status(yard, tmp_path, monkeypatch, capsys):
    def run(*options):
        arguments = ["round", tmp_path / "list.yaml", "--memory", yard.store.path, *options]
        monkeypatch.setattr(sys, "argv", ["focusgraph", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code or 0, capsys.readouterr().out

    (tmp_path / "list.yaml").write_text("- clear: exit\n")
    yard.visit(*AS_TAUGHT, way=WAY).visit(Block("cyan", 9, 1.8), way=WAY)
    code, out = run("--out", tmp_path / "round.html")
    assert code == 1 and out.startswith("failed    exit is clear. Something stands there.")
    assert "Something stands there." in (tmp_path / "round.html").read_text()
    code, out = run("--json", "--session", 2)
    assert (code, json.loads(out)["passed"]) == (0, True)
    with Memory(yard.store.path) as memory:
        assert memory.round("- clear: exit", session_id=2)["findings"] == json.loads(out)["findings"]
