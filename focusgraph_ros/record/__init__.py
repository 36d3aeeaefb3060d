"""Frames become clips. Nothing here loads a model."""
