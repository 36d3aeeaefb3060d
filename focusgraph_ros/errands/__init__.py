"""Going somewhere and looking. Nothing here knows ROS."""
