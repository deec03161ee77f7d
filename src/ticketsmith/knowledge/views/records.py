"""What a view is made of. All text comes from the repository or a model, so a front end must escape it."""

from collections.abc import Iterable
from datetime import datetime

from ticketsmith.config.complaints import suggestion
from ticketsmith.errors import UsageError
from ticketsmith.records import Record

SUBJECTS = {
    "architecture": "What the project is, its layers, and the files that the rest lean on",
    "modules": "Each module with its size, main types and dependencies",
    "features": "What the product does, as its README, routes and tests tell it",
    "workflows": "What entry points call on, background jobs, CI and scripts",
    "entry-points": "Programs, commands, HTTP routes and the public API",
    "concepts": "The domain's stored entities, main types and enumerations",
    "rules": "What the code refuses, its limits, and the rules for contributors",
    "integrations": "Outside services, libraries, hosts and environment variables",
}
_ALIASES = {"domain-concepts": "concepts", "domain": "concepts", "entrypoints": "entry-points"}
MOST_FACTS = 2000


def view_name(typed: str) -> str:
    name = "-".join(typed.lower().replace("_", " ").split())
    name = _ALIASES.get(name, name)
    if name not in SUBJECTS:
        raise UsageError(f'There is no view "{typed[:80]}". {suggestion(name[:80], SUBJECTS)}')
    return name


class Fact(Record):
    name: str
    detail: str = ""
    path: str = ""
    """A file or a folder."""
    line: int | None = None


class Section(Record):
    title: str
    facts: tuple[Fact, ...]
    """The most telling first."""
    total: int

    @classmethod
    def of(cls, title: str, facts: Iterable[Fact]) -> "Section":
        distinct = tuple(dict.fromkeys(facts))
        return cls(title=title, facts=distinct[:MOST_FACTS], total=len(distinct))


class Module(Record):
    """A node of the dependency diagram."""

    path: str
    files: int
    layer: int
    """0 is the bottom. A module mostly imports from lower layers."""
    depends_on: dict[str, int]
    """For each other module, how many of this one's files import it. The most first."""


class Remark(Record):
    """A model's interpretation, with the files that it rests on."""

    text: str
    files: tuple[str, ...]
    outdated: bool = False
    """One of those files has changed since."""


class Interpretation(Record):
    commit: str
    rebuilt: datetime
    """When it was last written whole."""
    model: str
    remarks: tuple[Remark, ...]


class View(Record):
    name: str
    commit: str | None
    """The watermark: the commit that these facts describe. None for a folder with no commits."""
    edition: int
    sections: tuple[Section, ...]
    modules: tuple[Module, ...] = ()
    """For the architecture and modules views."""
    interpretation: Interpretation | None = None
