"""Clips become vectors and scene graphs."""
