"""Reads whatever is new since last time, and brings the clusters up to date."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ticketsmith.config.settings import Settings
from ticketsmith.errors import UsageError
from ticketsmith.learning.mining import transcripts
from ticketsmith.learning.mining.clusters import find_clusters, sessions_in
from ticketsmith.learning.mining.entries import Entry
from ticketsmith.learning.mining.signals import mine_log
from ticketsmith.learning.places import agent_homes, repository_at
from ticketsmith.learning.privacy import discreet
from ticketsmith.learning.records import AgentName, Mined, MinedLog, identity
from ticketsmith.store.database import Database
from ticketsmith.store.learning import LearningStore

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

BATCH = 500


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
    miner = _Miner(settings, store)
    miner.read_files(files)
    miner.read_runs(runs)

    # The sum has a stamp of its own, so that a crash before this point only delays it.
    stamps |= miner.stored
    state = identity(len(stamps), sum(int(stamp.replace(" ", "")) for stamp in stamps.values()))
    mined = store.get(Mined) if store.stamps(Mined).get("") == state else None
    if mined is None:
        mined = _sum(store.all(MinedLog))
        store.put_all([(mined, "", state)])
    return Harvest(mined, miner.read, miner.unreadable)


class _Miner:
    def __init__(self, settings: Settings, store: LearningStore) -> None:
        self.stored: dict[str, str] = {}
        self.unreadable: list[str] = []
        self.read = 0
        self._settings, self._store = settings, store
        self._mask, self._repository_at = discreet(settings), cache(repository_at)

    def read_files(self, stamps: Mapping[str, str]) -> None:
        by_agent: dict[AgentName | None, list[str]] = defaultdict(list)
        for path in stamps:
            try:
                by_agent[transcripts.writer_of(path)].append(path)
            except OSError:
                self.unreadable.append(path)
        self._keep(dict.fromkeys(by_agent[None], MinedLog()), stamps)
        for agent, paths in by_agent.items():
            if agent:
                with closing(transcripts.connect()) as connection:
                    for start in range(0, len(paths), BATCH):
                        self._keep(
                            self._parse(connection, agent, paths[start : start + BATCH], stamps), stamps
                        )

    def read_runs(self, stamps: Mapping[str, str]) -> None:
        for run_id, stamp in stamps.items():
            from ticketsmith.learning.mining.own_runs import run_entries

            entries = run_entries(self._store.database, self._settings, run_id)
            self._keep({run_id: self._mine(entries, "ticketsmith", run_id, stamp)}, stamps)

    def _parse(
        self, connection: "DuckDBPyConnection", agent: AgentName, paths: list[str], stamps: Mapping[str, str]
    ) -> dict[str, MinedLog]:
        """A batch with a troublesome file is halved until that file stands alone, with room for long lines."""
        longest_line = transcripts.USUAL_LINE if paths[1:] else transcripts.LONGEST_LINE
        try:
            logs = transcripts.read_entries(connection, agent, paths, longest_line)
            found = {path: self._mine(entries, agent, path, stamps[path]) for path, entries in logs}
            return dict.fromkeys(paths, MinedLog()) | found
        except transcripts.Unreadable:
            if not (half := len(paths) // 2):
                self.unreadable += paths
                return {}
        first = self._parse(connection, agent, paths[:half], stamps)
        return first | self._parse(connection, agent, paths[half:], stamps)

    def _mine(self, entries: Iterable[Entry], agent: AgentName, name: str, stamp: str) -> MinedLog:
        written = datetime.fromtimestamp(int(stamp.partition(" ")[0]) / 1e9, UTC)
        return mine_log(entries, agent, name, written, self._mask, self._repository_at)

    def _keep(self, logs: Mapping[str, MinedLog], stamps: Mapping[str, str]) -> None:
        self._store.put_all((log, name, stamps[name]) for name, log in logs.items())
        self.stored |= {name: stamps[name] for name in logs}
        self.read += sum(bool(log.sessions) for log in logs.values())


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
