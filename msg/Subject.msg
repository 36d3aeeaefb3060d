# A thing that an answer is about, and where it is in a picture.

string name
int64 thing_id  # as in Thing; 0 if it is not on the map
int64 image_id
float64 left  # its box, as shares of the picture's width and height
float64 top
float64 right
float64 bottom
