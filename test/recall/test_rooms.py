import math

from yards import Block, Yard

from focusgraph_ros.core.answers import Status
from focusgraph_ros.recall import rooms


def test_with_no_taught_place_the_frames_tell_the_room_if_the_mllm_agrees(tmp_path, monkeypatch):
    monkeypatch.setattr(rooms, "kinds", lambda: ["green room", "cyan room"])
    halls = [Block(colour, x, 2.8, size=(8, 0.1, 4)) for colour, x in (("green", -1), ("cyan", 7))]
    yard = Yard(tmp_path, monkeypatch).visit(*halls, way=[(x / 4, 1.5, math.pi / 2) for x in range(-4, 30)])
    assert yard.ask("rooms").answer.endswith("going by how they looked: green room, cyan room.")
    answer = yard.ask("room")
    assert (answer.answer, answer.confidence) == ("In what looks like the cyan room.", 0.75)
    assert yard.ask("stayed", "green room").answer == "About 8 seconds in all."
    yard.recall._looks._results.clear()
    yard.models.choice = lambda *_: [0.01, 0.99]
    assert yard.ask("stayed", "green room").status is Status.UNSUPPORTED
    assert yard.ask("room").status is yard.ask("rooms").status is Status.UNSUPPORTED
