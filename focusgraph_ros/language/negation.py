"""Negations: those that do no harm, those that rule a thing out, and the rest, which are declined."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from focusgraph_ros.language.clauses import asks_the_way, clauses, is_aside, plain
from focusgraph_ros.language.inscriptions import inscriptions
from focusgraph_ros.language.plan import Plan, Target

_NOT = (
    r"(?:not|nto|cannot|\w+n't|(?:do|does|did|is|are|was|were|has|have|had|ca|wo|could|would|should|must)no?t"
    r"|do'nt|don t|dnt|dotn|never|nver)"
)
_SHUNNING = (
    r"avo?i?d\w*|(?!going off)(?:stay|keep|steer|get|move|back|drive|go)\w* (?:well |far )?"
    r"(?:away|out|off|clear|far|back from)"
    r"|(?<!ing )(?<!ed )away from|elsewhere|where else|bypass\w*|refrain|off[- ]limits"
    r"|out of bounds|forbidden|prohibited|banned|(?:watch|look) out(?! (?:of|the))|beware"
)
_CALLING_OFF = (
    r"(?<!-)cancel\w*|abort|abandon|scrap (?:the|that)|scratch (?:the|that)|disregard|ignore"
    r"|skip (?:the|that|it|my)"
    r"|(?<!\bi )forget|nevermind|nvm|(?:stop|quit) \w+ing|leave \w+(?: \w+){0,3} alone|give up"
)
_EXCEPTING = (
    r"except|excluding|other than|apart from|besides|instead of|rather than|neither|nor|wrong"
    r"|without|non(?=[- ])|nope|no|nowhere"
)
_ALL_BUT = re.compile(r"\b(?:any|every|all)\w*(?: \w+){0,3},? but (?!first|then)")
_FOREIGN = r"nicht|keine?n?|pas|jamais|nunca|não|nao|niet|geen|nie|inte|ikke|не|нет|нельзя"
_NEGATION = re.compile(rf"\b(?:{_NOT}|{_SHUNNING}|{_CALLING_OFF}|{_EXCEPTING}|{_FOREIGN})\b")
_HARMLESS = re.compile(
    r"\b(?:(?:(?:the|a) (?:no|do not|don'?t|keep)|^no)[- ](?:[\w-]+ ){1,2}(?=sign|notice|poster|sticker|tape)"
    r"|non[- ](?:stick|slip|dairy|alcoholic)|no\.? ?(?=\d)"
    r"|why (?:don'?t|not)|(?:don'?t|do not) (?:forget|worry(?! about the)|mind(?! the))"
    r"|no (?:rush|hurry|worries|problem|idea|clue)"
    r"|not (?:too much|urgent|sure|least)|without delay|(?:yes )?or not?(?=\W*$)|english (?:is )?not"
    r"|(?:can'?t|cannot|couldn'?t) (?:seem to )?(?=find|locate|see|remember|recall|tell)"
    r"|(?:don'?t|do not|never) (?=know|remember|recall|suppose)"
    r"|^(?:is|was|are|were)n'?t (?=there)|(?:is|are)n'?t (?=where)|wo?n'?t stop \w+ing"
    r"|(?:haven'?t you|didn'?t you|you haven'?t|you didn'?t) (?=seen?|happen|come across|notice|spot)"
    r"|(?<=, )\w+n'?t (?:you|we|it|there|they)(?=\?|$)"
    r"|^(?:no|nope)(?=,)|oh no|no longer(?= (?:there|here|around)\?))"
)
_WHICH_NOT = re.compile(rf"\bwhich\b.*\b{_NOT} (?:you )?(?:seen?|pass\w*|spot\w*|notice\w*|appear\w*)\b")
_THING = r"(?:the|an?|my|our|your) "
_RULING_OUT = re.compile(
    r"(?:(?:but|and|so|no|sorry|please) )*(?:(?P<bare>not)(?: to)?|instead of(?: going to)?"
    r"|rather than|forget(?: about)?|never ?mind|skip|ignore"
    r"|(?:don'?t|do not) (?:go|drive|head|take (?:me|us)) to"
    rf"|i (?:don'?t|do not) (?:want|need)) (?={_THING})"
)
_RULING_OUT_WITHIN = re.compile(rf" (?:(?:and )?not(?: to)?|instead of|rather than) (?={_THING})")
# Not a fact beside the request, but a limit on it: "it isn't the black one", "that is not allowed".
_LIMITING = re.compile(
    rf"\b(?:{_SHUNNING}|{_CALLING_OFF}|(?:that|which|one|who)(?:'s| \w+)? (?:{_NOT}|no)"
    rf"|(?:it|they)(?:'s|s|'re| is| are| was)? {_NOT} (?!(?:on|in|at|here|there|where|working)\b)"
    r"|should\w*|must\w*|may|allowed|permitted|supposed|safe|ok|idea|want|need|mean|meant|said|think|longer)"
)


@dataclass(frozen=True)
class Affirmed:
    """A request without the clauses that rule things out."""

    text: str
    ruled_out: tuple[str, ...] = ()
    denied: tuple[str, ...] = ()  # clauses that tell what is not so: "the lift doesn't work"
    asks_which_not: bool = False

    def contradicts(self, plan: Plan) -> bool:
        """Whether the plan looks for a thing that the request speaks against."""
        if self.asks_which_not:
            return plan.intent != "which_not"
        is_tour = plan.intent == "goal" and len(plan.targets) > 1
        return any(
            self._rules_out(target) or (is_tour and target.name and target.name in " ".join(self.denied))
            for target in plan.targets
        )

    def _rules_out(self, target: Target) -> bool:
        """Whether the thing may be one that was ruled out: "a door", after "not the black door"."""
        names = [target.phrase] if target.name else target.alternatives
        return any(
            _stems(name) <= _stems(other) or _stems(other) <= _stems(name)
            for name in names
            for other in self.ruled_out
        )


def affirmed(text: str, names: Sequence[str] = ()) -> Affirmed | None:
    """None if a negation is left that no plan accounts for. `names` are only names, whatever their words."""
    read = _without_harmless(text, names)
    if _WHICH_NOT.search(read):
        return Affirmed(text, asks_which_not=True)
    if _ALL_BUT.search(read):
        return None
    kept, ruled_out, denied, needs_order = text, [], [], False
    for start, clause in clauses(read):
        if not _NEGATION.search(clause):
            continue
        if is_aside(clause) and not _LIMITING.search(clause):
            denied.append(clause)
            continue
        if not (cue := _RULING_OUT.match(clause) or _RULING_OUT_WITHIN.search(clause)):
            return None
        before, thing = clause[: cue.start()], clause[cue.end() :]
        if _NEGATION.search(f"{before} {thing}") or re.search(r"\b(?:ones?|then|first|last|\w+th)\b", thing):
            return None
        ruled_out.append(thing)
        needs_order |= not cue.groupdict().get("bare")
        kept = _blanked(kept, start + cue.start(), start + len(clause))
    if not ruled_out:
        return Affirmed(text, denied=tuple(denied))
    kept = re.sub(r"^\W+|(?<=[,.;])[ ,.;]*[,.;]|\s+(?=[\s,.])", "", kept).rstrip(" ,")
    # What is left may be more of the same list: "not the sofa, the sink or the oven".
    is_listed = re.search(r"\bor\b", plain(kept)) or (
        not asks_the_way(kept) and (needs_order or re.search(r",|\band\b", plain(kept)))
    )
    return Affirmed(kept, tuple(ruled_out), tuple(denied)) if kept and not is_listed else None


def _without_harmless(text: str, names: Sequence[str]) -> str:
    read = plain(text)
    named = [found for name in names for found in re.finditer(rf"\b{re.escape(plain(name))}\b", read)]
    spans = [found.span() for found in named if _NEGATION.search(found[0]) and " " in found[0]]
    spans += [found.span() for found in _HARMLESS.finditer(read)]
    for start, end in spans + [(written.start, written.end) for written in inscriptions(text, names)]:
        read = read[:start] + re.sub(r"\S", "_", read[start:end]) + read[end:]
    return read


def _blanked(text: str, start: int, end: int) -> str:
    return text[:start] + " " * (end - start) + text[end:]


def _stems(phrase: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"\w+", re.sub(rf"\b{_THING}", "", plain(phrase)))}
