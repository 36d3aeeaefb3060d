"""`focusgraph up`: what the launch file does, where there is no `ros2`."""

from __future__ import annotations

import ctypes
import json
import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from focusgraph_ros.nodes.environment import require_ros, stay_on_localhost
from focusgraph_ros.nodes.process import USER_ERROR
from focusgraph_ros.settings import Settings, flatten

PROCESSES = ("psfr_process", "model_process")
RESPAWN_DELAY_S = 1.0
STOP_WITHIN_S = 15.0
PR_SET_PDEATHSIG = 1

log = logging.getLogger(__name__)


def ros_arguments(settings: Settings) -> list[str]:
    """The settings that differ from their defaults, as a node's command line."""
    defaults = flatten(Settings().model_dump())
    changed = {name: v for name, v in flatten(settings.model_dump()).items() if v != defaults[name]}
    pairs = [("-p", f"{name}:={json.dumps(value, ensure_ascii=False)}") for name, value in changed.items()]
    return ["--ros-args", *(word for pair in pairs for word in pair)]


def supervise(arguments: Sequence[str], stopping: threading.Event) -> int:
    """Run both processes, restarting one that dies, until `stopping` is set. Gives the exit status."""
    children = {name: _spawn(name, arguments) for name in PROCESSES}
    try:
        while not stopping.wait(0.1):
            for name, child in children.items():
                if child.poll() == USER_ERROR:
                    return USER_ERROR
                if child.returncode is not None and not stopping.wait(RESPAWN_DELAY_S):
                    log.warning("%s ended with status %d; starting it again.", name, child.returncode)
                    children[name] = _spawn(name, arguments)
        return 0
    finally:
        for child in children.values():
            child.terminate()
        for child in children.values():
            try:
                child.wait(STOP_WITHIN_S)
            except subprocess.TimeoutExpired:
                child.kill()


@contextmanager
def running_apart(settings: Settings) -> Iterator[tuple[str, threading.Event]]:
    """The nodes, on localhost and in a namespace of their own. The event is set if they give up."""
    require_ros()
    stay_on_localhost()
    namespace, stopping = f"/focusgraph_{os.getpid()}", threading.Event()
    with ThreadPoolExecutor() as threads:
        nodes = threads.submit(supervise, [*ros_arguments(settings), "-r", f"__ns:={namespace}"], stopping)
        nodes.add_done_callback(lambda _: stopping.set())
        try:
            yield namespace, stopping
        finally:
            stopping.set()


def _spawn(name: str, arguments: Sequence[str]) -> subprocess.Popen[bytes]:
    """The child gets no Ctrl-C from the terminal, and is ended if its parent is killed."""
    prctl = ctypes.CDLL(None).prctl
    return subprocess.Popen(
        [sys.executable, "-m", f"focusgraph_ros.nodes.{name}", *arguments],
        env=os.environ | {"PYTHONSAFEPATH": "1"},  # a file in the working directory must not hide a library
        start_new_session=True,
        preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, signal.SIGTERM),
    )
