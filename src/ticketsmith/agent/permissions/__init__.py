"""Decides what may run in the user's own folder, what must ask first, and how far it is confined."""
