"""Says why nothing was started, once, so that no two bots can talk each other into a loop."""

from collections.abc import Iterable
from datetime import datetime

from ticketsmith.hosting.posts import Post


def has_been_said(text: str, posts: Iterable[Post], since: datetime | None = None) -> bool:
    recent = (post for post in posts if since is None or post.created >= since.replace(microsecond=0))
    return any(post.is_ours and _letters(text) in _letters(post.body) for post in recent)


def _letters(text: str) -> str:
    """Some trackers keep a comment in a format of their own, and hand back other Markdown than they got."""
    return "".join(filter(str.isalnum, text))
