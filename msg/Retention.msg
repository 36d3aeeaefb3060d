# PSFR's statistics for one tracked frame.

std_msgs/Header header  # the frame's stamp
int64 source_index
int32 corners
int32 central_corners
int32 lost_patches
float32 motion
bool is_event  # so many patches were lost that the view counts as new
float32[] ratios  # the share of its tracks that each patch has kept
