"""Reads whatever is new since last time, and brings the clusters up to date."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ticketsmith.config.settings import Settings
from ticketsmith.errors import UsageError
from ticketsmith.learning.mining.clusters import find_clusters, sessions_in
from ticketsmith.learning.places import agent_homes
from ticketsmith.learning.records import Mined, MinedLog, identity
from ticketsmith.store.database import Database
from ticketsmith.store.learning import LearningStore


@dataclass(frozen=True)
class Harvest:
    mined: Mined
    read: int
    """Logs that were new or had grown."""
    unreadable: Sequence[str]


def mine(settings: Settings, database: Database, folders: Sequence[Path] = ()) -> Harvest:
    """With no `folders`, the usual ones. What was mined is kept after its log is deleted."""
    store = LearningStore(database)
    stamps = store.stamps(MinedLog)
    files = _changed(_files(folders or _usual_folders(settings), are_named=bool(folders)), stamps)
    runs = _changed(store.ended_runs().items(), stamps)
    read, unreadable = 0, list[str]()
    if files or runs:
        from ticketsmith.learning.mining.reader import Reader

        reader = Reader(settings, store)
        reader.read_files(files)
        reader.read_runs(runs)
        read, unreadable, stamps = reader.read, reader.unreadable, stamps | reader.stored

    # The sum has a stamp of its own, so that a crash before this point only delays it.
    state = identity(len(stamps), sum(int(stamp.replace(" ", "")) for stamp in stamps.values()))
    mined = store.get(Mined) if store.stamps(Mined).get("") == state else None
    if mined is None:
        mined = _sum(store.all(MinedLog))
        store.put_all([(mined, "", state)])
    return Harvest(mined, read, unreadable)


def _sum(logs: Sequence[MinedLog]) -> Mined:
    sessions = sessions_in(logs)
    return Mined(
        logs=sum(bool(log.sessions) for log in logs),
        sessions=len(sessions),
        broken_lines=sum(log.broken_lines for log in logs),
        unknown_records=sum(log.unknown_records for log in logs),
        clusters=tuple(find_clusters(sessions)),
    )


def _changed(current: Iterable[tuple[str, str]], known: Mapping[str, str]) -> dict[str, str]:
    return {name: stamp for name, stamp in current if known.get(name) != stamp}


def _usual_folders(settings: Settings) -> list[Path]:
    homes = agent_homes(settings.environment)
    return [
        homes["claude-code"] / "projects",
        homes["codex"] / "sessions",
        homes["codex"] / "archived_sessions",
    ]


def _files(folders: Sequence[Path], *, are_named: bool) -> Iterator[tuple[str, str]]:
    """Each path, with its time of change and its size."""
    for folder in (folder.expanduser().resolve() for folder in folders):
        if are_named and not folder.exists():
            raise UsageError(
                f"There is no folder or file {folder}. Check --logs, or learning.logs in smith.yml."
            )
        for path in [str(folder)] if folder.is_file() else _under(str(folder)):
            with suppress(OSError, UnicodeEncodeError):
                status = os.stat(path.encode())  # noqa: PTH116
                yield path, f"{status.st_mtime_ns} {status.st_size}"


def _under(folder: str) -> Iterator[str]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_file():
                yield entry.path
            elif entry.is_dir(follow_symlinks=False) and entry.name not in (".git", "node_modules"):
                yield from _under(entry.path)
