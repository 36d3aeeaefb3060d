"""What a merge does with each table. A test fails while the schema has one that is not named here."""

# Copied for each frame that has no rows there yet. With a `model`, only those of the memory's embedder.
OF_FRAMES = ("pictures", "depths", "frame_vectors", "words")
# Copied with a clip's caption.
OF_CAPTIONS = ("objects", "relations", "actions", "clip_vectors")
# Work that waits. What the other memory has done leaves the queue here too.
FRAME_QUEUES = ("unread_frames",)
# These have code of their own in this package.
SPECIAL = (
    *("sessions", "clips", "frames", "clip_text", "clip_sketches", "pose_epochs"),
    *("maps", "notes", "places", "lessons"),
)
# These tell of one file, and stay in it. Things are found anew, among all the robots' frames together.
LOCAL = (
    *("properties", "erased", "clip_changes", "repeats", "borrowed_graphs", "cited_frames"),
    *("watches", "unwatched_frames", "alerts", "frames_in_sight", "rounds", "findings"),
    *("things", "thing_views", "misses", "unsurveyed_clips"),
)
