"""Slack, on Bolt."""
