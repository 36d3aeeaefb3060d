"""The query node: the service and the action that answer questions, and the memory's other services."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import asdict, replace
from functools import partial
from typing import Any, TypeVar

from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.qos import QoSProfile

from focusgraph_ros import msg
from focusgraph_ros.action import Ask, DoRound, Errand
from focusgraph_ros.core.answers import Answer, Status
from focusgraph_ros.core.errors import FocusGraphError, InputError, MemoryFileError
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.dialogue.dialogue import Dialogue
from focusgraph_ros.errands.request import Report
from focusgraph_ros.errands.robot import Halt, Outcome
from focusgraph_ros.errands.rounds import Rounds
from focusgraph_ros.language.stopping import says_stop
from focusgraph_ros.models.hub import Models
from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.conversions import (
    answer_message,
    compressed_message,
    question_from,
    sendable,
    thing_message,
    time_message,
    time_ns,
)
from focusgraph_ros.nodes.lifecycle import OK, Health, ManagedNode
from focusgraph_ros.nodes.query import errands
from focusgraph_ros.nodes.query.conversing import reply_message
from focusgraph_ros.nodes.query.display import Display
from focusgraph_ros.nodes.query.driving import ENABLED, Driver
from focusgraph_ros.nodes.query.recorder_monitor import RecorderMonitor
from focusgraph_ros.nodes.query.rounds import do_round
from focusgraph_ros.nodes.query.watching import KEPT_ALERTS, Watching
from focusgraph_ros.recall import orders
from focusgraph_ros.settings.models import ModelSettings
from focusgraph_ros.srv import (
    AddNote,
    AskMemory,
    Converse,
    Forget,
    GetPicture,
    ListThings,
    NamePlace,
    SetWatch,
    Teach,
)
from focusgraph_ros.store import forgetting, lessons, places, reads, things, watches
from focusgraph_ros.store.citations import Citations
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.scrubbing import scrub

PATH_PERIOD_S, UPKEEP_PERIOD_S = 5.0, 1.0
BURSTS = QoSProfile(depth=1000)  # ROS keeps only 10 requests or replies, and drops others without a word

log = logging.getLogger(__name__)
Message = TypeVar("Message")


class QueryNode(ManagedNode):
    changeable = (ENABLED,)

    def __init__(self, make_models: Callable[[ModelSettings], Models], **options: Any) -> None:
        super().__init__("query", **options)
        self.models = make_models(self.settings.models)
        self._tickets: dict[object, Ticket] = {}  # of the requests under way
        self._recorder = RecorderMonitor(self, self.settings.camera.map_id)
        self._display = Display(self)
        self._shown: set[int] = set()  # the frames of the answer on display
        self._citations = Citations()
        self._driver = Driver(self, self._recorder, lambda: self._store)
        self._watching = Watching(self, self.models, self._recorder, self.cite)
        self._offer(GetPicture, names.GET_PICTURE, self._get_picture)
        self._offer(NamePlace, names.NAME_PLACE, self._name_place)
        self._offer(AddNote, names.ADD_NOTE, self._add_note)
        self._offer(Forget, names.FORGET, self._forget)
        self._offer(ListThings, names.LIST_THINGS, self._list_things)
        self._offer(Teach, names.TEACH, self._teach)
        self._offer(SetWatch, names.SET_WATCH, self._set_watch)
        self.create_service(
            AskMemory, names.ASK_SERVICE, self._serve, qos_profile=BURSTS, callback_group=self.overlapping
        )
        self.create_service(
            Converse, names.CONVERSE, self._converse, qos_profile=BURSTS, callback_group=self.overlapping
        )
        self._offer_action(Ask, names.ASK_ACTION, self._execute)
        self._offer_action(Errand, names.ERRAND, self._run_errand)
        self._offer_action(DoRound, names.ROUND, self._do_round)

    def activate(self, on_deactivate: ExitStack) -> None:
        self._store = on_deactivate.enter_context(Store(self.settings.memory, create=True))
        self._recall = Dialogue(self._store, self.models, self.settings, takes_orders=True)
        self._watching.start(self._store, on_deactivate)
        on_deactivate.callback(self._cancel_all)
        self.in_background(self._recall.prepare, loading := Ticket())
        on_deactivate.callback(loading.cancelled.set)
        on_deactivate.callback(self.destroy_timer, self.every(PATH_PERIOD_S, self._show_path))
        upkeep = self.every(UPKEEP_PERIOD_S, lambda: self.in_background(self._keep_up))
        on_deactivate.callback(self.destroy_timer, upkeep)
        on_deactivate.callback(self._citations.save, self._store)

    @property
    def owes_replies(self) -> bool:
        return bool(self._tickets)

    def health(self) -> Iterator[Health]:
        yield Health("questions", OK, "Taking questions.", {"under_way": len(self._tickets)})
        yield self._watching.health()

    def cite(self, message: Message) -> Message:
        """Let clients fetch each `image_id` in a message. All that the node sends goes through here."""
        self._citations.add(_image_ids(message))
        return message

    async def _serve(self, request: AskMemory.Request, response: AskMemory.Response) -> AskMemory.Response:
        with self._ticket(object(), request.timeout_s) as ticket:
            response.result = self._message(await self._answer(request, ticket))
        return response

    async def _converse(self, request: Converse.Request, _: Converse.Response) -> Converse.Response:
        with self._ticket(object(), request.timeout_s) as ticket:
            answer = await self._answer(request, ticket)
            return self.cite(reply_message(answer, self._message(answer)))

    async def _execute(self, handle: ServerGoalHandle) -> Ask.Result:
        request = handle.request
        with self._goal_ticket(handle, request.timeout_s, drives=request.drive) as ticket:
            answer = await self._answer(
                request, ticket, lambda stage: handle.publish_feedback(Ask.Feedback(stage=stage))
            )
            result = Ask.Result(result=self._message(answer))
            if request.drive:
                await self._driver.drive(answer, ticket, result, handle.publish_feedback)
        is_answered = answer.status in (Status.ANSWERED, Status.NOT_SEEN)
        _end(handle, is_answered and result.drive_status in (Ask.Result.NOT_ASKED, Ask.Result.ARRIVED))
        return result

    async def _run_errand(self, handle: ServerGoalHandle) -> Errand.Result:
        time_s = handle.request.max_time_s or self.settings.driving.max_time_s
        with self._goal_ticket(handle, time_s, drives=True) as ticket:
            try:
                report = await self._errand(handle, ticket)
            except Halt as halt:
                report = Report(halt.outcome, str(halt))
            except InputError as error:
                report = Report(Outcome.REFUSED, str(error))
            except Exception as error:
                if not isinstance(error, FocusGraphError):
                    log.exception("An errand failed.")
                is_cancelled = ticket.cancelled.is_set()
                report = Report(Outcome.CANCELLED if is_cancelled else Outcome.FAILED, str(error))
        _end(handle, report.outcome is Outcome.FOUND)
        now = self.get_clock().now().to_msg()
        return self.cite(errands.result_message(report, now, self.settings.camera.map_frame))

    async def _errand(self, handle: ServerGoalHandle, ticket: Ticket) -> Report:
        order, answer = handle.request, None
        if not self.is_active:
            raise InputError("The query node is not active.")
        if not all(0 <= limit < math.inf for limit in (order.max_time_s, order.max_distance_m)):
            raise InputError("max_time_s and max_distance_m must be above 0, or 0 for the default.")
        if order.request or not order.thing_id:
            handle.publish_feedback(Errand.Feedback(stage="ask", message="Thinking where it may be."))
            deadline = min(ticket.deadline, time.monotonic() + self.settings.recall.timeout_s)
            answer = await self._answer(errands.question_of(order), replace(ticket, deadline=deadline))
        if order.image_id:
            await self.in_thread(self._require_cited, order.image_id)
        job = partial(errands.carry_out_goal, handle, answer, self._recall, ticket, self)
        return await self._driver.run(job, ticket)

    async def _do_round(self, handle: ServerGoalHandle) -> DoRound.Result:
        with self._goal_ticket(handle, math.inf, drives=True) as ticket:
            try:
                if not self.is_active:
                    raise InputError("The query node is not active.")
                rounds = Rounds(self._store, self.settings, self._recall)
                result = await do_round(handle, rounds, self._driver, ticket, self.cite)
            except Exception as error:
                if not isinstance(error, FocusGraphError | Halt):
                    log.exception("A round failed.")
                result = DoRound.Result(message=sendable(str(error) or repr(error)))
        _end(handle, not result.message)
        return result

    async def _answer(
        self, request: Any, ticket: Ticket, on_stage: Callable[[str], None] | None = None
    ) -> Answer:
        if not self.is_active:
            return Answer(Status.BUSY, message="The query node is not active.")
        if not 0 <= request.timeout_s < math.inf:
            return Answer(Status.INVALID_REQUEST, message="timeout_s must be seconds, or 0 for the default.")
        if says_stop(request.question):
            await self._driver.stop(but=ticket)
        here, now_ns = self._recorder.here(), self._recorder.now_ns()

        def ask() -> Answer:
            question = question_from(request)
            ends_ns = filter(None, (question.until_ns, question.asked_at_ns))
            asked_at_ns = question.asked_at_ns or now_ns
            question = replace(
                question, here=here, asked_at_ns=asked_at_ns, until_ns=min(ends_ns, default=None)
            )
            return self._recall.ask(question, ticket, on_stage)

        try:
            answer = await self.in_thread(ask)
        except InputError as error:
            return Answer(Status.INVALID_REQUEST, message=str(error))
        except Exception as error:  # a service that raises never replies
            log.exception("A question failed.")
            return Answer(Status.MODEL_ERROR, message=f"The question failed with {error!r}; see the log.")
        if answer.plan.get("intent") == "stop":
            await self._driver.stop(but=ticket)
        elif answer.status in (Status.ANSWERED, Status.NOT_SEEN):
            self.in_background(self._show, answer)
        return answer

    def _message(self, answer: Answer) -> msg.Answer:
        now = self.get_clock().now().to_msg()
        return self.cite(answer_message(answer, now, self.settings.camera.map_frame))

    @contextmanager
    def _ticket(self, key: object, timeout_s: float) -> Iterator[Ticket]:
        ticket = self._tickets[key] = Ticket.within(timeout_s or self.settings.recall.timeout_s)
        try:
            yield ticket
        finally:
            del self._tickets[key]

    @contextmanager
    def _goal_ticket(self, handle: ServerGoalHandle, timeout_s: float, drives: bool) -> Iterator[Ticket]:
        with self._ticket(bytes(handle.goal_id.uuid), timeout_s) as ticket:
            if handle.is_cancel_requested:
                ticket.cancelled.set()
            with self._driver.stoppable(ticket) if drives else nullcontext():
                yield ticket

    def _cancel(self, handle: ServerGoalHandle) -> CancelResponse:
        if ticket := self._tickets.get(bytes(handle.goal_id.uuid)):
            ticket.cancelled.set()
        return CancelResponse.ACCEPT

    def _cancel_all(self) -> None:
        for ticket in self._tickets.values():
            ticket.cancelled.set()

    def _show(self, answer: Answer) -> None:
        self._display.show_answer(self._store, answer)
        self._shown = {one.image_id for one in answer.evidence}

    def _keep_up(self) -> None:
        """Another process may have erased a picture that is still latched for viewers."""
        self._citations.save(self._store)
        shown = self._shown
        with suppress(MemoryFileError):  # questions and diagnostics report it
            if shown and len(reads.frames_by_id(self._store, sorted(shown))) < len(shown):
                self._show(Answer(Status.NOT_SEEN))

    def _show_path(self) -> None:
        if self._display.is_watched:
            self.in_background(self._display.show_markers, self._store)

    def _offer(self, kind: Any, name: str, work: Callable[[Any, Any], None]) -> None:
        async def serve(request: Any, response: Any) -> Any:
            try:
                if not self.is_active:
                    raise InputError("The query node is not active.")
                await self.in_thread(work, request, response)
                self.cite(response).success = True
            except Exception as error:  # a service that raises never replies
                if not isinstance(error, FocusGraphError):
                    log.exception("%s failed.", name)
                response.message = str(error)
            return response

        self.create_service(kind, name, serve, qos_profile=BURSTS, callback_group=self.overlapping)

    def _offer_action(self, kind: Any, name: str, execute: Callable[[ServerGoalHandle], Any]) -> None:
        queues = {f"{service}_service_qos_profile": BURSTS for service in ("goal", "result", "cancel")}
        ActionServer(
            self, kind, name, execute, cancel_callback=self._cancel, callback_group=self.overlapping, **queues
        )

    def _require_cited(self, image_id: int) -> None:
        if not (self.settings.access.allow_any_picture or self._citations.has(self._store, image_id)):
            raise InputError(
                f"There is no frame {image_id} that a reply or an alert has cited; use an image_id from one, "
                "or start the nodes with access.allow_any_picture."
            )

    def _get_picture(self, request: GetPicture.Request, response: GetPicture.Response) -> None:
        self._require_cited(request.image_id)
        with self._store.read():
            response.picture = compressed_message(reads.jpeg(self._store, request.image_id), "jpeg")
            (frame,) = reads.frames_by_id(self._store, [request.image_id])
        response.picture.header.stamp = time_message(frame.stamp_ns)

    def _name_place(self, request: NamePlace.Request, _: NamePlace.Response) -> None:
        places.name_place(self._store, request.name, self._recorder.here(), self._recorder.state.is_odometry)

    def _add_note(self, request: AddNote.Request, response: AddNote.Response) -> None:
        response.image_id = places.add_note(self._store, request.text)

    def _list_things(self, request: ListThings.Request, response: ListThings.Response) -> None:
        now = self.get_clock().now().to_msg()
        response.things = [
            thing_message(one, now) for one in things.things(self._store, request.name or None)
        ]

    def _teach(self, request: Teach.Request, response: Teach.Response) -> None:
        if request.text and not request.undo:  # or a lesson would make any picture the answer to a question
            self._require_cited(request.image_id)
        orders.edit_lessons(self._store, request.image_id, request.text, request.undo)
        response.lessons = [msg.Lesson(**asdict(one)) for one in lessons.lessons(self._store)]

    def _set_watch(self, request: SetWatch.Request, response: SetWatch.Response) -> None:
        orders.edit_watches(self._store, request.target, request.stop)
        response.targets = watches.targets(self._store)
        response.alerts = self._watching.messages(self._store, watches.alerts(self._store, KEPT_ALERTS))

    def _forget(self, request: Forget.Request, response: Forget.Response) -> None:
        if not self.settings.access.allow_forget:
            raise InputError(
                "Forgetting over the network is off; run `focusgraph forget` on the robot, "
                "or start the nodes with access.allow_forget."
            )
        try:
            response.frames = forgetting.erase(
                self._store,
                since_ns=time_ns(request.since) or None,
                until_ns=time_ns(request.until) or None,
                session_id=request.session_id or None,
            )
        finally:  # even an erasing that failed halfway may have taken the latched evidence
            self._display.clear(self._store)
        scrub(self._store)


def _end(handle: ServerGoalHandle, has_succeeded: bool) -> None:
    (handle.succeed if has_succeeded else handle.canceled if handle.is_cancel_requested else handle.abort)()


def _image_ids(value: Any) -> Iterator[int]:
    if isinstance(value, list):
        for item in value:
            yield from _image_ids(item)
    elif hasattr(value, "get_fields_and_field_types"):
        for name in value.get_fields_and_field_types():
            field = getattr(value, name)
            yield from [field] if name == "image_id" else _image_ids(field)
