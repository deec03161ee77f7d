"""Slack and Teams: what people ask for there, and the message that shows each run."""
