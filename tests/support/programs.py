"""Real programs that some tests need."""

import os
import shutil

import pytest


def missing(reason):
    """Skip the test, except where everything is meant to be installed."""
    if os.environ.get("SMITH_TEST_NO_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason)


def require(program):
    """The program's path."""
    return shutil.which(program) or missing(f"{program} is not installed")
