"""A simulated house with exact truth: the script (`world`), its pictures, its bag and its questions."""
