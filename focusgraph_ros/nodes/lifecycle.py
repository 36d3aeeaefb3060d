"""What the three nodes share: a lifecycle, parameters, diagnostics, and work off the executor's thread."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar, get_args, get_origin

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from pydantic.fields import FieldInfo
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.task import Future
from rclpy.timer import Timer

from focusgraph_ros.core.errors import FocusGraphError
from focusgraph_ros.core.paths import expanded
from focusgraph_ros.nodes import names
from focusgraph_ros.settings import Settings, fields, flatten

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
MAX_THREADS = 64  # far more than the questions that may wait, so that BUSY is said at once

T = TypeVar("T")


@dataclass(frozen=True)
class Health:
    """One entry of /diagnostics."""

    name: str
    level: bytes
    message: str
    values: dict[str, Any] = field(default_factory=dict)


class ManagedNode(LifecycleNode):
    """A node whose callbacks all run on one thread, and so need no locks."""

    changeable: tuple[str, ...] = ()  # the parameters that may be set while it runs

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True, **options)
        self.settings = _declare_settings(self, self.changeable)
        self.is_active = False
        self.overlapping = ReentrantCallbackGroup()  # for callbacks that await
        self._failure: Exception | None = None
        self._on_deactivate = ExitStack()
        self._threads = ThreadPoolExecutor(MAX_THREADS, thread_name_prefix=name)
        self._diagnostics = self.create_publisher(DiagnosticArray, names.DIAGNOSTICS, 10)

    def activate(self, on_deactivate: ExitStack) -> None:
        """Start the node's work, and put on the stack what ends it."""
        raise NotImplementedError

    def health(self) -> Iterator[Health]:
        raise NotImplementedError

    @property
    def owes_replies(self) -> bool:
        return False

    def start(self) -> None:
        """Go to the active state, as a lifecycle manager would. Raises what stood in the way."""
        self.trigger_configure()
        self.trigger_activate()
        if self._failure:
            raise self._failure

    def stop(self) -> None:
        self.is_active = False
        self._on_deactivate.close()

    def on_activate(self, state: Any) -> TransitionCallbackReturn:
        self._failure = None
        try:
            self.activate(self._on_deactivate)
        except Exception as error:  # rclpy would swallow it
            self._failure = error
            if not self.settings.lifecycle.autostart:
                self.get_logger().error(str(error) if isinstance(error, FocusGraphError) else repr(error))
            self.stop()
            return TransitionCallbackReturn.FAILURE
        self._on_deactivate.callback(self.destroy_timer, self.every(1.0, self._publish_health))
        self.is_active = True
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: Any) -> TransitionCallbackReturn:
        self.stop()
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_deactivate

    def every(self, period_s: float, callback: Callable[[], Any]) -> Timer:
        """A timer that also runs while simulated time stands still."""
        return self.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    async def in_thread(self, work: Callable[..., T], *arguments: Any) -> T:
        """Run blocking work while the executor goes on with other callbacks."""
        done, executor = Future(), self.executor

        def wake(_: Any) -> None:
            done.set_result(None)
            executor.wake()

        job = self._threads.submit(work, *arguments)
        job.add_done_callback(wake)
        await done
        return job.result()

    def in_background(self, work: Callable[..., None], *arguments: Any) -> None:
        """Run blocking work that nobody waits for, and log its failure."""

        def run() -> None:
            try:
                work(*arguments)
            except Exception as error:
                self.get_logger().warning(f"{work.__name__} failed: {error}")

        self._threads.submit(run)

    def _publish_health(self) -> None:
        report = DiagnosticArray()
        report.header.stamp = self.get_clock().now().to_msg()
        report.status = [
            DiagnosticStatus(
                level=health.level,
                name=f"{self.get_fully_qualified_name().lstrip('/')}: {health.name}",
                message=health.message,
                hardware_id=self.settings.memory,
                values=[KeyValue(key=key, value=str(value)) for key, value in health.values.items()],
            )
            for health in self.health()
        ]
        self._diagnostics.publish(report)


def _declare_settings(node: Node, changeable: tuple[str, ...]) -> Settings:
    """Check the values that the node was started with, and declare every setting with its description.

    The node must have declared its overrides automatically. Going through the settings, rather than ROS's
    own checks, lets `2` stand for `2.0` and makes a misspelt name an error.
    """
    given = {
        name: parameter.value
        for name, parameter in node.get_parameters_by_prefix("").items()
        if name.partition(".")[0] in Settings.model_fields  # a shared file may hold other nodes' too
    }
    settings = Settings().changed(given)
    # Commands read this parameter, and they run in other folders.
    settings = settings.changed({"memory": str(expanded(settings.memory).absolute())})
    values = flatten(settings.model_dump())
    for name, setting in fields():
        if name in given:
            node.undeclare_parameter(name)
        descriptor = _descriptor(setting, read_only=name not in changeable)
        node.declare_parameter(name, values[name], descriptor, ignore_override=True)
    return settings


def _descriptor(setting: FieldInfo, read_only: bool) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(description=setting.description or "", read_only=read_only)
    if get_origin(setting.annotation) is Literal:
        descriptor.additional_constraints = f"One of: {', '.join(get_args(setting.annotation))}"
    low, high = _bound(setting, "ge", "gt"), _bound(setting, "le", "lt")
    if low is None and high is None:
        return descriptor
    if setting.annotation is int:
        low, high = -sys.maxsize if low is None else low, sys.maxsize if high is None else high
        descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
    else:
        largest = sys.float_info.max
        low, high = -largest if low is None else low, largest if high is None else high
        descriptor.floating_point_range = [FloatingPointRange(from_value=float(low), to_value=float(high))]
    return descriptor


def _bound(setting: FieldInfo, *kinds: str) -> Any:
    bounds = (getattr(limit, kind) for limit in setting.metadata for kind in kinds if hasattr(limit, kind))
    return next(bounds, None)
