-- The names that questions were about are no longer kept.
DROP TABLE surveyed;

-- The clips that the inventory has not been through. It can't place what a clip with no depth shows.
CREATE TABLE unsurveyed_clips (
    clip_id INTEGER PRIMARY KEY REFERENCES clips ON DELETE CASCADE,
    has_depth INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX clips_to_survey ON unsurveyed_clips (clip_id) WHERE has_depth;
INSERT INTO unsurveyed_clips
SELECT id, EXISTS (SELECT 1 FROM frames JOIN depths ON frame_id = frames.id WHERE clip_id = clips.id) FROM clips;
CREATE TRIGGER new_clips_wait_for_the_inventory AFTER INSERT ON clips BEGIN
    INSERT INTO unsurveyed_clips (clip_id) VALUES (new.id);
END;
CREATE TRIGGER inventory_follows_depths AFTER INSERT ON depths BEGIN
    INSERT OR REPLACE INTO unsurveyed_clips SELECT clip_id, 1 FROM frames WHERE id = new.frame_id;
END;
CREATE TRIGGER inventory_follows_new_lessons AFTER INSERT ON lessons BEGIN
    INSERT OR IGNORE INTO unsurveyed_clips
    SELECT DISTINCT clip_id, 1 FROM frames JOIN depths ON frame_id = id
    WHERE clip_id = (SELECT clip_id FROM frames WHERE id = new.frame_id);
END;

-- A view's middle is now in the frame of the robot's base, so a thing follows every change of its poses.
UPDATE thing_views SET
    x = dx + qw * tx + ty * qz - tz * qy, y = dy + qw * ty + tz * qx - tx * qz, z = dz + qw * tz + tx * qy - ty * qx
FROM (
    SELECT *, 2 * (dy * qz - dz * qy) AS tx, 2 * (dz * qx - dx * qz) AS ty, 2 * (dx * qy - dy * qx) AS tz FROM (
        SELECT thing_id AS thing, frame_id AS frame, v.x - f.x AS dx, v.y - f.y AS dy, v.z - f.z AS dz, qx, qy, qz, qw
        FROM thing_views v JOIN frames f ON f.id = frame_id WHERE f.x NOT NULL))
WHERE (thing_id, frame_id) = (thing, frame);
