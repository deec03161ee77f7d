"""Starts and steers runs from what people do on tickets and pull requests."""
