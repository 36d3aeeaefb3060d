"""Conversations through rclpy."""

import pytest
from fakes import FakeModels
from focusgraph_ros.srv import Converse, GetPicture
from robots import TOUR
from tours import real_tagger

from focusgraph_ros.nodes import names

pytestmark = [pytest.mark.ros, pytest.mark.models]
Reply = Converse.Response


def test_each_caller_follows_up_and_gets_yes_or_no_and_the_thing_s_box(robot):
    def say(question, conversation="ann"):
        return robot.call(Converse, names.CONVERSE, question=question, conversation=conversation)

    def make_models(settings):
        models = FakeModels(settings)
        models.tagger = real_tagger()
        return models

    robot.start(make_models=make_models).show()
    seen, unseen = say("Did you see a green box?"), say("Did you see a yellow box?", "bob")
    assert (seen.yes_or_no, seen.act, unseen.yes_or_no) == (Reply.YES, Reply.TELL, Reply.NO)
    [subject] = seen.subjects
    assert subject.name == "green box" and subject.box.right > subject.box.left
    assert robot.call(GetPicture, names.GET_PICTURE, image_id=subject.image_id).success
    there = say("Take me there.")
    assert there.act == Reply.GO and TOUR[round(there.result.goals[0].pose.pose.position.x)] == "green"
    assert not say("Take me there.", "bob").result.goals and not say("Take me there.", "").result.goals
    acts = [say(words).act for words in ("Bring me the red box.", "Yes", "Stop")]
    assert acts == [Reply.ASK, Reply.GO, Reply.STOP]
