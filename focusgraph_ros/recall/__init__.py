"""From a question to an answer, its evidence and its goals."""
