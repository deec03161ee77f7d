"""Failures that a person can act on. Each message is one line: what happened, then what to do."""


class SmithError(Exception):
    """The work could not be done."""

    exit_code = 1


class UsageError(SmithError):
    """The command, a setting or a key is wrong, so trying again unchanged will not help."""

    exit_code = 2


class Unavailable(SmithError):
    """An outside service did not answer, even after retries. The same work may succeed later."""


class NotFound(UsageError):
    """Nothing has that id or name."""
