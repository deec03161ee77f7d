"""What the learning loop finds and decides. These are stored as JSON, so their fields are a stored format.

A `repository` is the folder of a main work tree, or a URL.
"""

import hashlib
from datetime import date, datetime
from typing import Literal, Self

from ticketsmith.records import Record
from ticketsmith.records.remedies import Edit, Hook, Move, Verdict

Signal = Literal["tool_error", "retry", "user_correction", "inefficiency", "repair", "review_finding"]
AgentName = Literal["claude-code", "codex", "ticketsmith"]
ClaimKind = Literal["path", "symbol", "script", "target", "program", "flag", "version", "url", "practice"]
Stage = Literal["skipped", "vetoed", "proposed", "open", "merged", "rejected", "outdated"]
Effect = Literal["helped", "no_effect", "worse", "too_early"]


def identity(*parts: object) -> str:
    """An id that follows from what a thing is, and so is the same in every run."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:10]


class Glitch(Record):
    """One signal with one fingerprint, in one session."""

    signal: Signal
    fingerprint: str
    incidents: int
    at: datetime
    example: str
    """The first incident, masked. For the analyst, and never for a pull request."""


class Session(Record):
    id: str
    agent: AgentName
    repository: str
    started: datetime
    glitches: tuple[Glitch, ...] = ()


class MinedLog(Record):
    sessions: tuple[Session, ...] = ()
    broken_lines: int = 0
    unknown_records: int = 0


class Sample(Record):
    session: str
    agent: AgentName
    at: datetime
    incidents: int
    example: str


class Week(Record):
    start: date
    sessions: int
    affected: int


class Cluster(Record):
    id: str
    signal: Signal
    fingerprint: str
    repository: str | None
    """None when it is seen across repositories."""
    seen_in: tuple[str, ...]
    """Repositories, the most affected first."""
    agents: tuple[AgentName, ...]
    sessions: int
    incidents: int
    out_of: int
    """All sessions of those agents in its scope, affected or not."""
    first_seen: datetime
    last_seen: datetime
    samples: tuple[Sample, ...]
    trend: tuple[Week, ...]

    @property
    def places(self) -> tuple[str, ...]:
        return (self.repository,) if self.repository else self.seen_in


class Mined(Record):
    """The sum of every log read so far."""

    logs: int = 0
    sessions: int = 0
    broken_lines: int = 0
    unknown_records: int = 0
    clusters: tuple[Cluster, ...] = ()


class Claim(Record):
    file: str
    line: int
    kind: ClaimKind
    claim: str
    context: str = ""
    """The line that makes it."""
    verdict: Verdict = "unknown"
    reason: str = ""
    explored: datetime | None = None
    """When an explorer gave the verdict. None if code did."""

    @property
    def key(self) -> tuple[str, str, str]:
        return self.file, self.kind, self.claim

    @property
    def is_stale(self) -> bool:
        return self.verdict in ("dead", "changed")


class Audit(Record):
    repository: str
    at: datetime
    files: tuple[str, ...]
    claims: tuple[Claim, ...]


def subject_of(repository: str, cluster: Cluster | None, claim: Claim | None) -> str:
    """What a proposal is about. An error and its retries are one subject, here or across repositories."""
    if cluster:
        return identity(repository, cluster.signal.replace("retry", "tool_error"), cluster.fingerprint)
    return identity(repository, claim and claim.key)


class Rate(Record):
    affected: int
    sessions: int

    @property
    def share(self) -> float:
        return self.affected / self.sessions if self.sessions else 0.0

    def __str__(self) -> str:
        return f"{self.affected} of {self.sessions}"


class Recheck(Record):
    effect: Effect
    before: Rate
    after: Rate
    interval: tuple[float, float]
    """95% bounds on the change in the share of sessions affected. Below zero is better."""

    @property
    def change(self) -> str:
        return "95% interval {:+.0f} to {:+.0f} points".format(*(100 * bound for bound in self.interval))


class Proposal(Record):
    id: str
    repository: str
    """The one that owns the files."""
    file: str = "AGENTS.md"
    """The instruction file concerned."""
    cluster: Cluster | None = None
    """As it stood when this was proposed. A proposal has a cluster or a claim."""
    claim: Claim | None = None
    undoes: str | None = None
    """The id of the proposal that this withdraws."""
    move: Move
    title: str
    diagnosis: str
    expected_effect: str = ""
    edits: tuple[Edit, ...] = ()
    hook: Hook | None = None
    diff: str = ""
    stage: Stage
    reason: str = ""
    """Why it was vetoed, rejected or outdated."""
    created: datetime
    cost_usd: float | None = 0.0
    branch: str | None = None
    pr_number: int | None = None
    pr_url: str | None = None
    merged: datetime | None = None
    recheck: Recheck | None = None

    @property
    def subject(self) -> str:
        return subject_of(self.repository, self.cluster, self.claim)

    def updated(self, **fields: object) -> Self:
        return self.model_copy(update=fields)

    @property
    def log_path(self) -> str:
        return f".smith/learning/{self.id}.md"


class Round(Record):
    """A scheduled round, stored so that no second server begins it."""

    project: str
    begun: datetime
