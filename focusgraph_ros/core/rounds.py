"""The result of a checklist."""

from __future__ import annotations

from collections import Counter
from dataclasses import asdict, dataclass
from enum import Enum
from typing import Any

from focusgraph_ros.core.boxes import WHOLE, Box


class Outcome(str, Enum):
    PASSED = "passed"
    FAILED = "failed"
    NOT_SEEN = "not_seen"


@dataclass(frozen=True)
class Finding:
    check: str  # what should hold: "back door is closed"
    outcome: Outcome
    message: str = ""  # why it failed, or could not be seen
    image_id: int = 0
    stamp_ns: int = 0  # of that picture
    box: Box = WHOLE  # the part of it that matters
    reference_id: int = 0  # the picture that it was compared with


@dataclass(frozen=True)
class Round:
    name: str
    findings: tuple[Finding, ...]  # in the checklist's order
    id: int = 0  # once it is stored
    checked_ns: int = 0  # when that was

    @property
    def passed(self) -> bool:
        return bool(self.findings) and all(one.outcome is Outcome.PASSED for one in self.findings)

    @property
    def summary(self) -> str:
        counts = Counter(one.outcome for one in self.findings)
        return "{} passed, {} failed, {} not seen".format(*(counts[outcome] for outcome in Outcome))

    def to_dict(self) -> dict[str, Any]:
        findings = [
            asdict(one) | {"outcome": one.outcome.value, "box": list(one.box)} for one in self.findings
        ]
        return asdict(self) | {"passed": self.passed, "findings": findings}
