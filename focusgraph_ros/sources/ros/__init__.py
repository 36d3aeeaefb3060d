"""ROS messages become frames and poses, the same live and from a bag."""
