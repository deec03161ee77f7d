"""Seconds from starting `smith` on a pseudo-terminal to its prompt, and to its status line."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

RUNS = 7


def start(folder: str) -> list[float]:
    """With a model at an address that is never called."""
    variables = {
        "PATH": os.environ["PATH"],
        "HOME": f"{folder}/home",
        "TERM": "xterm",
        "SMITH_MODEL": "unused",
    }
    variables["SMITH_BASE_URL"] = "http://model.invalid/v1"
    ours, theirs = os.openpty()
    started, seen, times = time.perf_counter(), b"", []
    command = [Path(sys.executable).with_name("smith"), "--dir", f"{folder}/project"]
    with subprocess.Popen(command, env=variables, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        for mark in (b">", b"context"):
            while mark not in seen:
                seen += (chunk := os.read(ours, 65536))
                if b"\x1b[6n" in chunk:
                    os.write(ours, b"\x1b[2;1R")
            times += [time.perf_counter() - started, sum(psutil.Process(process.pid).cpu_times()[:2])]
        process.kill()
    os.close(ours)
    return times


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        Path(name, "project").mkdir()
        columns = list(zip(*(start(name) for _ in range(RUNS)), strict=True))
    for label, times in zip(
        ("prompt", "prompt, CPU", "status line", "status line, CPU"), columns, strict=True
    ):
        print(f"{label}: median {statistics.median(times):.2f} s, best {min(times):.2f} s")
    print(f"load average {os.getloadavg()[0]:.1f}")
