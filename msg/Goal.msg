# A place that answers a question. Headers carry the time of the answer, so a pose can go straight to Nav2.

string target
int64 image_id  # 0 for a place that was taught and has no picture
int64 session_id
int64 source_index
builtin_interfaces/Time stamp  # of the sighting
float64 confidence  # 0 to 1
bool has_pose
geometry_msgs/PoseStamped pose  # of the robot's base at the sighting
bool drivable  # pose and approach hold on the map that the robot is on now
string message  # why the goal is not drivable
bool has_age
float64 age_s  # of the sighting
bool has_position
geometry_msgs/PointStamped position  # of the object, where depth was recorded
bool has_approach
geometry_msgs/PoseStamped approach  # faces the object from a stand-off, on ground that was driven
