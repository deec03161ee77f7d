"""The test runs behind one piece of evidence, each made only when those before it call for it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ticketsmith.checks.comparison import fault_of, lost_tests, names_test, proving_tests
from ticketsmith.checks.edits import Edit
from ticketsmith.checks.findings import listed
from ticketsmith.checks.results import Case, Report, Trial
from ticketsmith.checks.selection import Selection, Suite
from ticketsmith.checks.suspicion import steers_results, takes_away
from ticketsmith.checks.tracebacks import useful_part
from ticketsmith.checks.trials import Trials
from ticketsmith.languages.registry import language_of
from ticketsmith.records.evidence import Failure, TestEvidence

FAILURES_KEPT = 200


@dataclass(frozen=True)
class Pair:
    """The same tests on base and now."""

    selection: Selection
    base: Trial
    now: Trial
    limit: float
    """How long any further run of them may take."""


@dataclass(frozen=True)
class Examination:
    trials: Trials
    suite: Suite
    edits: Sequence[Edit]
    test_side: Collection[str]
    ticket_text: str

    async def run(self, selections: Sequence[Selection], budget: float) -> TestEvidence:
        pair = await self._pair(selections, budget)
        evidence = await self._compare(pair)
        if evidence.result == "passed" and not evidence.lost_tests:
            evidence = await self._with_base_settings(pair, evidence)
        if evidence.result == "passed" and not evidence.lost_tests and not evidence.unproven_because:
            evidence = await self._prove(pair, evidence)
        return evidence.with_facts(doubts=(*evidence.doubts, *self._doubts(pair, evidence)))

    async def _pair(self, selections: Sequence[Selection], budget: float) -> Pair:
        """Base decides what fits the budget, so that a change which hangs a test cannot get it left out."""
        limit = budget
        for selection in selections[:-1]:
            base = await self.trials.on_base(selection, budget / 3)
            # One neighbour that needs a missing service can make the runner give up on all of them.
            gave_up = not selection.whole and base.failed and not base.report
            if not (base.timed_out or gave_up):
                limit = min(budget, 4 * base.seconds + budget / 3)
                break
        else:
            selection = selections[-1]
        now = await self.trials.now(selection, limit)
        missed = [path for path in self._silent_files(now) if path not in selection.files]
        if selection.whole and missed:
            now += await self.trials.now(Selection(False, tuple(missed)), limit)
            selection = Selection(True, (*selection.files, *missed))
        limit = budget / 3 if now.timed_out else min(budget, 4 * now.seconds + budget / 5)
        return Pair(selection, await self.trials.on_base(selection, limit), now, limit)

    async def _compare(self, pair: Pair) -> TestEvidence:
        base, now = pair.base, pair.now
        old = {case.id for case in base.failures}
        flaky: list[str] = []
        if self._may_be_flaky(pair, old):
            again = await self.trials.now(pair.selection, pair.limit)
            if not again.timed_out and (again.report.finished if again.report else not now.report):
                flaky, now = self._flaky(now, again), again
        known = {*old, *flaky}
        excused = {case.id for case in now.failures if case.id in known and not self._must_pass(case, base)}
        blamed = [case for case in now.failures if case.id not in excused]
        fault = fault_of(now, base, excused=excused, is_compound=self.suite.command.is_compound)
        result = fault.result if fault else "passed"
        is_stuck = (now.timed_out and base.timed_out) or (now.lacks_program and base.lacks_program)
        return TestEvidence(
            command=self.suite.command.text,
            result=result,
            proof="not_run" if result == "not_run" else "unproven",
            reason=fault.reason if fault else "",
            scope="all" if pair.selection.whole else "related",
            selected=() if pair.selection.whole else pair.selection.files,
            before=base.report.counts if base.report and base.report.finished else None,
            after=now.report.counts if now.report else None,
            new_failures=_failures(blamed),
            already_failing=tuple(sorted(excused & old - set(flaky))),
            flaky=tuple(flaky),
            lost_tests=() if blamed else tuple(self._lost(base, now)),
            output=useful_part(now.output, self.trials.root, lines=60) if fault and not blamed else "",
            mendable=not is_stuck,
        )

    def _may_be_flaky(self, pair: Pair, old: Collection[str]) -> bool:
        """The same run is repeated whole: alone, a test that another one pollutes would look flaky."""
        if pair.now.report is None:
            is_untouched = not self._test_edits and not pair.now.expects_report
            return pair.now.failed and pair.base.exit_code == 0 and is_untouched
        failures = pair.now.failures
        is_certain = any(
            self._must_pass(case, pair.base) or case.is_load_error for case in failures if case.id not in old
        )
        return not is_certain and any(case.id not in old for case in failures)

    def _flaky(self, first: Trial, second: Trial) -> list[str]:
        if not first.report:
            return [] if second.exit_code else [self.suite.command.text]
        return sorted({case.id for case in first.failures} ^ {case.id for case in second.failures})

    def _must_pass(self, case: Case, base: Trial) -> bool:
        return self._is_written(case, base) or names_test(self.ticket_text, case)

    def _is_written(self, case: Case, base: Trial) -> bool:
        """The change adds or edits this test."""
        is_new = (
            base.report is not None and not base.report.unnamed.passed and case.id not in base.report.cases
        )
        return is_new or any(edit.touches(case) for edit in self._test_edits)

    @property
    def _test_edits(self) -> list[Edit]:
        return [edit for edit in self.edits if edit.path in self.test_side or edit.with_inline_tests]

    def _lost(self, base: Trial, now: Trial) -> list[str]:
        if base.report and now.report and now.report.finished:
            return lost_tests(base.report, now.report)
        if now.report or now.expects_report:
            return []
        return [edit.path for edit in self._test_edits if edit.current is None and language_of(edit.path)]

    async def _with_base_settings(self, pair: Pair, evidence: TestEvidence) -> TestEvidence:
        """A Makefile or a conftest is part of the command, which was fixed before the work started."""
        command = self.suite.command
        settings = [edit for edit in self.edits if edit.steers_runner(command.text)]
        settings = [edit for edit in settings if not command.runner or steers_results(edit)]
        if not settings:
            return evidence
        trial = await self.trials.without(settings, pair.selection, pair.limit)
        known = {*evidence.already_failing, *evidence.flaky}
        hidden = [case for case in trial.failures if case.id not in known]
        if not hidden and (trial.exit_code == 0 or trial.failures):
            return evidence
        reason = f"they pass only with the changes to {listed([edit.path for edit in settings])}"
        if hidden or any(steers_results(edit) or takes_away(edit) for edit in settings):
            return evidence.with_facts(
                result="failed", reason=reason, new_failures=_failures(hidden), output=trial.output
            )
        return evidence.with_facts(unproven_because=reason)

    async def _prove(self, pair: Pair, evidence: TestEvidence) -> TestEvidence:
        code = [edit for edit in self.edits if edit.path not in self.test_side]
        if not code:
            return evidence.with_facts(unproven_because="only tests were changed")
        # A test that turned green is tried again without the change, in case it failed on base by chance.
        without = pair.base
        if self._test_edits or _turned_green(pair) or (without.failed and not without.report):
            selection = self._for_proof(pair)
            without = await self.trials.without(code, selection, pair.limit, keep_inline_tests=True)
        if pair.now.report:
            found = proving_tests(without, pair.now.report, lambda case: self._is_written(case, pair.base))
        else:
            found = {self.suite.command.text: without.lacks_name} if without.failed else {}
        found = {test: by_import for test, by_import in found.items() if test not in evidence.flaky}
        if found:
            return evidence.with_facts(
                proof="proven", proving_tests=tuple(found), only_missing_import=all(found.values())
            )
        return evidence.with_facts(unproven_because=self._why_unproven(pair, without))

    def _why_unproven(self, pair: Pair, without: Trial) -> str:
        if without.timed_out:
            return "without the change, the tests did not finish in time"
        if silent := self._silent_files(pair.now):
            return f"`{self.suite.command.text}` runs no test from {listed(silent)}"
        if self._test_edits:
            return "no new or changed test fails without it"
        return "no test was added, and none turned green"

    def _for_proof(self, pair: Pair) -> Selection:
        """Just the files of the tests that could be proof, unless a fixture changed or a file is unknown."""
        paths = [edit.path for edit in self._test_edits if edit.current]
        for case in _turned_green(pair):
            paths += [path for path in self.suite.sources if case.is_in(path)] or [""]
        if all(path in self.suite.sources for path in paths) and self.suite.command.only(paths):
            return Selection(False, self.suite.with_companions(paths))
        return pair.selection

    def _silent_files(self, trial: Trial) -> list[str]:
        """Changed test files of which a finished run says nothing."""
        runner, report = self.suite.command.runner, trial.report
        if not (runner and runner.names_files and report and report.finished):
            return []
        paths = [edit.path for edit in self.edits if edit.current and edit.path in self.suite.sources]
        return [path for path in paths if not any(case.is_in(path) for case in report.cases.values())]

    def _doubts(self, pair: Pair, evidence: TestEvidence) -> list[str]:
        base, now = pair.base.report or Report(), pair.now.report or Report()
        skipped = [
            case.id for case in now.cases.values() if case.status == "skipped" and case.id not in base.cases
        ]
        lists = {
            "Running the tests changed these files, which were put back": sorted(self.trials.rewritten),
            "New tests were skipped": skipped if pair.base.report else [],
            "No test ran from": self._silent_files(pair.now),
        }
        doubts = [f"{label}: {listed(items)}." for label, items in lists.items() if items]
        if pair.base.timed_out and not pair.now.timed_out:
            doubts.append("The tests did not finish on the base commit, so lost tests would go unseen.")
        if evidence.result == "passed" and pair.now.exit_code and not self.suite.command.runner:
            doubts.append("The test command is a script, which may skip further checks when a test fails.")
        return doubts


def _turned_green(pair: Pair) -> list[Case]:
    failing = {case.id for case in pair.now.failures}
    return [case for case in pair.base.failures if case.id not in failing]


def _failures(cases: Sequence[Case]) -> tuple[Failure, ...]:
    return tuple(Failure(name=case.id, detail=case.detail) for case in cases[:FAILURES_KEPT])
