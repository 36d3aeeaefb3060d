"""All that an ingest with fake models loads, for a server that forks many of them."""

import recordings  # noqa: F401

import focusgraph_ros.index.backlog  # noqa: F401
from focusgraph_ros.core.noun_phrases import mentions

mentions("A red box.")  # which reads the lexicon
