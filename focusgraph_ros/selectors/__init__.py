"""Ways to choose the clips that may answer a question."""
