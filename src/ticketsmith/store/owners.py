"""Names the process that holds a run, so that another on the same machine can tell when it has died."""

import os
import socket
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import psutil


def this_process() -> str:
    return _name(psutil.Process())


def container_of(attempt: int) -> str:
    return f"container of attempt {attempt}"


def holds(owner: str | None, lease_until: datetime) -> bool:
    return owner is not None and lease_until > datetime.now(UTC) and not is_known_dead(owner)


def is_known_dead(owner: str) -> bool:
    """False for a process elsewhere, which only its lease can speak for."""
    machine, pid, _ = owner.rsplit(" ", 2)
    if machine != _machine():
        return False
    try:
        process = psutil.Process(int(pid))
        return process.status() == psutil.STATUS_ZOMBIE or _name(process) != owner
    except psutil.NoSuchProcess:
        return True


def _name(process: psutil.Process) -> str:
    # The start time tells a reused process id apart. Counted from boot, it ignores changes to the clock.
    return f"{_machine()} {process.pid} {process.create_time() - psutil.boot_time():.1f}"


def _machine() -> str:
    """Containers can share a host name and yet not see each other's processes."""
    with suppress(OSError):
        return f"{socket.gethostname()}/{Path(f'/proc/{os.getpid()}/ns/pid').readlink()}"
    return socket.gethostname()
