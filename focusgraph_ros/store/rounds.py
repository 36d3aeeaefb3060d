"""The results of the last rounds."""

from __future__ import annotations

import time

from focusgraph_ros.core.boxes import Box
from focusgraph_ros.core.rounds import Finding, Outcome, Round
from focusgraph_ros.store.database import Store

KEPT = 1000


def add(store: Store, done: Round) -> Round:
    """As it is stored: a finding whose picture was forgotten meanwhile is forgotten too."""
    with store.write() as db:
        id_ = db.execute("INSERT INTO rounds VALUES (NULL, ?, ?)", [done.name, time.time_ns()]).lastrowid
        for one in done.findings:
            [(row, frame_id)] = db.execute(
                """INSERT INTO findings VALUES (?, ?, ?, ?,
                (SELECT id FROM frames WHERE id = ?), (SELECT id FROM frames WHERE id = ?), ?, ?, ?, ?)
                RETURNING rowid, frame_id""",
                [id_, one.check, one.outcome.value, one.message, one.image_id, one.reference_id, *one.box],
            )
            if one.image_id and not frame_id:
                db.execute("UPDATE findings SET frame_id = NULL WHERE rowid = ?", [row])
        db.execute("DELETE FROM rounds WHERE id <= ? - ?", [id_, KEPT])
        return rounds(store, 1)[0]


def rounds(store: Store, limit: int = -1) -> list[Round]:
    """The newest first."""
    with store.read():
        listed = store.rows("SELECT id, name, checked_ns FROM rounds ORDER BY id DESC LIMIT ?", [limit])
        return [Round(name, _findings(store, id_), id_, checked_ns) for id_, name, checked_ns in listed]


def _findings(store: Store, round_id: int) -> tuple[Finding, ...]:
    rows = store.rows(
        """SELECT label, outcome, message, coalesce(frame_id, 0), coalesce(stamp_ns, 0),
        coalesce(reference_id, 0), box_left, box_top, box_right, box_bottom
        FROM findings LEFT JOIN frames ON frames.id = frame_id WHERE round_id = ? ORDER BY findings.rowid""",
        [round_id],
    )
    return tuple(
        Finding(label, Outcome(outcome), message, image_id, stamp_ns, Box(*box), reference_id)
        for label, outcome, message, image_id, stamp_ns, reference_id, *box in rows
    )
