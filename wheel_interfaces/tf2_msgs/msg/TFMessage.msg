# No wheel has tf2_msgs. The same field gives the same type, so this talks to tf2_ros.
geometry_msgs/TransformStamped[] transforms
