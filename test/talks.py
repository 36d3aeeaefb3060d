"""A yard that holds conversations. Requests come as plans, as the parser would write them."""

from yards import Yard

from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.dialogue.dialogue import Dialogue
from focusgraph_ros.language.plan import Plan, Target

IT = Target(is_referent=True)


class TalkingYard(Yard):
    def __init__(self, *given):
        super().__init__(*given)
        self.dialogue = Dialogue(self.store, self.models, self.settings)

    def say(self, intent, *targets, who="ann", words="Well?", asked=None, timeout_s=600, **fields):
        targets = [Target(name=one) if isinstance(one, str) else one for one in targets]
        self._plan = Plan(intent=intent, targets=targets, **fields)
        return self.dialogue.ask(Question(words, conversation=who, **(asked or {})), Ticket.within(timeout_s))

    def go(self, *targets, **fields):
        return self.say("goal", *targets, may_drive=True, **fields)
