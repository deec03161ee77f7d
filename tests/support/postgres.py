"""A real PostgreSQL on loopback. With SMITH_TEST_DATABASE=postgresql, `database_url` and `smith` use it."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.programs import require

NOBODY = 65534
PASSWORD = "pg-7Hq2vLx9TzR4"


def free_port():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        return free.getsockname()[1]


class Postgres:
    def __init__(self, durable=False):
        self.programs = Path(require("pg_ctl")).resolve().parent
        # Not under pytest's own folder, which the unprivileged user cannot enter.
        self.home, self.port = Path(tempfile.mkdtemp(prefix="postgres-")), free_port()
        self._flags = f"-h 127.0.0.1 -p {self.port} -k '' -N 200" + ("" if durable else " -F")
        self._options = {"env": {"PATH": os.environ["PATH"]}, "cwd": self.home, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            os.chown(self.home, NOBODY, NOBODY)
            self._options |= {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        self._names = (f"smith{number}" for number in itertools.count(1))

    def __enter__(self):
        self._run("initdb", "-D", "data", "-A", "trust", "-E", "UTF8", "-U", "smith", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        if (self.home / "data/postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.home, ignore_errors=True)

    def start(self):
        self._run("pg_ctl", "-D", "data", "-l", "log", "-o", self._flags, "start")

    def stop(self):
        """As in a crash: no connection is warned, and the next start replays the log."""
        self._run("pg_ctl", "-D", "data", "-m", "immediate", "stop")

    def new_database(self):
        """Gives its URL."""
        name = next(self._names)
        self._run("createdb", "-h", "127.0.0.1", "-p", str(self.port), "-U", "smith", name)
        return f"postgresql://smith:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def _run(self, program, *arguments):
        subprocess.run([self.programs / program, *arguments], check=True, **self._options)


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def database_url(request):
    """None stands for SQLite."""
    if os.environ.get("SMITH_TEST_DATABASE") == "postgresql":
        return request.getfixturevalue("postgres").new_database()
    return None
