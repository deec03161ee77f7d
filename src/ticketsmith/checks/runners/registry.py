"""The runners that Ticketsmith knows."""

from collections.abc import Sequence

from ticketsmith.checks.results import Report
from ticketsmith.checks.runners import (
    cargo,
    django,
    dotnet,
    go,
    jest,
    jvm,
    minitest,
    node,
    pytest,
    rspec,
    unittest,
)
from ticketsmith.checks.runners.runner import Runner

RUNNERS: tuple[Runner, ...] = (
    pytest.Pytest(),
    unittest.Unittest(),
    django.Django(),
    jest.Jest(),
    jest.Vitest(),
    node.NodeTest(),
    node.Mocha(),
    go.GoTest(),
    cargo.Cargo(),
    jvm.Maven(),
    jvm.Gradle(),
    rspec.Rspec(),
    minitest.Minitest(),
    dotnet.Dotnet(),
)


def read_results(runner: Runner | None, output: str, reports: Sequence[bytes]) -> Report | None:
    """What this runner reported. With no runner, what every runner whose format shows up reported."""
    readers = {type(known).read: known for known in ([runner] if runner else RUNNERS)}
    try:
        found = [report for known in readers.values() if (report := known.read(output, reports))]
    except (KeyError, TypeError, AttributeError):  # A JSON report of the wrong shape.
        return Report(finished=False)
    return sum(found[1:], found[0]) if found else None
