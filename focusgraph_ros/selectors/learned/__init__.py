"""The Scene-Caption LLM Selector: an LLM that reads one vector a clip and writes clip ids."""
