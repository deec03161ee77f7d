"""The state of the learning loop, for any front end. It reads the database and nothing else."""

from collections.abc import Callable

from ticketsmith.errors import UsageError
from ticketsmith.learning.places import name_of
from ticketsmith.learning.records import Audit, Claim, Cluster, Mined, Proposal
from ticketsmith.learning.rendering import render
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


def learning_status(database: Database, wanted: Callable[[str], bool] = lambda _: True) -> LearningStatus:
    """`wanted` picks repositories."""
    store = LearningStore(database)
    mined = store.get(Mined) or Mined()
    proposals = (proposal for proposal in store.all(Proposal) if wanted(proposal.repository))
    return LearningStatus(
        logs=mined.logs,
        sessions=mined.sessions,
        clusters=tuple(cluster for cluster in mined.clusters if any(map(wanted, cluster.places))),
        proposals=tuple(sorted(proposals, key=lambda proposal: proposal.created, reverse=True)),
        stale_claims={
            audit.repository: tuple(claim for claim in audit.claims if claim.is_stale)
            for audit in store.all(Audit)
            if wanted(audit.repository)
        },
    )


def status_page(status: LearningStatus) -> str:
    """One HTML file that loads nothing and runs nothing."""
    return render("status.html", status=status, name_of=name_of)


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
    if proposal.stage == "merged" or (proposal.stage == "open" and proposal.pr_url):
        remedy = "Close it" if proposal.stage == "open" else "Revert it"
        raise UsageError(
            f"Proposal {proposal.id} is {proposal.stage}. {remedy}: {proposal.pr_url or proposal.branch}"
        )
    rejected = proposal.updated(stage="rejected", reason=reason)
    LearningStore(database).put(rejected, rejected.id)
    return rejected
