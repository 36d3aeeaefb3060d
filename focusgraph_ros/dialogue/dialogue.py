"""The front door: every way of asking comes through here."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

from cachetools import TTLCache

from focusgraph_ros.core.answers import MAX_CONVERSATION_CHARACTERS, Answer, Question, Status
from focusgraph_ros.core.ticket import Effort, Ticket
from focusgraph_ros.dialogue.conversation import Conversation
from focusgraph_ros.dialogue.tools import Shown, Tools
from focusgraph_ros.dialogue.turn import Turn
from focusgraph_ros.language.plan import Plan
from focusgraph_ros.recall.inquiry import Inquiry
from focusgraph_ros.recall.method import Explained, Recall
from focusgraph_ros.recall.replies.asked import Asked
from focusgraph_ros.search.scope import ALL
from focusgraph_ros.store.lost_frames import despite_lost_frames

EXPIRY_S = 600.0  # after a conversation's last request
MOST_CONVERSATIONS = 256  # beyond these, the one that has been silent longest ends
_UNDERSTOOD = (Status.ANSWERED, Status.NOT_SEEN, Status.UNSUPPORTED)


class Dialogue(Recall):
    """A question that names a conversation goes on from that one's last. They are kept only in RAM."""

    def __init__(self, *given: Any, **options: Any) -> None:
        super().__init__(*given, **options)
        self._conversations: TTLCache[str, Conversation] = TTLCache(MOST_CONVERSATIONS, EXPIRY_S)
        self._lock = threading.Lock()

    def use(self, tool: Callable[[Tools], Shown], ticket: Ticket) -> Shown:
        """One operation, for an agent of the caller's own."""

        def work() -> Shown:
            inquiry = self.inquiry(question := Question(""), Effort(ticket))
            return tool(
                Tools(Asked(inquiry.operations(), Plan(intent="open"), ALL, question), any_picture=True)
            )

        with self._store.impatient():
            return despite_lost_frames(self._store, work)

    def _ask(self, question: Question, effort: Effort) -> Explained:
        name, turns = question.conversation, list[Turn]()
        with self._lock:
            before = self._conversations.get(name, Conversation())
            meanwhile = before.interrupted()
            if 0 < len(name) <= MAX_CONVERSATION_CHARACTERS:
                self._conversations[name] = meanwhile

        def work(inquiry: Inquiry) -> Answer:
            turns.append(Turn(inquiry, before))
            return turns[-1].answer()

        answer, results = self._guarded(question, effort, work)
        with self._lock:
            # A request that came later, such as "stop", has the last word.
            if turns and answer.status in _UNDERSTOOD and self._conversations.get(name) is meanwhile:
                self._conversations[name] = turns[-1].talk
        return answer, results
