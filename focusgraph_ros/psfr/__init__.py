"""Patchwise sparse-flow retention: section 3.4 of the FocusGraph paper."""
