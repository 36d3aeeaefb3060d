"""The `focusgraph` command."""
