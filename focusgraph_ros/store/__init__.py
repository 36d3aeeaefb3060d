"""The memory file. No other package holds SQL."""
