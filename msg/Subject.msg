# A thing that an answer is about, and where it is in a picture.

string name
int64 thing_id  # as in Thing; 0 if it is not on the map
int64 image_id  # 0 for a place that was taught
Box box
