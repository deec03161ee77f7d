"""Make Aider's repository map of a folder. Run by speed.py, with the Python that Aider is installed in."""

import subprocess
import sys
import time
from pathlib import Path

from aider.io import InputOutput
from aider.repomap import RepoMap


class Counter:
    """Aider wants a model only to count tokens."""

    def token_count(self, text: str) -> int:
        return len(text) // 4


root, cache = map(Path, sys.argv[1:])
listed = subprocess.run(["git", "-C", root, "ls-files", "-z"], capture_output=True, text=True, check=True)
files = [str(root / name) for name in listed.stdout.split("\0")[:-1]]
RepoMap.TAGS_CACHE_DIR = str(cache)
wall, cpu = time.perf_counter(), time.process_time()
repo_map = RepoMap(1024, str(root), Counter(), InputOutput(pretty=False, fancy_input=False))
if not repo_map.get_repo_map([], files):
    raise SystemExit("Aider made no map.")
print(f"\n{time.perf_counter() - wall} {time.process_time() - cpu}")
