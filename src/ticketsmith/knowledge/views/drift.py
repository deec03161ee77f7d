"""How much of a model's interpretation must be paid for again after the code has moved."""

from collections.abc import Collection, Set
from datetime import datetime, timedelta
from typing import Literal

from ticketsmith.knowledge.views.records import Interpretation

Need = Literal["nothing", "refresh", "rebuild", "wait"]

LARGE_SHARE = 0.2
LEAST_LARGE = 20
REBUILD_EVERY = timedelta(days=1)


def what_is_needed(
    written: Interpretation | None, changed: Set[str] | None, files: int, now: datetime
) -> Need:
    """`changed` is None when the watermark is no longer in the history, as after a forced push."""
    if written is None:
        return "rebuild"
    if changed is None or len(changed) > max(LEAST_LARGE, files * LARGE_SHARE):
        return "rebuild" if now - written.rebuilt >= REBUILD_EVERY else "wait"
    return "nothing" if all(changed.isdisjoint(remark.files) for remark in written.remarks) else "refresh"


def as_of_now(written: Interpretation, changed: Set[str] | None, files: Collection[str]) -> Interpretation:
    """Remarks on files that have changed are marked, and those on files that are gone are left out."""
    remarks = tuple(
        remark.model_copy(update={"outdated": changed is None or not changed.isdisjoint(remark.files)})
        for remark in written.remarks
        if all(path in files for path in remark.files)
    )
    return written.model_copy(update={"remarks": remarks})
