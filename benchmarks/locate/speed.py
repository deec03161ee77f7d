"""Time and memory of `smith index` and `smith locate` on a copy of a repository, beside Aider's map."""

import argparse
import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from issues import read_issues

from ticketsmith.config.environment import Environment
from ticketsmith.knowledge.index import open_index


class Bench:
    def __init__(self, folder: Path, repository: Path, copies: int) -> None:
        self.folder, self.root = folder, folder / "repository"
        self.variables = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "SMITH_HOME": str(folder / "smith"),
        }
        subprocess.run(["git", "clone", "--quiet", repository, self.root], check=True)
        # The path is part of a file's key, so each copy is indexed in full.
        for copy in range(1, copies):
            self.git("read-tree", "-u", f"--prefix=copy{copy}/", "HEAD")
        if copies > 1:
            self.git("commit", "--message", "Copy the tree")
        # Git rereads any file that is no older than its index, which a checkout in use is past.
        time.sleep(1)
        self.git("status")

    def git(self, *arguments: str) -> None:
        identity = ("-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0")
        subprocess.run(["git", *identity, *arguments], cwd=self.root, check=True, capture_output=True)

    def smith(self, *arguments: str) -> tuple[float, float, float]:
        """Seconds, CPU seconds with git's, and peak megabytes."""
        command, started = [sys.executable, "-P", "-m", "ticketsmith", *arguments], time.perf_counter()
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(command, cwd=self.root, env=self.variables, stdout=quiet, stderr=quiet)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        if status:
            raise SystemExit(f"smith {arguments[0]} failed")
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, megabytes

    def commit_edits(self) -> None:
        for path in sorted(self.root.glob("*/*/*.py"), key=lambda path: -path.stat().st_size)[:3]:
            path.write_bytes(path.read_bytes() + b"# Edited.\n")
        self.git("commit", "--all", "--message", "Edit three large files")

    async def in_process(self, tickets: list[str]) -> None:
        self.commit_edits()
        started, before = time.perf_counter(), sum(os.times()[:4])
        index = await open_index(self.folder / "smith/index", self.root, Environment(self.variables))
        report(
            "update after a commit, in process", time.perf_counter() - started, sum(os.times()[:4]) - before
        )
        times = []
        for ticket in tickets:
            started, before = time.perf_counter(), time.process_time()
            await index.locate(ticket)
            times.append((time.perf_counter() - started, time.process_time() - before))
        columns = list(zip(*times, strict=True))
        report("query in process, median", *map(statistics.median, columns))
        report("query in process, 95th percentile", *(statistics.quantiles(c, n=20)[-1] for c in columns))
        size = sum(path.stat().st_size for path in (self.folder / "smith/index").iterdir())
        print(f"{len(index.paths):,} files; the index takes {size / 1e6:.0f} MB on disk.")

    def aider(self, python: Path) -> None:
        command = [python, Path(__file__).with_name("aider_map.py"), self.root, self.folder / "aider"]
        done = subprocess.run(command, env=self.variables, capture_output=True, text=True, check=True)
        report("Aider's map, cold, without its start-up", *map(float, done.stdout.split()[-2:]))


def report(label: str, seconds: float, cpu: float, megabytes: float | None = None) -> None:
    print(
        f"| {label} | {seconds:.3f} s | {cpu:.3f} CPU s | {f'{megabytes:.0f} MB' if megabytes else ''} |",
        flush=True,
    )


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("repository", type=Path, help="a git repository of Django")
    options.add_argument("data", type=Path, help="a JSON Lines file with issues of Django")
    options.add_argument("--copies", type=int, default=1, help="make the tree this many times as large")
    options.add_argument("--aider", type=Path, help="the Python of a virtualenv with aider-chat")
    given = options.parse_args()
    tickets = [issue.text for issue in read_issues([given.data]) if issue.repo == "django/django"][-40:]
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), given.repository, given.copies)
        report("cold index, as a command", *bench.smith("index"))
        runs = [bench.smith("locate", "--", ticket) for ticket in tickets[:5]]
        report("query as a command, median", *map(statistics.median, zip(*runs, strict=True)))
        asyncio.run(bench.in_process(tickets))
        if given.aider:
            bench.aider(given.aider.absolute())


if __name__ == "__main__":
    main()
