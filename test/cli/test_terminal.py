import logging

from focusgraph_ros.cli.ask import described
from focusgraph_ros.cli.terminal import PrintableLog
from focusgraph_ros.core.answers import Answer, Status

NOTE = "café \x1b[2J\x1b]0;x\x07 \x9b1m\r"
SHOWN = r"café \x1b[2J\x1b]0;x\x07 \x9b1m\r"


def test_a_notes_escapes_are_shown_as_text_in_an_answer_and_in_the_log():
    assert described(Answer(Status.ANSWERED, NOTE, NOTE)).count(SHOWN) == 2
    assert PrintableLog().format(logging.makeLogRecord({"msg": NOTE})) == SHOWN
