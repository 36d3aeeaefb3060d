# What a round found for one check of its checklist.

uint8 NOT_SEEN=0
uint8 PASSED=1
uint8 FAILED=2

string check  # such as "back door is closed"
uint8 outcome
string message  # why it failed, or could not be seen
int64 image_id  # the picture that shows it; 0 if there is none
builtin_interfaces/Time stamp  # of that picture
float32[4] box  # the part that matters: left, top, right and bottom, as shares of the picture
int64 reference_id  # the picture that it was compared with, or 0
