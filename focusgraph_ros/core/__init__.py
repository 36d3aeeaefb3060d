"""The types and small helpers that every other package shares."""
