"""A request becomes a plan, and an answer becomes words."""
