"""Picks one of a tracker's own states for a stage of our work."""

import re
from collections.abc import Mapping
from typing import Literal

from ticketsmith.config.hosting import States
from ticketsmith.errors import UsageError

Stage = Literal["open", "in_progress", "in_review", "done"]

_NOT_PROGRESS = re.compile(
    r"won.?t|cancel|reject|declin|duplicate|invalid|obsolete|block|hold|wait", re.IGNORECASE
)
_USUAL = {
    "open": "to do|new|open",
    "in_progress": "progress|active|doing",
    "in_review": "review",
    "done": "done|closed",
}


def choose_state(stage: Stage, offered: Mapping[str, Stage | None], current: str, named: States) -> str:
    """`offered` maps each state that the ticket is in or can reach to the stage of its category."""
    wanted: str | None = getattr(named, stage)
    if wanted:
        choices = [name for name in offered if name.lower() == wanted.lower()]
    else:
        # Few workflows have a category for review: it is a state in progress, or there is none.
        stages = ("in_review", "in_progress") if stage == "in_review" else (stage,)
        choices = [
            name
            for name, its_stage in offered.items()
            if its_stage in stages and (name == current or not _NOT_PROGRESS.search(name))
        ]
    if not choices:
        raise UsageError(
            f'The ticket cannot move from "{current}" to "{wanted or stage}". '
            f"Set tickets.states.{stage} to one of: {', '.join(offered)}."
        )
    if stage == "done" and current in choices:
        return current
    usual = re.compile(_USUAL[stage], re.IGNORECASE)
    return min(choices, key=lambda name: (not usual.search(name), offered[name] != stage, name != current))
