-- An errand looked for a thing at a place, and this frame does not show it there.
CREATE TABLE misses (
    frame_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE,
    name TEXT NOT NULL,
    confidence REAL NOT NULL,
    box_left REAL NOT NULL, box_top REAL NOT NULL, box_right REAL NOT NULL, box_bottom REAL NOT NULL,
    x REAL, y REAL, z REAL,  -- the place, in the frame of the robot's base; with no depth, all that is in view
    PRIMARY KEY (frame_id, name)
) WITHOUT ROWID;
