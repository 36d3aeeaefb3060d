# What a user has said that a picture shows, or does not show.

int64 image_id
string name
bool is_shown  # false for "that is not a mop"
bool is_only  # true for "the spare battery": nothing else has that name
