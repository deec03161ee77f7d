"""Decides whether a change is delivered. Only records count here, never what a model said of its work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ticketsmith.checks.findings import blockers
from ticketsmith.events import Linted, Reviewed, Tested
from ticketsmith.records.plans import Review


@dataclass(frozen=True)
class Evidence:
    steps: Sequence[str]
    """The pipeline's steps, which say what evidence is owed."""
    tree: str
    """What is being committed. Evidence about any other tree is worth nothing."""
    criteria: Sequence[str]
    stopped: str | None
    tested: Tested | None
    linted: Linted | None
    reviews: Mapping[str, Reviewed]


def objections(evidence: Evidence) -> list[str]:
    """Why this change cannot be delivered; empty when it can."""
    found = [evidence.stopped] if evidence.stopped else []
    tested, linted = evidence.tested, evidence.linted
    if "verify" in evidence.steps:
        current = tested and tested.tree == evidence.tree
        found += blockers(tested.evidence) if tested and current else ["The final change was not tested."]
    if linted and not (linted.passed and linted.tree == evidence.tree):
        found.append("The lint command does not pass.")
    reviews = {role: done.review for role, done in evidence.reviews.items() if done.tree == evidence.tree}
    for role, review in reviews.items():
        found += review_objections(review, evidence.criteria, "QA" if role == "qa" else "The review")
    if "review" in evidence.steps and "reviewer" not in reviews:
        found.append("The final change was not reviewed.")
    return found


def review_objections(review: Review, criteria: Sequence[str], name: str = "The review") -> list[str]:
    if review.verdict == "inconclusive":
        return [f"{name} was inconclusive: {' '.join(review.findings)}"]
    found = [f"{name} found criterion {a.number} unmet: {a.evidence}" for a in review.criteria if not a.met]
    if review.verdict == "request_changes":
        found += [f"{name} asks for a change: {finding}" for finding in review.findings]
        return found or [f"{name} asks for changes, but names none."]
    return found + [f"{name} cites nothing for criterion {n}." for n in uncited(review, criteria)]


def uncited(review: Review, criteria: Sequence[str]) -> list[int]:
    cited = {answer.number for answer in review.criteria if answer.evidence.strip()}
    return [number for number in range(1, len(criteria) + 1) if number not in cited]
