"""A robot for the tests: the real nodes in this process, and one more node for its camera and clients."""

import gc
import itertools
import os
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from fakes import FakeModels, paint
from focusgraph_ros.action import Ask
from focusgraph_ros.msg import RecorderState
from focusgraph_ros.srv import AskMemory
from geometry_msgs.msg import TransformStamped
from rclpy.action import ActionClient
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from focusgraph_ros.nodes import names, process
from focusgraph_ros.nodes.caption import CaptionNode
from focusgraph_ros.nodes.conversions import image_message, time_message
from focusgraph_ros.nodes.psfr import PsfrNode
from focusgraph_ros.nodes.query.node import QueryNode
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.summary import summarise

PATIENCE_S = 90  # only ever waited out by a test that fails
FOCUSGRAPH = Path(sys.executable).with_name("focusgraph")
TOUR = [colour for stop in ("red", "green", "blue") for colour in ("grey",) * 12 + (stop,) * 4]
_numbers = itertools.count()


def until(condition, patience_s=PATIENCE_S):
    """The condition's value, once it is true."""
    end = time.monotonic() + patience_s
    while not (value := condition()):
        assert time.monotonic() < end, "waited in vain"
        time.sleep(0.01)
    return value


def outcome(future):
    until(future.done)
    return future.result()


def link(parent, child, stamp_ns, x=0.0):
    transform = TransformStamped(
        header=Header(stamp=time_message(stamp_ns), frame_id=parent), child_frame_id=child
    )
    transform.transform.translation.x = float(x)
    return TFMessage(transforms=[transform])


def picture_message(picture, stamp_ns):
    return image_message(picture, "bgr8", Header(stamp=time_message(stamp_ns), frame_id="camera"))


class Robot(ExitStack):
    """Each has a namespace of its own. `node` stands for the rest of the robot, and for its clients."""

    def __init__(self, memory):
        super().__init__()
        gc.collect()  # frees earlier tests' DDS participants: on localhost, only 32 can find each other
        self.memory, self.namespace = memory, f"/robot_{os.getpid()}_{next(_numbers)}"
        self.context = self._new_context()
        self.node = rclpy.create_node("robot", namespace=self.namespace, context=self.context)
        self.callback(self.node.destroy_node)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self._in_thread(self._spin)
        self.states = self.listen(RecorderState, names.STATE)
        self._diagnostics = self.listen(DiagnosticArray, names.DIAGNOSTICS)
        self._clients, self._images, self._tf = {}, None, None
        self.clock_ns = time.time_ns() - 3600 * 10**9

    def start(self, changes=None, *, answers=True, make_models=FakeModels):
        """Run the psfr node and, if it `answers`, the other two. `changes` are parameters."""
        values = {"memory": str(self.memory), "recording.clip_frames": 8} | (changes or {})
        overrides = [Parameter(name, value=value) for name, value in values.items()]
        options = {
            "context": self._new_context(),
            "namespace": self.namespace,
            "parameter_overrides": overrides,
        }
        self.nodes = [PsfrNode(**options)]
        groups = [self.nodes[:]]
        if answers:
            query = QueryNode(make_models, **options)
            self.models = query.models
            self.callback(self.models.close)
            groups.append([query, CaptionNode(self.models, **options)])
            self.nodes += groups[1]
        self._stoppers = [self._in_thread(process.run, group) for group in groups]
        if values.get("lifecycle.autostart", True):
            until(lambda: all(node.is_active for node in self.nodes) and self.states)
        return self

    def stop(self):
        for stop in self._stoppers:
            stop()

    def run(self, *arguments, **options):
        """Start a `focusgraph` command in this namespace."""
        return self.enter_context(
            command(*arguments, "--ros-args", "-r", f"__ns:={self.namespace}", **options)
        )

    def do(self, work):
        """On the executor's thread, where rclpy's clients have no races."""
        return outcome(self.executor.create_task(work))

    def listen(self, kind, topic, qos=1000):
        heard = []
        self.do(
            lambda: self.node.create_subscription(kind, topic, lambda message: heard.append(message), qos)
        )
        return heard

    def request(self, kind, name, /, **fields):
        if name not in self._clients:
            self._clients[name] = self.do(lambda: self.node.create_client(kind, name))
        until(self._clients[name].service_is_ready)
        return self.do(lambda: self._clients[name].call_async(kind.Request(**fields)))

    def call(self, kind, service, /, **fields):
        return outcome(self.request(kind, service, **fields))

    def ask(self, question, **fields):
        return self.call(AskMemory, names.ASK_SERVICE, question=question, **fields).result

    def send(self, question, **fields):
        """The action's handle, and the list that its feedback goes to."""
        if Ask not in self._clients:
            self._clients[Ask] = self.do(lambda: ActionClient(self.node, Ask, names.ASK_ACTION))
        until(self._clients[Ask].server_is_ready)
        goal, feedback = Ask.Goal(question=question, **fields), []
        sent = self.do(
            lambda: self._clients[Ask].send_goal_async(goal, lambda m: feedback.append(m.feedback))
        )
        return outcome(sent), feedback

    def result(self, handle):
        return outcome(self.do(handle.get_result_async))

    def show(self, colours=TOUR, frame="map"):
        """Picture i of this call is taken from x = i metres, half a second after the one before."""
        if not self._images:
            self._images = self.node.create_publisher(Image, "image", 100)
            self._tf = self.node.create_publisher(TFMessage, names.TF, 100)
        until(
            lambda: (
                self.states and self._images.get_subscription_count() and self._tf.get_subscription_count()
            )
        )
        shown = self.states[-1].frames_received
        for x, colour in enumerate(colours):
            self.clock_ns += 5 * 10**8
            shown += 1
            if frame:
                self._tf.publish(link(frame, "base_link", self.clock_ns, x))
            self._images.publish(picture_message(paint(colour), self.clock_ns))
            if x % 16 == 15 or x == len(colours) - 1:  # within the subscriber's queue
                until(
                    lambda shown=shown: (
                        self.states[-1].frames_received >= shown and not self.states[-1].frames_waiting
                    )
                )
        heard = len(self.states)
        until(lambda: len(self.states) > heard)
        return self

    def summary(self):
        with Store(self.memory) as store:
            return summarise(store)

    def health(self, name):
        """The newest entry of that name in /diagnostics, or None."""
        entries = [one for report in list(self._diagnostics) for one in report.status]
        wanted = [one for one in entries if one.name == f"{self.namespace[1:]}/{name}"]
        return wanted[-1] if wanted else None

    def _new_context(self):
        context = Context()
        process.start_ros(context=context)
        self.callback(context.try_shutdown)
        return context

    def _spin(self, stopping):
        while not stopping.is_set():
            self.executor.spin_once(0.05)

    def _in_thread(self, work, *arguments):
        stopping = threading.Event()
        thread = threading.Thread(target=work, args=(*arguments, stopping), daemon=True)
        thread.start()

        def stop():
            stopping.set()
            thread.join()

        return self.callback(stop)


@contextmanager
def command(*arguments, program=FOCUSGRAPH, stdout=subprocess.PIPE):
    words = [program, *map(str, arguments)]
    with subprocess.Popen(words, stdout=stdout, stderr=subprocess.STDOUT, text=True) as child:
        try:
            yield child
        finally:
            with suppress(psutil.NoSuchProcess):
                for process_ in [*psutil.Process(child.pid).children(recursive=True), child]:
                    process_.kill()


def child_of(parent, name):
    children = psutil.Process(parent.pid).children()
    return next(
        (one for one in children if one.status() != "zombie" and name in " ".join(one.cmdline())), None
    )


def replace_library(name, source, folder, monkeypatch):
    """Processes that start from now on run `source` when they import the library."""
    (folder / f"{name}.py").write_text(source)
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
