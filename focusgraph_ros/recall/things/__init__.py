"""Answers from the things, the rooms and the way driven. `answers.py` has one method for each question."""
