"""The ROS side of `focusgraph up`, `play`, `doctor` and `ask --live`."""
