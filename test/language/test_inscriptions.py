import pytest

from focusgraph_ros.language.inscriptions import without_inscriptions


@pytest.mark.parametrize(
    ("request_", "left", "written"),
    [
        ('Find the sign that says "Radiology".', "Find the sign.", ["Radiology"]),
        ("find the sign that says staff only", "find the sign", ["staff only"]),
        ("Go to the box marked fragile on the shelf", "Go to the box on the shelf", ["fragile"]),
        ("Take me to Room 214.", "Take me to Room.", ["214"]),
        ("Where is the EXIT sign?", "Where is the sign?", ["EXIT"]),
        ("Where is the sign for Radiology?", "Where is the sign?", ["Radiology"]),
        ("Find the “Do not enter” sign", "Find the sign", ["Do not enter"]),
        ("the mug with BOSS written on it", "the mug", ["BOSS"]),
        ("Go to bay C7, then door 12", "Go to bay, then door", ["C7", "12"]),
        ("Where is the wet floor sign?", "Where is the wet floor sign?", []),
        ("Where is the Minecraft poster?", "Where is the Minecraft poster?", []),
        ("Where's the kids' table and Bob's mug?", "Where's the kids' table and Bob's mug?", []),
        ("Did you pass the door 3 times?", "Did you pass the door 3 times?", []),
        ("What does the sign say?", "What does the sign say?", []),
    ],
)
def test_written_words_are_taken_out_of_the_request(request_, left, written):
    text, found = without_inscriptions(request_)
    assert (text, [inscription.text for inscription in found.values()]) == (left, written)
