"""What the page shows of a memory, as plain data, and a part at a time. source.js reads it."""

from __future__ import annotations

import io
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from typing import Any, TypeVar

from PIL import Image

from focusgraph_ros.core.answers import Span
from focusgraph_ros.core.boxes import Box
from focusgraph_ros.core.errors import DamagedFrameError
from focusgraph_ros.core.things import SEEN, Thing
from focusgraph_ros.psfr.programs import keyframes_of
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import browsing, lessons, places, reads, rounds, things, watches, words
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.graphs import graphs
from focusgraph_ros.web.floor_plan import GAP_NS, MS, Entry, Grounds, boxed
from focusgraph_ros.world import relations

MOST_ALERTS, MOST_ROUNDS, MOST_VIEWS, CLIP_PICTURES = 100, 50, 12, 4
LARGE_PIXELS, JPEG_QUALITY = 1280 * 960, 70
Terms = Sequence[Sequence[str]]  # a search: each term must be there, as any one of its phrases
T = TypeVar("T")


class Contents:
    def __init__(self, store: Store, settings: Settings) -> None:
        self.store, self.settings = store, settings
        self._kept: dict[str, tuple[str, Any]] = {}

    def overview(self) -> Entry:
        """What is small, and the revisions that tell when to read the rest again."""
        store, grounds = self.store, Grounds(self.store)
        sessions = {one.id: one for one in reads.sessions(store)}
        newest = reads.newest_frame(store, only_own=True) or reads.newest_frame(store)
        alerts = watches.alerts(store, MOST_ALERTS)[::-1]
        shots = grounds.shots(one.frame_id for one in alerts)
        return {
            "name": store.path.name,
            "revisions": browsing.revisions(store),
            "clipCount": browsing.count_clips(store),
            "sessions": [
                {"id": one.id, "robot": one.robot, "offsetS": one.utc_offset_s, "clock": one.clock}
                | {"ms": span.start_ns // MS, "endMs": span.end_ns // MS, "alongMs": along_ns // MS}
                for along_ns, span in self._laid_out()
                for one in [sessions[span.session_id]]
            ],
            "newest": newest and grounds.shot(newest),
            "grounds": grounds.names,
            "places": [
                {"name": one.name, "x": one.pose.x, "y": one.pose.y, "ground": grounds.of(one.epoch_id)}
                for one in places.places(store)
            ],
            "watches": watches.targets(store),
            "alerts": [
                {"id": f"{one.frame_id} {one.target}", "confidence": one.confidence}
                | {"shot": boxed(shots[one.frame_id], one.box, one.target)}
                for one in alerts
            ],
            "lessons": list(map(asdict, lessons.lessons(store))),
            "bars": {"seen": SEEN, "drive": self.settings.driving.min_confidence},
        }

    def timeline(self, from_ms: float, to_ms: float, count: int) -> list[Entry]:
        """About so many clips, spread over that part of the sessions as they lie end to end."""
        from_ns, to_ns, ids = int(from_ms * MS), int(to_ms * MS), list[int]()
        for along_ns, span in self._laid_out():
            zero_ns = span.start_ns - along_ns
            start_ns, end_ns = max(span.start_ns, zero_ns + from_ns), min(span.end_ns, zero_ns + to_ns)
            ids += browsing.sampled(
                self.store, Span(span.session_id, start_ns, end_ns), (to_ns - from_ns) // count
            )
        return list(map(_clip_row, browsing.clip_rows(self.store, ids)))

    def clips(self, terms: Terms, most: int) -> Entry:
        """A search goes through their captions and notes, and the things and signs that they show."""
        if terms:
            found = sorted(set.intersection(*map(self._clips_with, terms)), reverse=True)
            count, ids = len(found), found[:most]
        else:
            count, ids = browsing.count_clips(self.store), browsing.newest_clips(self.store, most)
        return {"count": count, "rows": list(map(_clip_row, browsing.clip_rows(self.store, ids)))}

    def clip_details(self, clip_ids: Sequence[int], pictures: Callable[[int], int]) -> list[Entry]:
        """`pictures` says how many keyframes the first, second and each further one gets."""
        store, grounds, scene_graphs = self.store, Grounds(self.store), graphs(self.store, clip_ids)
        held: dict[int, list[tuple[str, Entry]]] = {}
        for kind, id_, text, frame_ids in self._texts():
            for frame_id in frame_ids:
                held.setdefault(frame_id, []).append((kind, {"id": id_, "text": text}))
        entries = []
        for number, row in enumerate(browsing.clip_rows(store, clip_ids)):
            count, graph = pictures(number), scene_graphs.get(row.id)
            shown = keyframes_of(reads.signals(store, row.frame_ids), count) if count else []
            inside = {(kind, one["id"]): one for id_ in row.frame_ids for kind, one in held.get(id_, ())}
            entries.append(
                _clip_row(row)
                | {"shots": list(grounds.shots(shown).values()), "graph": graph and graph.model_dump()}
                | {"neighbours": browsing.neighbours(store, row.id), "frameCount": len(row.frame_ids)}
                | {"holds": [one | {"kind": kind} for (kind, _), one in inside.items()]}
            )
        return entries

    def things(self) -> list[Entry]:
        """By name."""
        grounds, (known, moves) = Grounds(self.store), self._things()
        moved_from = {new: old for old, new in moves.items()}
        return [
            {"id": one.id, "name": one.name, "confidence": one.confidence, "sizeM": one.extent.size_m}
            | {"x": one.position.x, "y": one.position.y, "ground": grounds.of(one.placed[-1].frame.epoch_id)}
            | {"isGone": one.is_gone, "isNew": one.is_new}
            | {"movedTo": moves.get(one.id), "movedFrom": moved_from.get(one.id)}
            | {"shot": grounds.shot(one.best.frame, one.best.box), "last": grounds.shot(one.last_seen)}
            for one in sorted(known, key=lambda thing: thing.name)
        ]

    def history(self, thing_id: int) -> list[Entry]:
        """A thing's first views and its last, with those of its empty place, in the order of time."""
        thing, grounds, half = things.thing(self.store, thing_id), Grounds(self.store), MOST_VIEWS // 2
        views = (*thing.views[:half], *thing.views[half:][-half:]) if thing else ()
        return [grounds.shot(view.frame, view.box) | {"isSeen": view.is_seen} for view in views]

    def signs(self, terms: Terms, most: int | None) -> Entry:
        """Frames with the same writing are one sign, which has the id of the first."""
        found = [ids for text, ids in self._signs() if all(_holds(term, text) for term in terms)]
        return {"count": len(found), "rows": self._sign_rows(found[:most])}

    def sign(self, sign_id: int) -> Entry | None:
        return next(iter(self._sign_rows(ids for _, ids in self._signs() if ids[0] == sign_id)), None)

    def rounds(self) -> list[Entry]:
        """The newest first."""
        grounds, entries = Grounds(self.store), []
        for one in rounds.rounds(self.store, MOST_ROUNDS):
            entries.append(entry := one.to_dict())
            entry["summary"] = one.summary
            shots = grounds.shots(id_ for each in one.findings for id_ in (each.image_id, each.reference_id))
            for finding, shown in zip(one.findings, entry["findings"], strict=True):
                shown["shot"] = boxed(shots.get(finding.image_id), finding.box)
                shown["reference"] = shots.get(finding.reference_id)
        return entries

    def picture(self, frame_id: int, pixels: float) -> bytes:
        """A JPEG of at most so many pixels."""
        try:
            with Image.open(io.BytesIO(reads.jpeg(self.store, frame_id))) as picture:
                zoom, jpeg = math.sqrt(pixels / (picture.width * picture.height)), io.BytesIO()
                picture.thumbnail(
                    (max(zoom * picture.width, 1), max(zoom * picture.height, 1)), reducing_gap=1
                )
                picture.save(jpeg, "JPEG", quality=JPEG_QUALITY)
        except OSError:
            raise DamagedFrameError(self.store.path, frame_id) from None
        return jpeg.getvalue()

    def _sign_rows(self, groups: Iterable[list[int]]) -> list[Entry]:
        grounds, rows = Grounds(self.store), []
        for frame_ids in groups:
            lines, shots = words.lines(self.store, frame_ids[0]), grounds.shots(frame_ids[-MOST_VIEWS:])
            shot = boxed(grounds.shots(frame_ids[:1])[frame_ids[0]], Box.enclosing(one.box for one in lines))
            text = " ".join(line.text for line in lines)
            rows.append({"id": frame_ids[0], "text": text, "shot": shot, "seen": list(shots.values())})
        return rows

    def _laid_out(self) -> Iterable[tuple[int, Span]]:
        """Each session, after the length of those before it."""
        along_ns = 0
        for span in browsing.spans(self.store):
            yield along_ns, span
            along_ns += span.end_ns - span.start_ns + GAP_NS

    def _clips_with(self, phrases: Sequence[str]) -> set[int]:
        frame_ids = [id_ for _, _, text, ids in self._texts() if _holds(phrases, text) for id_ in ids]
        return browsing.captioned_with(self.store, phrases) | browsing.holders(self.store, frame_ids)

    def _texts(self) -> list[tuple[str, int, str, list[int]]]:
        """The kind, id and words of all that is in frames, with those frames."""
        return [
            *(("thing", one.id, one.name, [view.frame.id for view in one.seen]) for one in self._things()[0]),
            *(("sign", ids[0], text, ids) for text, ids in self._signs()),
            *(("note", at, text, [id_]) for at, (id_, text) in enumerate(places.notes(self.store))),
        ]

    def _things(self) -> tuple[list[Thing], dict[int, int]]:
        """With the id at its new place for each that has moved."""

        def read() -> tuple[list[Thing], dict[int, int]]:
            known, changes = things.things(self.store), []
            with suppress(DamagedFrameError):  # which costs only the links
                changes = relations.changes_in(known, partial(relations.look_alike, self.store))
            return known, {one.old.id: one.new.id for one in changes if one.old and one.new}

        return self._once("things", read)

    def _signs(self) -> list[tuple[str, list[int]]]:
        """The newest first."""

        def read() -> list[tuple[str, list[int]]]:
            seen: dict[str, tuple[str, list[int]]] = {}
            for frame_id, text in browsing.writings(self.store):
                seen.setdefault(text.casefold(), (text, []))[1].append(frame_id)
            return list(seen.values())[::-1]

        return self._once("signs", read)

    def _once(self, part: str, read: Callable[[], T]) -> T:
        revision, kept = browsing.revision(self.store, part), self._kept.get(part)
        if not kept or kept[0] != revision:
            kept = self._kept[part] = revision, read()
        return kept[1]


def _clip_row(row: browsing.ClipRow) -> Entry:
    return {
        "id": row.id,
        "session": row.session_id,
        "ms": row.start_ns // MS,
        "endMs": row.end_ns // MS,
        "gapMs": row.wait_ns // MS if row.wait_ns > GAP_NS else 0,
        "stillMs": row.still_ns // MS,
        "state": row.state,
        "text": row.description,
        "pictures": row.frame_ids,
    }


def _holds(phrases: Sequence[str], text: str) -> bool:
    """Whole words, whatever their case and accents. A script with no spaces has no whole words."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.lower()))
    plain = re.sub(r"[\W_]+", " ", unicodedata.normalize("NFC", plain))
    return any(f" {one} " in f" {plain} " if one.isascii() else one in plain for one in phrases)
