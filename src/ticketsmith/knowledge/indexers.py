"""Turns batches of files into segments: a few in this process, many in processes of their own.

Parsing a large repository leaves 100 MB that the allocator never hands back, and holds the interpreter's
lock for seconds. A process of its own takes both away with it. `multiprocessing` will not do, since it
runs a library user's script a second time.
"""

import asyncio
import os
import pickle
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from ticketsmith.errors import SmithError
from ticketsmith.knowledge.documents import Document, Role, file_document
from ticketsmith.knowledge.inversion import invert
from ticketsmith.knowledge.segment import Segment

Batch = list[tuple[int, str, bytes | Role]]
"""Each file's key and path, with its content or the reason why that is not read."""
Indexer = Callable[[Batch], Awaitable[Segment]]


@asynccontextmanager
async def indexer_here() -> AsyncIterator[Indexer]:
    yield lambda batch: asyncio.to_thread(_index, batch)


@asynccontextmanager
async def indexer_apart() -> AsyncIterator[Indexer]:
    search_path = os.pathsep.join(filter(os.path.isabs, sys.path))
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", __name__),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        env={"PYTHONPATH": search_path, "OPENBLAS_NUM_THREADS": "1"},
        start_new_session=True,
    )

    async def index(batch: Batch) -> Segment:
        assert process.stdin
        assert process.stdout
        process.stdin.write(pickle.dumps(batch))
        try:
            size = int.from_bytes(await process.stdout.readexactly(8))
            return Segment.decode(await process.stdout.readexactly(size))
        except asyncio.IncompleteReadError:
            raise SmithError(f"Indexing died near {batch[0][1]}. Check that there is memory free.") from None

    try:
        yield index
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.communicate()


def _index(batch: Batch) -> Segment:
    return invert(
        Document(key, content) if isinstance(content, Role) else file_document(key, path, content)
        for key, path, content in batch
    )


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError):  # Ticketsmith has gone.
        while True:
            encoded = _index(pickle.load(sys.stdin.buffer)).encode()
            sys.stdout.buffer.write(len(encoded).to_bytes(8) + encoded)
            sys.stdout.buffer.flush()
