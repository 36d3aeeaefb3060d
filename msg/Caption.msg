# A clip's scene graph, sent when it is made.

int64 clip_id
Span span
string description
string[] objects  # the names of its objects, people and robots
string graph  # the whole graph, with attributes, relations and actions, as JSON
