-- The frames whose pictures may be fetched over the network.
CREATE TABLE cited_frames (frame_id INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE);
INSERT OR IGNORE INTO cited_frames SELECT frame_id FROM alerts;

-- An undoing keeps no words. It is a row with no name, and takes back its picture's lessons of lower revisions.
INSERT INTO lessons SELECT frame_id, '', 0, 0, 1, max(revision) FROM lessons WHERE is_undone GROUP BY frame_id;
DELETE FROM lessons WHERE is_undone AND name != '';
UPDATE lessons SET revision = lessons.revision + undoing.revision FROM lessons undoing
WHERE undoing.frame_id = lessons.frame_id AND undoing.is_undone AND NOT lessons.is_undone;
CREATE TRIGGER undone_lessons_go AFTER INSERT ON lessons BEGIN
    DELETE FROM lessons WHERE frame_id = new.frame_id
    AND revision < (SELECT revision FROM lessons WHERE frame_id = new.frame_id AND is_undone);
END;
