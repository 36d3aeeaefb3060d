-- The frames whose pictures may be fetched over the network.
CREATE TABLE cited_frames (frame_id INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE);
INSERT OR IGNORE INTO cited_frames SELECT frame_id FROM alerts;
