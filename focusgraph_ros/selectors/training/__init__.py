"""Training data for the Scene-Caption LLM Selector, its training and its scores."""
