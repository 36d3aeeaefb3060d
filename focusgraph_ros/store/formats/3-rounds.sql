-- The results of checklists.
CREATE TABLE rounds (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, checked_ns INTEGER NOT NULL);
CREATE TABLE findings (
    round_id INTEGER NOT NULL REFERENCES rounds ON DELETE CASCADE,
    label TEXT NOT NULL,
    outcome TEXT NOT NULL,
    message TEXT NOT NULL,
    frame_id INTEGER REFERENCES frames ON DELETE SET NULL,
    reference_id INTEGER REFERENCES frames ON DELETE SET NULL,
    box_left REAL NOT NULL, box_top REAL NOT NULL, box_right REAL NOT NULL, box_bottom REAL NOT NULL
);
CREATE INDEX findings_by_round ON findings (round_id);
CREATE INDEX findings_by_frame ON findings (frame_id);
CREATE INDEX findings_by_reference ON findings (reference_id);
-- The row stays, or a round would pass once the picture of its failure had gone.
CREATE TRIGGER findings_follow_frames AFTER UPDATE OF frame_id ON findings BEGIN
    UPDATE findings SET outcome = 'not_seen', message = 'Its picture was erased.',
        box_left = 0, box_top = 0, box_right = 1, box_bottom = 1
    WHERE rowid = new.rowid;
END;

-- A watch that was stopped stays, for its alerts.
ALTER TABLE watches ADD COLUMN is_stopped INTEGER NOT NULL DEFAULT 0;
DROP TRIGGER own_frames_wait_for_watches;
CREATE TRIGGER own_frames_wait_for_watches AFTER INSERT ON frames
WHEN EXISTS (SELECT 1 FROM watches WHERE NOT is_stopped) BEGIN
    INSERT INTO unwatched_frames SELECT new.id FROM sessions WHERE id = new.session_id AND home_id IS NULL;
END;
CREATE TRIGGER stopped_watches_follow_alerts AFTER DELETE ON alerts BEGIN
    DELETE FROM watches WHERE id = old.watch_id AND is_stopped
    AND NOT EXISTS (SELECT 1 FROM alerts WHERE watch_id = old.watch_id);
END;
