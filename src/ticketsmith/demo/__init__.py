"""A small project with a bug, its ticket, and model replies that were recorded on it."""
