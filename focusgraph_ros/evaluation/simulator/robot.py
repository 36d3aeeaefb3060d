"""The simulation as a `Robot` that records into a memory, for errands and rounds with no ROS."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from focusgraph_ros.core.answers import Goal, Here, Pose
from focusgraph_ros.core.frames import Origin
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.times import DAY_NS
from focusgraph_ros.errands.robot import NO_PICTURE, Halt, Outcome
from focusgraph_ros.evaluation.simulator.driving import Simulation
from focusgraph_ros.recall.drivability import against_going_on
from focusgraph_ros.record.recorder import Recorder
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store


class SimulatedRobot:
    """Its time passes only while it drives and looks, so the world waits for the models."""

    def __init__(
        self, simulation: Simulation, store: Store, recorder: Recorder, start_ns: int, fps: float
    ) -> None:
        self.simulation, self.now_ns = simulation, start_ns
        self._store, self._recorder, self._period_s = store, recorder, 1 / fps
        self._tick()

    @property
    def driven_m(self) -> float:
        return self.simulation.driven_m

    def here(self) -> Here:
        recorder = self._recorder
        return Here(recorder.session_id, recorder.map_id, self.simulation.pose, recorder.has_unsaved_jump)

    def go(self, goal: Goal, should_stop: Callable[[float], bool] = lambda _: False) -> bool:
        def is_over(remaining_m: float) -> bool:
            if reason := against_going_on(self._store, (goal,), self.here()):
                raise Halt(Outcome.REFUSED, reason)
            return should_stop(remaining_m)

        pose = goal.approach or goal.pose
        assert pose
        return self.drive(pose, is_over)

    def look(self) -> list[StoredFrame]:
        since_ns = self.now_ns
        self._tick()
        if not (frames := reads.frames_since(self._store, self._recorder.session_id, since_ns)):
            raise Halt(Outcome.FAILED, NO_PICTURE)
        return frames

    def drive(self, pose: Pose, should_stop: Callable[[float], bool] = lambda _: False) -> bool:
        """As an operator would, with no reason to refuse."""
        simulation = self.simulation
        simulation.head_for(pose)
        try:
            while simulation.goal and not should_stop(simulation.remaining_m):
                self._tick()
            return not simulation.goal
        finally:
            simulation.stop()

    def tour(self) -> None:
        for pose in self.simulation.home.tour:
            self.drive(pose)

    def _tick(self) -> None:
        self.now_ns += round(self._period_s * 1e9)
        self.simulation.step(self._period_s)
        if self.simulation.has_camera:
            self._recorder.add(self.simulation.frame(self.now_ns))


@contextmanager
def recording(simulation: Simulation, store: Store, settings: Settings) -> Iterator[SimulatedRobot]:
    """A new session, a day after the memory's last. Nothing is embedded."""
    home, newest = simulation.home, reads.newest_frame(store)
    with Recorder(
        store, settings, Origin(f"home {home.seed}", "wall", map_id=f"home {home.seed}")
    ) as recorder:
        start_ns = newest.until_ns + DAY_NS if newest else home.start_ns
        yield SimulatedRobot(simulation, store, recorder, start_ns, settings.recording.fps)
