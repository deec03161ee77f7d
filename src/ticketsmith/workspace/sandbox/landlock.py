"""The Linux kernel's own sandbox, for machines where bubblewrap is missing or forbidden."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ticketsmith.config.sandbox import SandboxSettings
from ticketsmith.workspace.sandbox import restrict
from ticketsmith.workspace.sandbox.policy import Policy, Right, Sandbox, script

_DEVICES = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/shm"]


class Landlock(Sandbox):
    name = "landlock"

    def __init__(self, settings: SandboxSettings, *, own_loopback: bool, abi: int) -> None:
        super().__init__(settings)
        self._own_loopback = own_loopback
        self._abi = abi

    @property
    def limits(self) -> list[str]:
        limits = {
            "Commands can see which files exist, and change the modes and times of yours.": True,
            "Commands can list your processes, and share /dev/shm with them.": True,
            "/tmp is closed to commands; they must use $TMPDIR.": True,
            "Commands cannot use servers that they start on loopback.": not self._own_loopback,
            "A granted service's port is open on every host.": bool(self.settings.services),
            "Commands cannot use Unix sockets.": self._abi < restrict.ABI_UNIX_SOCKETS,
            "Commands can signal your processes, and so outlive a time-out.": self._abi < restrict.ABI_SCOPES,
        }
        return [limit for limit, applies in limits.items() if applies]

    def confine(self, command: Sequence[str], policy: Policy) -> list[str]:
        rules = policy.rules()
        closed = [path for path, right in rules if right is Right.HIDDEN]
        guarded = [path for path, right in rules if right is not Right.WRITE]
        read = [part for path, right in rules if right is not Right.HIDDEN for part in _around(path, closed)]
        write = [part for path, right in rules if right is Right.WRITE for part in _around(path, guarded)]
        # A hidden file must not stop its folder from being listed, or git would miss new files.
        cut = {parent for path in closed if path.is_file() for parent in path.parents}
        cut -= {parent for path in closed if path.is_dir() for parent in path.parents}
        listed = [str(path) for path, right in rules if right is not Right.HIDDEN and path in cut]
        network = "open" if policy.network else "own" if self._own_loopback else "closed"
        plan = [self._abi, network, self.settings.services, listed, ["/proc", *read], [*_DEVICES, *write]]
        return [*script("restrict.py"), json.dumps(plan), *command]


def _around(path: Path, excepted: list[Path]) -> Iterator[str]:
    """Landlock can only allow, so a folder with an exception inside is allowed piece by piece."""
    inside = [other for other in excepted if other != path and other.parts[: len(path.parts)] == path.parts]
    if not inside:
        yield str(path)
        return
    with suppress(OSError):
        for child in path.iterdir():
            if child not in inside and not child.is_symlink():
                yield from _around(child, inside)
