"""The map of things: where each is, whether it is still there, and which room it is in."""
