"""The state of the learning loop, for any front end. It reads the database and nothing else."""

from ticketsmith.errors import UsageError
from ticketsmith.learning.records import Audit, Claim, Cluster, Mined, Proposal
from ticketsmith.records import Record
from ticketsmith.store.database import Database
from ticketsmith.store.learning import LearningStore


class LearningStatus(Record):
    logs: int
    sessions: int
    clusters: tuple[Cluster, ...]
    """The most widespread first."""
    proposals: tuple[Proposal, ...]
    """Newest first. `recheck` says whether a merged one worked."""
    stale_claims: dict[str, tuple[Claim, ...]]
    """By repository, from its latest audit."""


def learning_status(database: Database) -> LearningStatus:
    store = LearningStore(database)
    mined = store.get(Mined) or Mined()
    return LearningStatus(
        logs=mined.logs,
        sessions=mined.sessions,
        clusters=mined.clusters,
        proposals=tuple(sorted(store.all(Proposal), key=lambda proposal: proposal.created, reverse=True)),
        stale_claims={
            audit.repository: tuple(claim for claim in audit.claims if claim.is_stale)
            for audit in store.all(Audit)
        },
    )


def find_proposal(database: Database, typed: str) -> Proposal:
    """The proposal with this id, or the only one whose id begins so."""
    start = typed.strip().lower()
    found = [each for each in LearningStore(database).all(Proposal) if start and each.id.startswith(start)]
    if len(found) != 1:
        problem = "More than one proposal begins with" if found else "There is no proposal"
        raise UsageError(f'{problem} "{typed}". `smith learn status` lists them.')
    return found[0]


def reject_proposal(database: Database, typed: str, reason: str = "") -> Proposal:
    proposal = find_proposal(database, typed)
    if proposal.stage in ("open", "merged"):
        remedy = "Close it" if proposal.stage == "open" else "Revert it"
        raise UsageError(
            f"Proposal {proposal.id} is {proposal.stage}. {remedy}: {proposal.pr_url or proposal.branch}"
        )
    rejected = proposal.model_copy(update={"stage": "rejected", "reason": reason})
    LearningStore(database).put(rejected, rejected.id)
    return rejected
