"""Long memories, written straight into the tables: a robot that goes up and down one corridor."""

from __future__ import annotations

from focusgraph_ros.settings import Settings
from focusgraph_ros.store import vectors
from focusgraph_ros.store.database import Store

START_NS, FRAME_NS, CLIP_FRAMES = 1_750_000_000 * 10**9, 500_000_000, 16
CORRIDOR_M = 80
CAPTION_DIMENSIONS = 384
THING = "ladder"  # every tenth caption names it
_NUMBERS = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < ?)"


def fill(store: Store, clips: int, settings: Settings) -> None:
    """Frames with poses, and captions with their vectors. No frame has a picture or views yet."""
    clip_ns = CLIP_FRAMES * FRAME_NS
    vectors.switch_embedder(store, settings.models.embedder)
    with store.write() as db:
        db.execute("INSERT INTO sessions (source, clock, utc_offset_s, map_id) VALUES ('', 'wall', 0, 'm')")
        db.execute(
            "INSERT INTO pose_epochs (session_id, map_id, pose_frame, is_odometry) VALUES (1, 'm', 'map', 0)"
        )
        db.execute(
            f"""{_NUMBERS} INSERT INTO clips (session_id, start_ns, end_ns, state, description)
            SELECT 1, {START_NS} + i * {clip_ns}, {START_NS - FRAME_NS} + (i + 1) * {clip_ns}, 'captioned',
            'A corridor with a door and a ' || iif(i % 10, 'plant', '{THING}') FROM n""",
            [clips],
        )
        db.execute(
            f"""{_NUMBERS} INSERT INTO frames (session_id, clip_id, source_index, stamp_ns, until_ns,
            epoch_id, pose_frame, x, y, z, qx, qy, qz, qw,
            is_event, corners, central_corners, edge_density, entropy, lost_patches, motion)
            SELECT 1, i / {CLIP_FRAMES} + 1, i, {START_NS} + i * {FRAME_NS}, {START_NS} + i * {FRAME_NS},
            1, 'map', abs(i % {8 * CORRIDOR_M} - {4 * CORRIDOR_M}) / 4.0, 0, 0, 0, 0, 0, 1,
            0, i % 97, i % 13, 0.1, 5, 0, 0 FROM n""",
            [clips * CLIP_FRAMES],
        )
        db.execute("DELETE FROM unread_frames")
        db.execute("INSERT INTO clip_text (rowid, description) SELECT id, description FROM clips")
        db.execute(
            "INSERT INTO clip_vectors (clip_id, model, vector) SELECT id, ?, ? FROM clips",
            [settings.models.sentence_embedder, b"\x00\x3c" * CAPTION_DIMENSIONS],  # all ones, in float16
        )
