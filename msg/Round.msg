# The result of a checklist.

int64 id  # in the memory; 0 until the round has ended
string name
bool passed  # every check has passed
Finding[] findings  # one for each check, in the checklist's order
