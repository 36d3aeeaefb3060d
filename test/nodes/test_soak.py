"""The live processes at 30 Hz, under questions, retention, backups, `forget` and kills."""

import itertools
import os
import random
import sys
import time
from collections import Counter
from pathlib import Path

import psutil
import pytest
from fakes import paint
from focusgraph_ros.msg import Answer
from focusgraph_ros.srv import AskMemory, Forget
from recordings import scene
from robots import command, link, picture_message, until
from sensor_msgs.msg import Image
from tf2_msgs.msg import TFMessage

from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.conversions import time_message
from focusgraph_ros.record.live import RETENTION_PERIOD_S
from focusgraph_ros.store import copies
from focusgraph_ros.store.database import Store

pytestmark = [pytest.mark.ros, pytest.mark.soak]
ROUNDS = int(os.environ.get("FOCUSGRAPH_SOAK_ROUNDS", 8))  # kills come in the first half
MUST_KEEP_UP = (
    "FOCUSGRAPH_SOAK_ROUNDS" in os.environ
)  # that takes a free core, which only `make soak` asks for
RATE_HZ, ROUND_FRAMES, LIMIT_GB = 30, 90, 0.001
SERVICES = ((AskMemory, names.ASK_SERVICE), (Forget, names.FORGET))
PROGRAMS = {
    "psfr": ["-m", "focusgraph_ros.nodes.psfr_process"],
    "models": [Path(__file__).parents[1] / "fake_model_process.py"],
}


class Soak:
    def __init__(self, robot):
        self.robot, self.processes, self.counts = robot, {}, Counter()
        self.committed, self.forgotten = {}, []  # each frame's clip and stamp; spans
        self.tallies = {}  # frames received, dropped and lost on the way, for each start of the psfr process
        self.images = robot.node.create_publisher(Image, "image", 1000)
        self.tf = robot.node.create_publisher(TFMessage, names.TF, 1000)

    def start(self, name):
        robot, heard = self.robot, len(self.robot.states)
        settings = [f"memory:={robot.memory}", "recording.fps:=10", f"retention.max_size_gb:={LIMIT_GB}"]
        settings.append("access.allow_forget:=true")
        words = ["--ros-args", "-r", f"__ns:={robot.namespace}", *(w for s in settings for w in ("-p", s))]
        self.processes[name] = robot.enter_context(
            command(*PROGRAMS[name], *words, program=sys.executable, stdout=None)
        )
        if name == "psfr":
            until(lambda: len(robot.states) > heard + 5)
        else:
            until(self.replies)

    def replies(self):
        """DDS lists a killed server for a while, and a request that reaches only that one is lost."""
        requests = [self.robot.request(kind, name) for kind, name in SERVICES]
        time.sleep(1)
        return all(r.done() for r in requests) and requests[0].result().result.status != Answer.BUSY

    def film(self, stopping):
        began, began_ns = time.monotonic(), time.time_ns()
        for index in itertools.count():
            if stopping.wait(began + index / RATE_HZ - time.monotonic()):
                return
            stamp_ns = began_ns + index * 10**9 // RATE_HZ
            self.tf.publish(link("map", "base_link", stamp_ns, index / 100))
            picture = paint("red", 120, 160) if index % 150 < 30 else scene(index // 3)
            self.images.publish(picture_message(picture, stamp_ns))

    def round(self, chance):
        robot = self.robot
        wanted = robot.states[-1].frames_received + ROUND_FRAMES
        asked = [robot.request(AskMemory, names.ASK_SERVICE, question="Where is the red box?") for _ in "abc"]
        since_ns = time.time_ns() - chance.randrange(2 * 10**9, 6 * 10**9)
        self.forgotten.append(span := (since_ns, since_ns + 10**9 // 2))
        forgetting = robot.request(
            Forget, names.FORGET, since=time_message(span[0]), until=time_message(span[1])
        )
        with Store(robot.memory) as store:
            copies.backup(store, backup := robot.memory.with_name("backup.db"))
        until(lambda: all(reply.done() for reply in (*asked, forgetting)))
        assert forgetting.result().success, forgetting.result().message
        for answer in (reply.result().result for reply in asked):
            assert answer.status in (Answer.ANSWERED, Answer.NOT_SEEN, Answer.EMPTY_MEMORY), answer.message
            self.counts["answered"] += answer.status == Answer.ANSWERED
        assert is_sound(backup)
        backup.unlink()
        until(lambda: robot.states[-1].frames_received >= wanted)
        state = robot.states[-1]
        self.tallies[self.processes["psfr"].pid] = (
            state.frames_received,
            state.frames_dropped,
            state.frames_lost,
        )
        self.check_frames()

    def check_frames(self):
        """A frame that was once there may go only by `forget`, or by retention, which takes the oldest."""
        with Store(self.robot.memory) as store, store.read():
            held = {
                id_: rest for id_, *rest in store.rows("SELECT id, clip_id, stamp_ns, until_ns FROM frames")
            }
            [(last_thinned, first)] = store.rows("SELECT coalesce(max(id * thinned), 0), min(id) FROM clips")
        for id_ in self.committed.keys() - held.keys():
            clip_id, stamp_ns, until_ns = self.committed[id_]
            if not any(stamp_ns <= end and until_ns + 10**9 >= start for start, end in self.forgotten):
                assert clip_id <= last_thinned or clip_id < first, f"Frame {id_} is lost."
        self.counts["retention passes seen"] += bool(last_thinned)
        self.committed = held

    def resident_mb(self):
        return sum(psutil.Process(one.pid).memory_info().rss for one in self.processes.values()) / 1e6


def is_sound(path):
    with Store(path) as store:
        return store.rows("PRAGMA integrity_check") == [("ok",)] and not store.rows(
            "PRAGMA foreign_key_check"
        )


def test_nothing_committed_is_lost_no_frame_is_dropped_and_memory_use_is_flat(robot):
    soak, chance, resident_mb, lost_so_far = Soak(robot), random.Random(0), [], []
    for name in PROGRAMS:
        soak.start(name)
    robot._in_thread(soak.film)
    for number in range(ROUNDS):
        soak.round(chance)
        if number >= ROUNDS // 2:
            resident_mb.append(soak.resident_mb())
            lost_so_far.append(robot.states[-1].frames_lost)
        elif number < 2 or chance.random() < 0.5:
            name = list(PROGRAMS)[number] if number < 2 else chance.choice(list(PROGRAMS))
            time.sleep(chance.random())
            soak.check_frames()
            soak.processes[name].kill()
            soak.processes[name].wait()
            soak.start(name)
            soak.counts["kills"] += 1
    deadline = time.monotonic() + 3 * RETENTION_PERIOD_S  # a fast machine is done before a pass is due
    while not soak.counts["retention passes seen"] and time.monotonic() < deadline:
        soak.round(chance)
    received, dropped, lost = map(sum, zip(*soak.tallies.values(), strict=True))
    print(dict(soak.counts), f"{received=} {dropped=} {lost=} MB:", [round(size) for size in resident_mb])
    assert is_sound(robot.memory) and soak.counts["answered"] and soak.counts["retention passes seen"]
    assert resident_mb[-1] < 1.1 * resident_mb[1]
    if MUST_KEEP_UP:
        assert dropped == 0
        assert lost_so_far[-1] == lost_so_far[0]  # the middleware loses some while processes are killed
