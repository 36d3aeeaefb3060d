"""Training the request tagger."""
