-- The newest grid of each map. The one that was seen last has the highest id.
CREATE TABLE maps (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    map_id TEXT NOT NULL UNIQUE,
    resolution_m REAL NOT NULL,
    x REAL NOT NULL, y REAL NOT NULL, yaw REAL NOT NULL,  -- of the first cell's outer corner
    width INTEGER NOT NULL,
    cells BLOB NOT NULL  -- zlib of int8, row by row: -1 unknown, 0 free, 100 wall
);

-- Each pose has a bound on its error. One from before a jump may be off by the whole jump.
ALTER TABLE frames ADD COLUMN error_m REAL NOT NULL DEFAULT 0.1;
ALTER TABLE places ADD COLUMN error_m REAL NOT NULL DEFAULT 0.1;
UPDATE frames SET error_m = 1 + jump_m FROM pose_epochs e
WHERE e.id = epoch_id AND jump_m NOT NULL AND NOT e.is_odometry;
UPDATE places SET error_m = 1 + jump_m FROM pose_epochs e
WHERE e.id = epoch_id AND jump_m NOT NULL AND NOT e.is_odometry;
