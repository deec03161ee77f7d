"""Time, as the handlers of the inbox see it."""

from datetime import timedelta

CLOCK_SLACK = timedelta(seconds=2)
"""Services round their times down to the second, and their clocks are not quite ours."""


class Later(Exception):
    """A run is in the way, so the item goes back into the inbox for a while."""
