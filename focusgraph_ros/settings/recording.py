"""Settings for what is stored, and for how long."""

from pydantic import Field

from focusgraph_ros.settings.group import Group


class RecordingSettings(Group):
    fps: float = Field(2.0, gt=0, le=60)
    """The most frames stored in a second."""
    clip_frames: int = Field(16, ge=1, le=256)
    """Stored frames in a clip."""
    skip_unchanged: bool = True
    """Store and embed fewer frames while nothing changes."""
    blur_faces: bool = False
    """Blur faces before a picture is stored or sent to a server. If that can't be done, nothing is stored."""
    face_detector: str = "opencv/face_detection_yunet"
    """YuNet's repository on the Hugging Face hub, or its `.onnx` file."""
    caption_whole_clip: bool = False
    """Show a capable MLLM every frame of a clip, as the paper does, in place of four."""
    embed_every_frame: bool = False
    """Embed every stored frame, not only those that add something. It takes about three times as long."""
    read_signs: bool = True
    """Read the writing in the frames, so that a question can ask for a sign by its words."""
    map_things: bool = True
    """Where there is depth, put the things that the robot passes on the map, with no question asked."""


class RetentionSettings(Group):
    max_size_gb: float = Field(0.0, ge=0)
    """Past this size old clips are thinned, then deleted. 0: no limit."""
    max_age_days: float = Field(0.0, ge=0)
    """Clips are thinned at half this age, and deleted past it. 0: no limit."""
