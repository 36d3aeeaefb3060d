"""A round: each check of a checklist, on a recording or with a robot that drives to it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from focusgraph_ros.core.answers import Here, Question
from focusgraph_ros.core.errors import CancelledError, FocusGraphError, InputError
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.rounds import Finding, Outcome, Round
from focusgraph_ros.core.ticket import Effort, Ticket
from focusgraph_ros.core.times import EARLIEST_NS, LATEST_NS
from focusgraph_ros.errands.checklist import Check, Checklist
from focusgraph_ros.errands.inspecting import Inspection
from focusgraph_ros.errands.robot import Halt, Robot, Unreachable
from focusgraph_ros.errands.robot import Outcome as Ending
from focusgraph_ros.recall.finding import Finder
from focusgraph_ros.recall.method import Recall
from focusgraph_ros.search.scope import ALL, Scope
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import reads, rounds
from focusgraph_ros.store.database import Store
from focusgraph_ros.world.absence import PASS_S


@dataclass(frozen=True)
class Rounds:
    """Each result is stored. Each check may take the models `recall.timeout_s`."""

    store: Store
    settings: Settings
    recall: Recall

    def recorded(
        self,
        checklist: Checklist,
        ticket: Ticket,
        session_id: int | None = None,
        since_ns: int | None = None,
        until_ns: int | None = None,
    ) -> Round:
        """The round is that part of the memory. With none given, it is the newest session."""
        store = self.store
        if session_id is None and since_ns is None:
            newest = reads.newest_frame(store, LATEST_NS if until_ns is None else until_ns)
            session_id = newest.session_id if newest else None
        scope = Scope(
            EARLIEST_NS if since_ns is None else since_ns,
            LATEST_NS if until_ns is None else until_ns,
            session_id,
        )
        clips = reads.clips(store, scope.since_ns, scope.until_ns)
        if not (
            frames := scope.frames_of(
                store, [one.id for one in clips if session_id in (None, one.session_id)]
            )
        ):
            raise InputError("Nothing was recorded in that session or time; `focusgraph info` says what was.")
        [session] = [one for one in reads.sessions(store) if one.id == frames[-1].session_id]
        here, findings = Here(session.id, session.map_id, None), []
        for check in checklist.checks:
            try:
                inspection = Inspection(check, self._finder(here, ticket), Scope(before=frames[0]))
                findings.append(inspection.finding(self._after_teaching(check, frames)))
            except CancelledError:
                raise
            except FocusGraphError as error:
                findings.append(_not_seen(check, error))
        return rounds.add(store, Round(checklist.name, tuple(findings)))

    def driven(
        self,
        checklist: Checklist,
        robot: Robot,
        ticket: Ticket,
        report: Callable[[Round, Check], None] = lambda *_: None,
    ) -> tuple[Round, Halt | None]:
        """With what ended it early, if anything did. `report` is told of each check as it begins."""
        newest = reads.newest_frame(self.store)
        before = Scope(before=replace(newest, stamp_ns=newest.until_ns + 1)) if newest else ALL
        findings: list[Finding] = []
        halt = None
        for check in checklist.checks:
            if halt:
                findings.append(_not_seen(check, halt))
                continue
            report(Round(checklist.name, tuple(findings)), check)
            try:
                findings.append(self._visit(check, robot, ticket, before))
            except (FocusGraphError, Halt) as error:
                findings.append(_not_seen(check, error))
                if isinstance(error, CancelledError):
                    halt = Halt(Ending.CANCELLED, str(error))
                elif isinstance(error, Halt) and not isinstance(error, Unreachable):
                    halt = error
        return rounds.add(self.store, Round(checklist.name, tuple(findings))), halt

    def _visit(self, check: Check, robot: Robot, ticket: Ticket, before: Scope) -> Finding:
        inspection = Inspection(check, self._finder(robot.here(), ticket), before)
        if not (goal := inspection.goal).drivable:
            raise InputError(goal.message)
        robot.go(goal)
        frames = robot.look()
        inspection.finder = self._finder(robot.here(), ticket)  # the drive took none of the models' time
        return inspection.finding(frames)

    def _finder(self, here: Here, ticket: Ticket) -> Finder:
        ticket.check()
        own = replace(Ticket.within(self.settings.recall.timeout_s), cancelled=ticket.cancelled)
        return self.recall.inquiry(Question("", here=here), Effort(own)).operations().finder

    def _after_teaching(self, check: Check, frames: list[StoredFrame]) -> list[StoredFrame]:
        """The pass on which a reference picture was taken proves nothing, and nor do those before it."""
        for taught in reads.frames_by_id(self.store, [check.picture] if check.compares else []):
            later_ns = taught.until_ns + PASS_S * 1e9
            return [one for one in frames if one.session_id != taught.session_id or one.stamp_ns > later_ns]
        return frames


def _not_seen(check: Check, why: Exception) -> Finding:
    return Finding(str(check), Outcome.NOT_SEEN, str(why))
