"""Trackers and forges: tickets come in, pull requests and comments go out."""
