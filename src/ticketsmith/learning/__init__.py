"""Improves the files that steer agents, and measures whether each change helped."""
