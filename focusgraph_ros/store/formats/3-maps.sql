-- The newest grid of each map.
CREATE TABLE maps (
    map_id TEXT NOT NULL PRIMARY KEY,
    resolution_m REAL NOT NULL,
    x REAL NOT NULL, y REAL NOT NULL, yaw REAL NOT NULL,  -- of the first cell's outer corner
    width INTEGER NOT NULL,
    cells BLOB NOT NULL  -- zlib of int8, row by row: -1 unknown, 0 free, 100 wall
);

-- The bound on a pose's error is the larger of its own and its epoch's.
ALTER TABLE frames ADD COLUMN error_m REAL NOT NULL DEFAULT 0.1;
ALTER TABLE places ADD COLUMN error_m REAL NOT NULL DEFAULT 0.1;
ALTER TABLE pose_epochs ADD COLUMN error_m REAL NOT NULL DEFAULT 0.1;
UPDATE pose_epochs SET error_m = max(jump_m, 1.5) WHERE jump_m NOT NULL;

-- Where a session was recorded, each change to its poses or times is counted. In a merge the higher wins.
ALTER TABLE sessions ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;
CREATE TRIGGER revision_follows_frames AFTER UPDATE OF x, error_m, stamp_ns ON frames BEGIN
    UPDATE sessions SET revision = revision + 1 WHERE id = new.session_id AND home_id IS NULL;
END;
CREATE TRIGGER revision_follows_epochs AFTER UPDATE OF map_id, error_m ON pose_epochs BEGIN
    UPDATE sessions SET revision = revision + 1 WHERE id = new.session_id AND home_id IS NULL;
END;
CREATE TRIGGER revision_follows_places AFTER INSERT ON places BEGIN
    UPDATE sessions SET revision = revision + 1 WHERE id = new.session_id AND home_id IS NULL;
END;
