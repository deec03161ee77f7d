"""Picks out of a pull request's reviews, threads and CI results what is still owed an answer."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from ticketsmith.hosting.posts import Post
from ticketsmith.hosting.pulls import Check, PullRequest, Review, Thread
from ticketsmith.pipeline.triggers.commands import read_command
from ticketsmith.records.following import Point
from ticketsmith.workspace.excerpt import excerpt

LOG_CHARACTERS = 6_000


def is_heeded(post: Post) -> bool:
    return post.may_write and not post.author.is_bot and not post.is_ours and not post.signature


def points_of(
    pull: PullRequest,
    reviews: Sequence[Review],
    threads: Sequence[Thread],
    checks: Sequence[Check],
    answered: Collection[str],
) -> list[Point]:
    """`answered` holds the keys of the points that earlier rounds have dealt with."""
    standing = {r.author.id: r.verdict for r in reviews if is_heeded(r) and r.verdict != "commented"}
    wants_changes = [r for r in reviews if standing.get(r.author.id) == r.verdict == "changes_requested"]
    # Where a verdict has no words of its own, they are in its author's comments.
    explaining = {review.author.id for review in wants_changes if not review.body}
    points = [
        *_from_reviews(reviews),
        *(point for thread in threads if (point := _from_thread(thread, answered, explaining))),
        *_from_checks(pull, checks),
    ]
    return [point for point in points if point.keys[0] not in answered]


def conflict_point(pull: PullRequest) -> Point:
    return Point(kind="conflict", keys=(f"conflict {pull.head}",), heading=f"A conflict with {pull.base}")


def _from_reviews(reviews: Sequence[Review]) -> Iterator[Point]:
    approved = {review.author.id: review.created for review in reviews if review.verdict == "approved"}
    for review in reviews:
        is_withdrawn = review.author.id in approved and approved[review.author.id] >= review.created
        if is_heeded(review) and review.body.strip() and not is_withdrawn:
            heading = f"Review by {review.author.name}"
            yield Point(kind="comment", keys=(f"review {review.id}",), heading=heading, text=review.body)


def _from_thread(thread: Thread, answered: Collection[str], explaining: Collection[str]) -> Point | None:
    """What others wrote is left out altogether. Our earlier replies stay, for the sense of what follows."""
    new = [post for post in thread.posts if _is_request(post) and f"post {post.id}" not in answered]
    if thread.is_resolved or not new:
        return None
    shown = [post for post in thread.posts if post.is_ours or is_heeded(post)]
    place = f" on {thread.path}" + (f", line {thread.line}" if thread.line else "") if thread.path else ""
    return Point(
        kind="comment",
        keys=tuple(f"post {post.id}" for post in new),
        heading=f"Comment by {new[-1].author.name}{place}",
        text=shown[0].body if len(shown) == 1 else _transcript(shown),
        thread=thread.id,
        is_pressing=bool(thread.path) or any(read_command(p.body) or p.author.id in explaining for p in new),
    )


def _is_request(post: Post) -> bool:
    command = read_command(post.body)
    return is_heeded(post) and bool(post.body.strip()) and not (command and command.verb)


def _transcript(posts: Iterable[Post]) -> str:
    return "\n".join(f"{'You' if post.is_ours else post.author.name}: {post.body}" for post in posts)


def _from_checks(pull: PullRequest, checks: Sequence[Check]) -> Iterator[Point]:
    for check in checks:
        if check.state == "failed":
            key, log = f"ci {pull.head} {check.name}", excerpt(check.log, LOG_CHARACTERS)
            yield Point(kind="ci", keys=(key,), heading=f"The CI check {check.name} failed", text=log)
