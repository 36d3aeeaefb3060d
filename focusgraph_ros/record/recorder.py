"""From a stream of frames to sessions, clips and stored frames."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial

from sqlite_utils import Database

from focusgraph_ros.core import times
from focusgraph_ros.core.errors import InputError, MemoryFileError
from focusgraph_ros.core.frames import Frame, Origin
from focusgraph_ros.core.grid import Grid
from focusgraph_ros.core.jumps import SLIP_M, Jump
from focusgraph_ros.psfr.cues import appearance
from focusgraph_ros.psfr.tracker import Tracker, Tracking
from focusgraph_ros.record import spreading
from focusgraph_ros.record.cadence import Cadence, Gap
from focusgraph_ros.record.clock import ClockWatch
from focusgraph_ros.record.continuity import Continuity
from focusgraph_ros.record.correction import GraphFollower
from focusgraph_ros.record.downscaling import shrunk
from focusgraph_ros.record.mapping import Mapping, name_of
from focusgraph_ros.record.stillness import View
from focusgraph_ros.settings import Settings
from focusgraph_ros.sources.faces import FaceBlur
from focusgraph_ros.store import epochs, files, maps, space, timeline, writes
from focusgraph_ros.store.database import Store

STILL_S = 10.0  # a clip closes after so long without a change, so that it gets its caption


@dataclass
class _Camera:
    """Each camera has its own tracks, rate and clips."""

    tracker: Tracker
    cadence: Cadence
    stored_view: View | None = None  # None at a break in the stream
    had_event: bool = False  # since the last stored frame


class Recorder:
    """A memory's one recorder. It serves one thread at a time.

    Each frame is one transaction, which also notes how far the source has been read. A recording that was
    interrupted is given again from its start: the frames already dealt with only bring the recorder back
    to the state it was in.
    """

    def __init__(self, store: Store, settings: Settings, origin: Origin) -> None:
        self.frames_stored = 0
        self.frames_unchanged = 0
        self._store, self._settings, self._origin = store, settings.recording, origin
        self._psfr, self._cameras = settings.psfr, dict[str, _Camera]()
        self._faces = FaceBlur(self._settings.face_detector) if self._settings.blur_faces else None
        self._has_session_ended = False
        self._next_index = 0
        self._mapping, self._graphs = Mapping(store, origin.map_id), GraphFollower(store, settings)
        self._replayed_grid: Grid | None = None
        self._old_map_until_ns = times.EARLIEST_NS
        self._closure_m, self._closed_at_ids = 0.0, list[int]()
        self._clock, self._sessions_on_clock = ClockWatch(not origin.fingerprint), set[int]()
        with ExitStack() as held:
            held.callback(files.lock_for_recording(store.path).release)
            self.earlier = earlier = writes.progress(store, origin.fingerprint)
            self.session_id = earlier.session_id if earlier else None
            self._sessions_on_clock.update([earlier.session_id] if earlier else [])
            self._resume_index = earlier.next_index if earlier else 0
            self._counts = (earlier.frames_read, earlier.frames_rejected) if earlier else (0, 0)
            self._saved_counts = self._counts
            self._continuity = Continuity(settings.recall.max_speed_mps, self.session_id)
            # A crash leaves a clip open. On a full disk, closing it waits for the first frame stored.
            with suppress(MemoryFileError), self._transaction() as db:
                writes.close_clips(db, but_for_session=self.session_id)
            self._held = held.pop_all()

    def __enter__(self) -> Recorder:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        """After a failure or Ctrl-C the recording stays unfinished, to be resumed."""
        with self._held:
            if failure is None:
                self.close()

    @property
    def has_unsaved_jump(self) -> bool:
        return self._continuity.has_unsaved_jump

    @property
    def map_id(self) -> str | None:
        return self._origin.map_id

    def add(self, frame: Frame) -> Tracking:
        """Track a frame, and store it if it is due and shows something new.

        After a `MemoryFileError` the recorder may be used on; the next frame stored starts a new clip.
        """
        if (camera := self._cameras.get(frame.camera)) is None:
            camera = self._cameras[frame.camera] = _Camera(Tracker(self._psfr), Cadence(self._settings.fps))
        gap = camera.cadence.gap_before(frame.stamp_ns)
        self._clock.see(frame)
        others = (one.cadence for one in self._cameras.values() if one is not camera)
        if gap is Gap.JUMP and not any(cadence.leads_to(frame.stamp_ns) for cadence in others):
            self._follow_clock()
        elif gap is not Gap.USUAL:
            camera.stored_view = None
        if grid := frame.grid or (self._replayed_grid if self._is_news else None):
            self.note_grid(grid)
        if frame.stamp_ns <= self._old_map_until_ns:  # it waited, and its pose is not on the new map
            frame = replace(frame, pose=None, depth=None)
        for jump in frame.jumps:
            self.note_jump(jump)
        if found := self._continuity.jump_before(frame):
            self._keep_jump(found)
        self._next_index = frame.index + 1
        self.count(self._next_index, 0)
        tracking = camera.tracker.track(frame.picture)
        camera.had_event |= tracking.is_event
        if camera.cadence.take_turn(frame.stamp_ns):
            self._consider(camera, shrunk(frame), tracking)
        if frame.graph and self.session_id and frame.index >= self._resume_index:
            with suppress(InputError):  # a later graph will fit
                self._graphs.follow(self.session_id, frame.graph)
        return tracking

    def count(self, frames_read: int, frames_rejected: int) -> None:
        """The source's totals so far, to be saved with the next write."""
        self._counts = max(self._counts[0], frames_read), max(self._counts[1], frames_rejected)

    def note_grid(self, grid: Grid) -> None:
        self._replayed_grid = None if self._is_news else grid
        if self._is_news and (
            seen := self._mapping.recognise(grid, self._continuity.driven_m, self._closure_m)
        ):
            if self.map_id not in (None, seen.map_id) and not seen.goes_on:
                self._old_map_until_ns = grid.stamp_ns
            self._enter(seen.map_id, goes_on=seen.goes_on or not self.map_id)
            if not seen.goes_on:
                self._continuity.hold(partial(maps.claim, name=name_of(grid), map_id=seen.map_id))
            if seen.is_newest:
                self._continuity.hold(
                    partial(maps.save, map_id=seen.map_id, grid=grid), ("grid", seen.map_id)
                )
            self._save_changes()

    def note_jump(self, jump: Jump) -> None:
        """A jump that the source saw, which the frames on either side of it need not show again."""
        self._continuity.start_over(jump.frame)
        self._keep_jump(jump)

    def close_clip(self) -> None:
        """The stream has paused."""
        self._forget_views()
        if self.session_id is None:
            self._save_changes()
            return
        with self._transaction() as db:
            writes.close_clips(db)
            self._advance(db, self.session_id)
        self._saved_counts = self._counts

    def close(self) -> None:
        """The stream has ended. Another recorder may now have the memory."""
        with self._held:
            self.close_clip()
            if self.session_id is not None:
                with self._transaction() as db:
                    writes.finish_session(db, self.session_id)
                    epochs.close_all(db)

    @property
    def _is_news(self) -> bool:
        """False while a resumed recording goes over what it has dealt with."""
        return self._next_index >= self._resume_index

    def _enter(self, map_id: str, goes_on: bool) -> None:
        if map_id == (old_id := self.map_id):
            return
        if not goes_on:
            self._end_session()
        self._origin = replace(self._origin, map_id=map_id)
        if self._is_news:
            self._continuity.hold(partial(epochs.note_map, map_id=map_id, goes_on=goes_on, old_id=old_id))
            self._save_changes()

    def _follow_clock(self) -> None:
        """Time has jumped. If its clock was set, the frames so far get their true times."""
        if step_ns := self._clock.step_ns():
            self._origin = (
                replace(self._origin, clock="wall") if step_ns > times.YEAR_2001_NS else self._origin
            )
            if self._is_news:
                sessions = list(self._sessions_on_clock)
                self._continuity.hold(partial(timeline.restamp, session_ids=sessions, step_ns=step_ns))
        elif self._is_news:
            self._sessions_on_clock.clear()
        self._old_map_until_ns = times.EARLIEST_NS
        self._end_session()

    def _keep_jump(self, jump: Jump) -> None:
        """While SLAM maps, a jump closes a loop, and the poses move. Any other only puts them in doubt."""
        if not self._is_news:
            return
        if jump.distance_m > SLIP_M:
            is_mapping = self._mapping.is_under_way(self._continuity.driven_m)
            with suppress(MemoryFileError):
                if is_mapping and spreading.close_loop(self._store, jump, self._closed_at_ids):
                    self._closure_m = jump.distance_m
                    return
                spreading.widen(self._store, jump)
        self._continuity.note_jump(jump)
        self._save_changes()

    def _save_changes(self) -> None:
        if self._continuity.has_unsaved:
            with suppress(MemoryFileError), self._transaction():
                pass

    @contextmanager
    def _transaction(self) -> Iterator[Database]:
        """Each begins with the changes that are not saved yet."""
        with self._store.write() as db:
            self._continuity.write(db)
            yield db
        self._continuity.saved()

    def _forget_views(self) -> None:
        for camera in self._cameras.values():
            camera.stored_view = None

    def _end_session(self) -> None:
        self._forget_views()
        self._has_session_ended = self._is_news
        self._continuity.start_over()

    def _consider(self, camera: _Camera, frame: Frame, tracking: Tracking) -> None:
        view, stored = View.of(frame), camera.stored_view
        is_dealt_with = frame.index < self._resume_index
        is_repeat = stored and self._settings.skip_unchanged and view.repeats(stored)
        if stored and is_repeat and (is_dealt_with or self._extend(stored, frame)):
            return
        if not is_dealt_with:
            self._keep(camera, frame, tracking)
        camera.stored_view, camera.had_event = view, False

    def _extend(self, stored: View, frame: Frame) -> bool:
        with self._writing(frame) as (db, session_id):
            now_ns = times.synchronised_ns()
            if not writes.extend_view(db, session_id, frame.camera, stored.index, frame.stamp_ns, now_ns):
                return False
            if frame.stamp_ns - stored.stamp_ns >= STILL_S * 1e9:
                writes.close_clips(db, camera=frame.camera)
        self.frames_unchanged += 1
        return True

    def _keep(self, camera: _Camera, frame: Frame, tracking: Tracking) -> None:
        if self._faces:
            frame = replace(frame, picture=self._faces.blurred(frame.picture))
        look = appearance(frame.picture)
        cues = writes.Cues(
            is_event=camera.had_event,
            corners=tracking.corners,
            central_corners=tracking.central_corners,
            edge_density=look.edge_density,
            entropy=look.entropy,
            lost_patches=tracking.lost_patches,
            motion=tracking.motion,
        )
        follows_a_break = camera.stored_view is None
        with self._writing(frame) as (db, session_id):
            space.require_room(self._store)
            if follows_a_break:
                writes.close_clips(db, camera=frame.camera)
            pose, map_id, now_ns = frame.pose, self._origin.map_id, times.synchronised_ns()
            epoch_id = epochs.current(db, session_id, map_id, pose.frame, pose.is_odometry) if pose else None
            length = writes.add_frame(db, session_id, epoch_id, frame, cues, look.histogram, now_ns)
            if length >= self._settings.clip_frames:
                writes.close_clips(db, camera=frame.camera)
        self.frames_stored += 1

    @contextmanager
    def _writing(self, frame: Frame) -> Iterator[tuple[Database, int]]:
        """A frame's transaction, in a new session if the last has ended or was forgotten."""
        try:
            with self._transaction() as db:
                session_id = self.session_id
                if session_id is None or self._has_session_ended or not writes.has_session(db, session_id):
                    session_id = writes.start_session(db, self._origin, frame.stamp_ns)
                yield db, session_id
                self._advance(db, session_id)
        except MemoryFileError:
            self._forget_views()
            raise
        self.session_id, self._has_session_ended, self._saved_counts = session_id, False, self._counts
        self._sessions_on_clock.add(session_id)

    def _advance(self, db: Database, session_id: int) -> None:
        read, rejected = (now - saved for now, saved in zip(self._counts, self._saved_counts, strict=True))
        writes.advance_session(db, session_id, self._origin.map_id, self._next_index, read, rejected)
