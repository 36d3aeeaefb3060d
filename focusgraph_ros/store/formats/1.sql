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
