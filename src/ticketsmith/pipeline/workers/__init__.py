"""Processes that share one queue of runs."""
