"""Time-augmented captions: what the prompted and the trained selectors know of a clip."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime, timezone

from pydantic import BaseModel

from focusgraph_ros.core.records import Clip
from focusgraph_ros.core.times import DAY_NS, SECOND_NS
from focusgraph_ros.index.captioner import caption_text
from focusgraph_ros.search.scope import ALL, Scope
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.graphs import graphs

DAY_S = DAY_NS // SECOND_NS
LONGEST_CAPTION = 800  # characters, so that the encoder's 256 tokens reach the time range


class Caption(BaseModel, frozen=True):
    text: str
    start: str = ""  # HH:MM:SS, after the date in a history of several days
    end: str = ""

    def augmented(self, time_ranges: bool) -> str:
        text = self.text[:LONGEST_CAPTION]
        return f"{text} Time: {self.start} to {self.end}." if time_ranges and self.start else text


def captioned_clips(store: Store, scope: Scope = ALL) -> list[Clip]:
    return [clip for clip in reads.clips(store, scope.since_ns, scope.until_ns) if clip.state == "captioned"]


def captions_of(store: Store, clips: Sequence[Clip], dated: bool) -> dict[int, Caption]:
    """By clip id, in the order given. Clips that have been forgotten meanwhile are left out."""
    offsets_s = {session.id: session.utc_offset_s for session in reads.sessions(store)}
    described = graphs(store, [clip.id for clip in clips])
    start = _date_and_time if dated else time_of_day
    return {
        clip.id: Caption(
            text=caption_text(described[clip.id]),
            start=start(clip.start_ns // SECOND_NS + offsets_s[clip.session_id]),
            end=time_of_day(clip.end_ns // SECOND_NS + offsets_s[clip.session_id]),
        )
        for clip in clips
        if clip.id in described
    }


def spans_days(store: Store) -> bool:
    offsets_s = {session.id: session.utc_offset_s for session in reads.sessions(store)}
    days = {(clip.start_ns // SECOND_NS + offsets_s[clip.session_id]) // DAY_S for clip in reads.clips(store)}
    return len(days) > 1


def _date_and_time(seconds: int) -> str:
    return f"{datetime.fromtimestamp(seconds, timezone.utc):%A %Y-%m-%d} {time_of_day(seconds)}"


def time_of_day(seconds: int) -> str:
    minutes, second = divmod(seconds, 60)
    return f"{minutes // 60 % 24:02}:{minutes % 60:02}:{second:02}"
