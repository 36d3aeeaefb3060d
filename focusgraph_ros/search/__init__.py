"""Finding the sightings of one thing."""
