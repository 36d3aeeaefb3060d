# One object on the map: the sightings that agree in name, place and look.

int64 id  # lasts across the sessions on one map
string name
float64 confidence  # 0 to 1
int64 image_id  # its best picture
geometry_msgs/PointStamped position  # of its middle
geometry_msgs/Vector3 size  # in metres, along the axes of the position's frame
builtin_interfaces/Time first_seen
builtin_interfaces/Time last_seen
bool has_last_missed
builtin_interfaces/Time last_missed  # when its place was last seen empty
bool is_gone  # it has been missed since it was last seen
