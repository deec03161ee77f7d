"""Compares models, settings or instructions on tasks whose answers are known."""
