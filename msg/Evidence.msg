# A frame behind an answer. GetPicture fetches it by its id.

int64 image_id
int64 session_id
int64 source_index  # 0-based position in the source; live, it counts the messages received
builtin_interfaces/Time stamp
float64 score
