"""The operator's settings: their shape, and how they are read."""
