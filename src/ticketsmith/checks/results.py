"""One test run's results, in the same shape for every runner."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from ticketsmith.records.evidence import Counts

Status = Literal["passed", "failed", "skipped"]


@dataclass(frozen=True)
class Case:
    id: str
    status: Status
    name: str = ""
    """As it is spelled in the source. Blank when this stands for a file or package that would not load."""
    file: str = ""
    """The end of its path, where the runner tells."""
    detail: str = ""

    @property
    def is_load_error(self) -> bool:
        return self.status == "failed" and not self.name

    def is_in(self, path: str) -> bool:
        return bool(self.file) and (f"/{path}".endswith(f"/{self.file}") or self.file.endswith(f"/{path}"))


@dataclass(frozen=True)
class Report:
    cases: dict[str, Case] = field(default_factory=dict)
    unnamed: Counts = field(default_factory=Counts)
    """Tests that the runner counted without naming them."""
    finished: bool = True

    @classmethod
    def of(cls, cases: Iterable[Case], totals: Counts | None = None, *, finished: bool = True) -> Self:
        """`totals` are the runner's own, which may count more tests than it names."""
        seen: Counter[str] = Counter()
        by_id = {}
        for case in cases:
            seen[case.id] += 1
            unique = replace(case, id=f"{case.id} [{seen[case.id]}]") if seen[case.id] > 1 else case
            by_id[unique.id] = unique
        named = Counter[str](case.status for case in by_id.values())
        unnamed = {status: max(0, count - named[status]) for status, count in totals or Counts()}
        return cls(by_id, Counts(**unnamed), finished)

    @property
    def counts(self) -> Counts:
        return Counts(
            **(Counter[str](case.status for case in self.cases.values()) + Counter(dict(self.unnamed)))
        )

    @property
    def failures(self) -> list[Case]:
        return [case for case in self.cases.values() if case.status == "failed"]

    def status_of(self, test: str) -> Status | None:
        return case.status if (case := self.cases.get(test)) else None

    def __add__(self, other: "Report") -> "Report":
        """A test that ran in both has failed if it failed in either."""
        cases = self.cases | other.cases | {case.id: case for case in self.failures}
        unnamed = Counts(**(Counter(dict(self.unnamed)) + Counter(dict(other.unnamed))))
        return Report(cases, unnamed, self.finished and other.finished)
