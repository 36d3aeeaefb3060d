"""Topics, services and the action. All but /diagnostics are relative to the nodes' namespace."""

ASK_SERVICE = "ask_memory"
ASK_ACTION = "memory/ask"
GET_PICTURE = "memory/get_picture"
NAME_PLACE = "memory/name_place"
ADD_NOTE = "memory/add_note"
FORGET = "memory/forget"
PAUSE = "memory/pause"
RESUME = "memory/resume"

STATE = "memory/state"
UNSAVED_JUMP = "memory/unsaved_jump"
RETENTION = "memory/retention"
CAPTIONS = "memory/captions"
MARKERS = "memory/markers"
EVIDENCE = "memory/evidence"
DIAGNOSTICS = "/diagnostics"

TF = "tf"
TF_STATIC = "tf_static"
NAVIGATE = "navigate_to_pose"

PLAYED_IMAGE, PLAYED_DEPTH = "image", "depth"
PLAYER = "focusgraph_play"
PLAYERS = (PLAYER, "rosbag2_player")  # pictures from these nodes are a replay
