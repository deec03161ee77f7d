"""Processor time and result size of grep: python -m benchmarks.tools FOLDER

The second round lists every file ten times over, which stands for a project ten times the size.
"""

import asyncio
import sys
import time
from pathlib import Path

from ticketsmith.agent.tools.grep import Grep
from ticketsmith.agent.tools.selection import list_folder
from ticketsmith.agent.tools.workbench import Workbench
from ticketsmith.workspace.files import Files

PATTERNS = ("get_order_by", r"def \w+_sql\(", "self")


async def measure(files, paths):
    async def list_files():
        return paths

    bench = Workbench(files, None, list_files, writable=False)
    for pattern in PATTERNS:
        started = time.process_time()
        result = await Grep(pattern=pattern).run(bench)
        seconds = time.process_time() - started
        print(f"{len(paths):>6} files  {pattern:<16} {seconds:5.2f} s  {len(result.encode())} bytes")


async def main(folder):
    files = Files(folder)
    paths = await list_folder(files)
    await measure(files, paths)
    await measure(files, paths * 10)


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
