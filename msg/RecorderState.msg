# What is being recorded, and where the robot is.

std_msgs/Header header
bool paused
bool is_replay  # the pictures come from a recording, so nothing drives
int64 session_id  # 0 before the first frame
string map_id  # empty where the map has no name
bool has_pose
geometry_msgs/PoseStamped pose  # of the robot's base
bool is_odometry  # the pose's frame drifts, and means nothing after a restart
builtin_interfaces/Time newest_stamp  # of the newest picture
float64 stamp_lag_s  # the node's clock, when that picture came, less its stamp
int64 frames_received
int64 frames_waiting  # received, and not yet taken up by the recorder
int64 frames_dropped  # received while the recorder's queue was full
int64 frames_lost  # sent by the camera and never received, as far as the middleware can tell
