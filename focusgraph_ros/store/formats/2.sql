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

-- Pose epochs.
CREATE TABLE pose_epochs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id INTEGER REFERENCES sessions ON DELETE SET NULL,
    map_id TEXT,
    pose_frame TEXT NOT NULL,
    is_odometry INTEGER NOT NULL,
    is_open INTEGER NOT NULL DEFAULT 0,  -- a jump would still end it
    jump_m REAL  -- the length of the jump that ended it
);
CREATE INDEX pose_epochs_by_session ON pose_epochs (session_id, jump_m);
CREATE INDEX open_pose_epochs ON pose_epochs (pose_frame) WHERE is_open;
ALTER TABLE frames ADD COLUMN epoch_id INTEGER;
ALTER TABLE places ADD COLUMN epoch_id INTEGER;
ALTER TABLE places ADD COLUMN stamp_ns INTEGER;  -- of the frame that it was named at
CREATE TRIGGER pose_epochs_follow_sessions BEFORE DELETE ON sessions BEGIN
    DELETE FROM pose_epochs
    WHERE session_id = old.id AND NOT EXISTS (SELECT 1 FROM places WHERE epoch_id = pose_epochs.id);
END;
-- Old jumps are found in the step from each frame to the next. A robot may go at 2.5 m/s, or about as fast as
-- in the steps on either side. Thinned frames are far apart, so there its speed in whole clips sets it.
CREATE TEMP TABLE steps AS
WITH raw AS (
    SELECT frames.id, frames.session_id, pose_frame, is_odometry, lead(frames.id) OVER way IS NULL AS is_last,
        sqrt(pow(lead(x) OVER way - x, 2) + pow(lead(y) OVER way - y, 2)) AS step_m,
        max(lead(stamp_ns) OVER way - until_ns, 1) / 1e9 AS step_s,
        sqrt(lead(x * x + y * y) OVER way) < 0.25 AS ends_at_origin,
        thinned OR lead(thinned) OVER way AS is_thinned
    FROM frames JOIN clips ON clips.id = clip_id WHERE pose_frame NOT NULL
    WINDOW way AS (PARTITION BY frames.session_id, pose_frame ORDER BY frames.id)
), speeds AS (
    SELECT *, lag(step_m / step_s) OVER way AS before_mps, lead(step_m / step_s) OVER way AS after_mps,
        max(step_m / step_s) FILTER (WHERE NOT is_thinned AND step_m / step_s <= 2.5)
            OVER (PARTITION BY session_id) AS top_mps
    FROM raw WINDOW way AS (PARTITION BY session_id, pose_frame ORDER BY id)
)
SELECT id, session_id, pose_frame, is_odometry, is_last, iif(
    step_m > 1 AND (
        step_m > 0.25 + step_s * max(
            iif(is_thinned, min(2.5, coalesce(1.5 * max(top_mps, 0.5), 2.5)), 2.5),
            1.5 * coalesce(min(before_mps, after_mps), before_mps, after_mps, 0))
        OR is_odometry AND ends_at_origin AND step_s > 2 AND NOT is_thinned),
    step_m, NULL) AS jump_m
FROM speeds;
-- An old epoch has the id of its last frame.
INSERT INTO pose_epochs (id, session_id, map_id, pose_frame, is_odometry, jump_m)
SELECT steps.id, session_id, map_id, pose_frame, is_odometry, jump_m
FROM steps JOIN sessions ON sessions.id = session_id WHERE is_last OR jump_m NOT NULL;
UPDATE frames SET epoch_id = found.epoch_id FROM (
    SELECT id, min(id) FILTER (WHERE is_last OR jump_m NOT NULL)
        OVER (PARTITION BY session_id, pose_frame ORDER BY id DESC) AS epoch_id
    FROM steps
) AS found WHERE found.id = frames.id;
DROP TABLE steps;
-- An old place takes the least trusted epoch that passed it, or else of its session, or else its own.
UPDATE places SET epoch_id = found.epoch_id, stamp_ns = found.stamp_ns FROM (
    SELECT name, f.epoch_id, f.stamp_ns, row_number() OVER (
        PARTITION BY name ORDER BY
        pow(f.x - p.x, 2) + pow(f.y - p.y, 2) > 1, jump_m IS NULL, pow(f.x - p.x, 2) + pow(f.y - p.y, 2)
    ) AS rank
    FROM frames f JOIN pose_epochs e ON e.id = f.epoch_id JOIN places p
    ON (p.session_id, p.pose_frame) = (e.session_id, e.pose_frame) AND p.map_id IS e.map_id
) AS found WHERE found.name = places.name AND rank = 1;
UPDATE places SET epoch_id = rowid + (SELECT coalesce(max(id), 0) FROM pose_epochs) WHERE epoch_id IS NULL;
INSERT OR IGNORE INTO pose_epochs (id, session_id, map_id, pose_frame, is_odometry)
SELECT epoch_id, session_id, map_id, pose_frame, is_odometry FROM places;

-- The costly indexes of new views. Each has a queue, so that finding the next work reads one row.
CREATE TABLE words (
    frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
    text TEXT NOT NULL,  -- one line
    score REAL NOT NULL,  -- the reader's confidence
    box_left REAL NOT NULL, box_top REAL NOT NULL, box_right REAL NOT NULL, box_bottom REAL NOT NULL
);
CREATE INDEX words_by_frame ON words (frame_id);
CREATE TABLE unread_frames (frame_id INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE);
INSERT INTO unread_frames SELECT id FROM frames WHERE is_event;
CREATE TRIGGER new_views_wait_to_be_read AFTER INSERT ON frames WHEN new.is_event BEGIN
    INSERT INTO unread_frames VALUES (new.id);
END;
CREATE TABLE tile_vectors (
    frame_id INTEGER NOT NULL,
    model TEXT NOT NULL,
    views INTEGER NOT NULL,
    vectors BLOB NOT NULL,
    UNIQUE (frame_id, model),
    FOREIGN KEY (frame_id, model) REFERENCES frame_vectors (frame_id, model) ON DELETE CASCADE
);
CREATE TABLE untiled_clips (clip_id INTEGER PRIMARY KEY REFERENCES clips ON DELETE CASCADE);
INSERT INTO untiled_clips SELECT id FROM clips;
CREATE TRIGGER embedded_clips_wait_for_tiles AFTER INSERT ON frame_vectors BEGIN
    INSERT OR IGNORE INTO untiled_clips SELECT clip_id FROM frames WHERE id = new.frame_id;
END;

-- What keeps the cost of idle work and of questions from growing with the memory.
ALTER TABLE frames ADD COLUMN is_damaged INTEGER NOT NULL DEFAULT 0;
ALTER TABLE places ADD COLUMN is_merged INTEGER NOT NULL DEFAULT 0;
CREATE INDEX frames_by_square ON frames (round(x), round(y)) WHERE x NOT NULL;
ALTER TABLE clips ADD COLUMN has_sketch INTEGER NOT NULL DEFAULT 0;
UPDATE clips SET has_sketch = 1 WHERE id IN (SELECT clip_id FROM clip_sketches);
CREATE INDEX clips_to_sketch ON clips (id) WHERE NOT has_sketch;
CREATE INDEX clips_by_length ON clips (end_ns - start_ns);
CREATE TRIGGER clips_follow_new_sketches AFTER INSERT ON clip_sketches BEGIN
    UPDATE clips SET has_sketch = 1 WHERE id = new.clip_id;
END;
CREATE TRIGGER clips_follow_deleted_sketches AFTER DELETE ON clip_sketches BEGIN
    UPDATE clips SET has_sketch = 0 WHERE id = old.clip_id;
END;
-- The newest changes to clips that are not open, for store/changes.py.
CREATE TABLE clip_changes (id INTEGER PRIMARY KEY, clip_id INTEGER NOT NULL);
CREATE TRIGGER old_changes_go AFTER INSERT ON clip_changes BEGIN
    DELETE FROM clip_changes WHERE id <= new.id - 50000;
END;
CREATE TRIGGER changes_follow_new_clips AFTER INSERT ON clips WHEN new.state != 'open' BEGIN
    INSERT INTO clip_changes (clip_id) VALUES (new.id);
END;
CREATE TRIGGER changes_follow_clips AFTER UPDATE ON clips WHEN new.state != 'open' BEGIN
    INSERT INTO clip_changes (clip_id) VALUES (new.id);
END;
CREATE TRIGGER changes_follow_deleted_clips AFTER DELETE ON clips BEGIN
    INSERT INTO clip_changes (clip_id) VALUES (old.id);
END;
CREATE TRIGGER changes_follow_vectors AFTER INSERT ON clip_vectors BEGIN
    INSERT INTO clip_changes (clip_id) VALUES (new.clip_id);
END;
CREATE TRIGGER changes_follow_sessions AFTER UPDATE OF pinned_ns, robot ON sessions BEGIN
    INSERT INTO clip_changes (clip_id) SELECT id FROM clips WHERE session_id = new.id;
END;

-- Lessons and watches.
CREATE TABLE lessons (
    frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
    name TEXT NOT NULL COLLATE NOCASE,
    is_shown INTEGER NOT NULL,
    is_only INTEGER NOT NULL,
    is_undone INTEGER NOT NULL DEFAULT 0,
    revision INTEGER NOT NULL DEFAULT 1,  -- in a merge the higher wins
    UNIQUE (frame_id, name)
);
CREATE TABLE watches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL COLLATE NOCASE,
    setting TEXT NOT NULL COLLATE NOCASE,
    after_frame_id INTEGER NOT NULL,
    UNIQUE (name, setting)
);
CREATE TABLE unwatched_frames (frame_id INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE);
CREATE TRIGGER own_frames_wait_for_watches AFTER INSERT ON frames WHEN EXISTS (SELECT 1 FROM watches) BEGIN
    INSERT INTO unwatched_frames SELECT new.id FROM sessions WHERE id = new.session_id AND home_id IS NULL;
END;
CREATE TABLE alerts (
    watch_id INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE,
    frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
    confidence REAL NOT NULL,
    box_left REAL NOT NULL, box_top REAL NOT NULL, box_right REAL NOT NULL, box_bottom REAL NOT NULL,
    UNIQUE (frame_id, watch_id)
);
CREATE TABLE frames_in_sight (
    watch_id INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE,
    frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
    alert_score REAL NOT NULL,  -- of the frame that raised the alert for this appearance
    PRIMARY KEY (frame_id, watch_id)
) WITHOUT ROWID;

-- Things. All that is known of one is in its views, so it is forgotten and corrected with their frames.
CREATE TABLE things (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL);
CREATE INDEX things_by_name ON things (name);
CREATE TABLE thing_views (
    thing_id INTEGER NOT NULL REFERENCES things ON DELETE CASCADE,
    frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
    is_seen INTEGER NOT NULL,  -- 0: the frame shows its place, and it is not there
    confidence REAL NOT NULL,  -- of that; 0 for a view that only agrees with a checked one
    box_left REAL NOT NULL, box_top REAL NOT NULL, box_right REAL NOT NULL, box_bottom REAL NOT NULL,
    x REAL NOT NULL, y REAL NOT NULL, z REAL NOT NULL,  -- the middle of what the frame shows of it
    size_x REAL NOT NULL, size_y REAL NOT NULL, size_z REAL NOT NULL,
    PRIMARY KEY (thing_id, frame_id)
) WITHOUT ROWID;
CREATE INDEX thing_views_by_frame ON thing_views (frame_id);
CREATE TRIGGER things_follow_views AFTER DELETE ON thing_views BEGIN
    DELETE FROM things WHERE id = old.thing_id
    AND NOT EXISTS (SELECT 1 FROM thing_views WHERE thing_id = old.thing_id AND is_seen AND confidence > 0);
END;
CREATE TABLE surveyed (
    clip_id INTEGER NOT NULL REFERENCES clips ON DELETE CASCADE,
    name TEXT NOT NULL,  -- every thing of this name in the clip has its row
    PRIMARY KEY (clip_id, name)
) WITHOUT ROWID;
