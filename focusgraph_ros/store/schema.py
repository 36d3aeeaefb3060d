"""The tables of a memory. docs/memory-file.md describes them."""

APPLICATION_ID = 0x46475246  # "FGRF"

FORMAT_1 = """
CREATE TABLE properties (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE sessions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source TEXT NOT NULL,
    fingerprint TEXT,
    clock TEXT NOT NULL,
    utc_offset_s INTEGER NOT NULL,
    map_id TEXT,
    start_ns INTEGER NOT NULL DEFAULT 0,
    next_index INTEGER NOT NULL DEFAULT 0,  -- where in its source an interrupted ingest goes on
    frames_read INTEGER NOT NULL DEFAULT 0,
    frames_rejected INTEGER NOT NULL DEFAULT 0,
    finished INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE clips (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    start_ns INTEGER NOT NULL,
    end_ns INTEGER NOT NULL,
    written_ns INTEGER,  -- the computer's time at the last frame, if its clock was synchronised
    state TEXT NOT NULL DEFAULT 'open',  -- open, closed, captioned or failed
    thinned INTEGER NOT NULL DEFAULT 0,
    attempts INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    captioner TEXT,
    description TEXT
);
CREATE INDEX clips_by_session ON clips (session_id);
CREATE INDEX clips_by_state ON clips (state);

CREATE TABLE frames (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id INTEGER NOT NULL,
    clip_id INTEGER NOT NULL REFERENCES clips ON DELETE CASCADE,
    source_index INTEGER NOT NULL,
    stamp_ns INTEGER NOT NULL,
    until_ns INTEGER NOT NULL,  -- the view stayed the same until then
    pose_frame TEXT,
    is_odometry INTEGER NOT NULL DEFAULT 0,
    x REAL, y REAL, z REAL, qx REAL, qy REAL, qz REAL, qw REAL,
    is_event INTEGER NOT NULL,
    corners INTEGER NOT NULL,
    central_corners INTEGER NOT NULL,
    edge_density REAL NOT NULL,
    entropy REAL NOT NULL,
    lost_patches INTEGER NOT NULL,
    motion REAL NOT NULL
);
CREATE INDEX frames_by_clip ON frames (clip_id);

CREATE TABLE pictures (
    frame_id INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE,
    histogram BLOB NOT NULL,  -- 432 little-endian float16
    jpeg BLOB NOT NULL
);

CREATE TABLE depths (
    frame_id INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE,
    fx REAL NOT NULL, fy REAL NOT NULL, cx REAL NOT NULL, cy REAL NOT NULL,
    x REAL NOT NULL, y REAL NOT NULL, z REAL NOT NULL,
    qx REAL NOT NULL, qy REAL NOT NULL, qz REAL NOT NULL, qw REAL NOT NULL,
    png BLOB NOT NULL  -- 16-bit millimetres
);

CREATE TABLE frame_vectors (
    frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
    model TEXT NOT NULL,
    views INTEGER NOT NULL,  -- the first is the whole picture, the others are windows of it
    vectors BLOB NOT NULL,  -- views x dimensions int8, each row scaled to its own maximum
    UNIQUE (frame_id, model)
);

CREATE TABLE clip_sketches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    clip_id INTEGER NOT NULL UNIQUE REFERENCES clips ON DELETE CASCADE,
    views INTEGER NOT NULL,  -- the most distinct of its frames' views
    vectors BLOB NOT NULL
);
CREATE TRIGGER sketch_follows_new_frames AFTER INSERT ON frames BEGIN
    DELETE FROM clip_sketches WHERE clip_id = new.clip_id;
END;
CREATE TRIGGER sketch_follows_deleted_frames AFTER DELETE ON frames BEGIN
    DELETE FROM clip_sketches WHERE clip_id = old.clip_id;
END;

CREATE TABLE clip_vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    clip_id INTEGER NOT NULL REFERENCES clips ON DELETE CASCADE,
    model TEXT NOT NULL,
    vector BLOB NOT NULL,
    UNIQUE (clip_id, model)
);

CREATE TABLE objects (
    clip_id INTEGER NOT NULL REFERENCES clips ON DELETE CASCADE,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,  -- object, person or robot
    attributes TEXT NOT NULL  -- a JSON list
);
CREATE INDEX objects_by_clip ON objects (clip_id);

CREATE TABLE relations (
    clip_id INTEGER NOT NULL REFERENCES clips ON DELETE CASCADE,
    subject TEXT NOT NULL,
    predicate TEXT NOT NULL,
    object TEXT NOT NULL
);
CREATE INDEX relations_by_clip ON relations (clip_id);

CREATE TABLE actions (
    clip_id INTEGER NOT NULL REFERENCES clips ON DELETE CASCADE,
    actor TEXT NOT NULL,
    action TEXT NOT NULL
);
CREATE INDEX actions_by_clip ON actions (clip_id);

CREATE VIRTUAL TABLE clip_text USING fts5 (
    description, objects, relations, actions, tokenize = 'porter unicode61'
);
CREATE TRIGGER clip_text_follows_clips AFTER DELETE ON clips BEGIN
    DELETE FROM clip_text WHERE rowid = old.id;
END;

CREATE TABLE places (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    session_id INTEGER REFERENCES sessions ON DELETE SET NULL,
    map_id TEXT,
    pose_frame TEXT NOT NULL,
    is_odometry INTEGER NOT NULL,
    x REAL NOT NULL, y REAL NOT NULL, yaw REAL NOT NULL
);

CREATE TABLE notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
    text TEXT NOT NULL
);
CREATE INDEX notes_by_frame ON notes (frame_id);
"""

FORMAT_2 = """
-- The timeline, robots and cameras.
ALTER TABLE sessions ADD COLUMN uid TEXT;  -- the same in every memory that the session is merged into
ALTER TABLE sessions ADD COLUMN robot TEXT NOT NULL DEFAULT '';
ALTER TABLE sessions ADD COLUMN home_id INTEGER;  -- if it was merged, its id where it was recorded
ALTER TABLE sessions ADD COLUMN pinned_ns INTEGER;  -- its moment, if its stamps can't be trusted
ALTER TABLE clips ADD COLUMN camera TEXT NOT NULL DEFAULT '';
ALTER TABLE frames ADD COLUMN camera TEXT NOT NULL DEFAULT '';
ALTER TABLE frames ADD COLUMN camera_yaw REAL;  -- where it looked, in radians to the left of the base's x
CREATE INDEX clips_by_session_end ON clips (session_id, end_ns);
-- Two copies of an old file must get the same uids.
UPDATE sessions SET uid = printf('%x-%x-%s', id, start_ns, coalesce(fingerprint, source));
CREATE UNIQUE INDEX sessions_by_uid ON sessions (uid);
CREATE TRIGGER sessions_get_a_uid AFTER INSERT ON sessions WHEN new.uid IS NULL BEGIN
    UPDATE sessions SET uid = lower(hex(randomblob(16))) WHERE id = new.id;
END;
-- The first and last frame deleted of each camera of a session, so that a merge doesn't bring any back.
CREATE TABLE erased (
    uid TEXT NOT NULL,
    camera TEXT NOT NULL,
    first_index INTEGER NOT NULL,
    last_index INTEGER NOT NULL,
    PRIMARY KEY (uid, camera)
) WITHOUT ROWID;
CREATE TRIGGER erased_follows_frames AFTER DELETE ON frames BEGIN
    INSERT INTO erased SELECT uid, old.camera, old.source_index, old.source_index
    FROM sessions WHERE id = old.session_id
    ON CONFLICT (uid, camera) DO UPDATE
    SET first_index = min(first_index, old.source_index), last_index = max(last_index, old.source_index);
END;
-- What store/timeline.py decides when a session starts.
WITH dated AS (
    SELECT id, fingerprint, (SELECT max(end_ns) FROM clips WHERE session_id = sessions.id) AS end_ns
    FROM sessions WHERE clock != 'none' AND start_ns >= 1e18
)
UPDATE sessions
SET pinned_ns = (SELECT coalesce(max(end_ns), -9223372036854775808) FROM dated WHERE id < sessions.id)
WHERE id NOT IN (SELECT id FROM dated) OR start_ns < (
    SELECT max(end_ns) FROM dated
    WHERE id < sessions.id AND (sessions.fingerprint IS NULL OR fingerprint = sessions.fingerprint)
);
"""

# Script n takes a memory from format n to format n + 1. A released script is never edited.
MIGRATIONS = (FORMAT_1, FORMAT_2)
