"""Frames become clips, and clips become embeddings and scene graphs."""
