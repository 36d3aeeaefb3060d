-- Only the frames that add something are embedded and read.
ALTER TABLE frames ADD COLUMN is_left_out INTEGER NOT NULL DEFAULT 0;  -- others of its clip stand for it
DROP TRIGGER new_views_wait_to_be_read;
CREATE TRIGGER new_frames_wait_to_be_read AFTER INSERT ON frames BEGIN
    INSERT INTO unread_frames VALUES (new.id);
END;
CREATE TRIGGER choice_follows_deleted_frames AFTER DELETE ON frames WHEN NOT old.is_left_out BEGIN
    UPDATE frames SET is_left_out = 0 WHERE clip_id = old.clip_id AND is_left_out;
END;
CREATE TRIGGER choice_follows_damaged_frames AFTER UPDATE OF is_damaged ON frames WHEN NOT new.is_left_out BEGIN
    UPDATE frames SET is_left_out = 0 WHERE clip_id = new.clip_id AND is_left_out AND NOT is_damaged;
END;
-- A view that lasts stands for all that time, so it is never left out.
CREATE TRIGGER choice_follows_lasting_views AFTER UPDATE OF until_ns ON frames
WHEN new.is_left_out AND new.until_ns - new.stamp_ns >= 2e9 BEGIN
    UPDATE frames SET is_left_out = 0 WHERE id = new.id;
END;
CREATE TRIGGER frames_wait_again AFTER UPDATE OF is_left_out ON frames WHEN NOT new.is_left_out BEGIN
    INSERT OR IGNORE INTO unread_frames VALUES (new.id);
    DELETE FROM clip_sketches WHERE clip_id = new.clip_id;
END;

-- A question enlarges the parts that it needs.
DROP TRIGGER embedded_clips_wait_for_tiles;
DROP TABLE untiled_clips;
-- Zeroing them would take as much room again. `forget` gives every free page back to the disk.
PRAGMA secure_delete = OFF;
DROP TABLE tile_vectors;
PRAGMA secure_delete = ON;

-- Revisits.
CREATE TABLE repeats (
    frame_id INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE,
    original_id INTEGER NOT NULL REFERENCES frames ON DELETE CASCADE  -- an earlier one that shows the same
);
CREATE INDEX repeats_by_original ON repeats (original_id);
ALTER TABLE frames ADD COLUMN is_captioned INTEGER NOT NULL DEFAULT 0;  -- its clip's graph was made from it
CREATE TABLE borrowed_graphs (
    clip_id INTEGER PRIMARY KEY REFERENCES clips ON DELETE CASCADE,
    lender_id INTEGER REFERENCES clips ON DELETE CASCADE  -- NULL once retention has deleted that clip
);
CREATE INDEX borrowed_graphs_by_lender ON borrowed_graphs (lender_id);
CREATE TRIGGER loans_follow_graphs AFTER UPDATE OF state ON clips
WHEN old.state = 'captioned' AND new.state != 'captioned' BEGIN
    DELETE FROM borrowed_graphs WHERE clip_id = new.id OR lender_id = new.id;
END;
CREATE TRIGGER borrowed_graphs_follow_loans AFTER DELETE ON borrowed_graphs BEGIN
    UPDATE clips SET state = 'closed', attempts = 0, captioner = NULL, description = NULL WHERE id = old.clip_id;
    DELETE FROM clip_text WHERE rowid = old.clip_id;
    DELETE FROM objects WHERE clip_id = old.clip_id;
    DELETE FROM relations WHERE clip_id = old.clip_id;
    DELETE FROM actions WHERE clip_id = old.clip_id;
    DELETE FROM clip_vectors WHERE clip_id = old.clip_id;
END;
