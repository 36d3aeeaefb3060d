"""From the frames that may show a name to the things of that name. `survey.py` holds the method."""
