"""Running nodes until Ctrl-C. It imports ROS late, so that an early Ctrl-C is clean too."""

from __future__ import annotations

import importlib
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from focusgraph_ros.core.errors import FocusGraphError, InputError

if TYPE_CHECKING:
    from rclpy.executors import Executor

    from focusgraph_ros.nodes.lifecycle import ManagedNode

USER_ERROR = 2  # the exit status after which a restart would not help
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
CANCELLING_S = 2.5  # for questions and a drive to end
LAST_REPLIES_S = 0.3


def main_of(
    modules: Sequence[str], make_nodes: Callable[[], Sequence[ManagedNode]], exit_within_s: float = 0.0
) -> NoReturn:
    """`modules` are those that `make_nodes` imports. With `exit_within_s`, a slow stop is cut short."""
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: os._exit(0))  # imports are slow, and nothing is open yet
    status = 0
    try:
        _import(modules)
        stopping = stop_on_signals()
        if exit_within_s:
            threading.Thread(target=_exit_after, args=(stopping, exit_within_s), daemon=True).start()
        start_ros(sys.argv)
        nodes = make_nodes()
        logging.getLogger().addHandler(RosLog(nodes[0].get_logger()))
        logging.getLogger("focusgraph_ros").setLevel(logging.INFO)
        run(nodes, stopping)
    except FocusGraphError as error:
        print(f"focusgraph: {error}", file=sys.stderr)
        status = USER_ERROR
    except Exception:
        sys.excepthook(*sys.exc_info())
        status = 1
    stop_ros()
    sys.stderr.flush()
    os._exit(status)  # all is committed, and a model that is loading or hung must not hold up the exit


def _import(modules: Sequence[str]) -> None:
    try:
        for module in modules:
            importlib.import_module(module)
    except Exception as error:  # a library built for another NumPy raises ValueError
        sys.excepthook(*sys.exc_info())
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise InputError(
            f"{sys.executable} can't import {module} ({cause}); mend the library in the traceback above."
        ) from None


def _exit_after(stopping: threading.Event, delay_s: float) -> None:
    stopping.wait()
    time.sleep(delay_s)
    os._exit(0)


def stop_on_signals() -> threading.Event:
    stopping = threading.Event()
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: stopping.set())
    return stopping


def start_ros(arguments: Sequence[str] = (), context: Any = None) -> None:
    """Start ROS without its signal handlers, which would end it before the last clip is closed."""
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    try:
        rclpy.init(args=list(arguments), context=context, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        cause = " ".join(str(error).split())
        raise InputError(f"ROS can't start ({cause}); check --ros-args and the ROS_* variables.") from None


def stop_ros() -> None:
    if (rclpy := sys.modules.get("rclpy")) and rclpy.ok():
        rclpy.shutdown()


def run(nodes: Sequence[ManagedNode], stopping: threading.Event) -> None:
    """Start the nodes, unless a lifecycle manager is to, and spin them until told to stop."""
    from rclpy.executors import SingleThreadedExecutor

    executor = SingleThreadedExecutor(context=nodes[0].context)
    try:
        for node in nodes:
            executor.add_node(node)
            if node.settings.lifecycle.autostart:
                node.start()
        _spin(executor, stopping.is_set)
    finally:
        for node in nodes:
            node.stop()
        end = time.monotonic() + CANCELLING_S
        _spin(executor, lambda: time.monotonic() > end or not any(node.owes_replies for node in nodes))
        end = time.monotonic() + LAST_REPLIES_S
        _spin(executor, lambda: time.monotonic() > end)
        for node in nodes:
            node.destroy_node()


def _spin(executor: Executor, is_over: Callable[[], bool]) -> None:
    from rclpy.impl.implementation_singleton import rclpy_implementation

    while not is_over():
        try:
            executor.spin_once(timeout_sec=0.1)
        except rclpy_implementation.RCLError as error:  # a client that left, or asked for a wrong transition
            logging.getLogger(__name__).warning("A request went unanswered: %s", error)


class RosLog(logging.Handler):
    """Sends Python's log to a node's, and so to /rosout."""

    def __init__(self, logger: Any) -> None:
        super().__init__()
        self._logger = logger

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.ERROR:
            self._logger.error(self.format(record))
        elif record.levelno >= logging.WARNING:
            self._logger.warning(self.format(record))
        else:
            self._logger.info(self.format(record))
