"""Labelled histories for the clip selectors, and their scores on them."""
