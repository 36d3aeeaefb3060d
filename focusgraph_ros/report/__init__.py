"""A memory as one HTML page that loads nothing from outside."""
