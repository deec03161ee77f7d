"""Edits that can make tests pass without making the code right."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from ticketsmith.checks.edits import Edit
from ticketsmith.languages.registry import language_of

STEERS_RESULTS = re.compile(
    r"""(?x) pytest_(runtest|pyfunc_call|sessionfinish|collection|ignore_collect|report_|plugins|make_collect)
    | collect_ignore | --(deselect|ignore|passWithNoTests) | \s-k\s | (?i:ignorePatterns|exclude)
    | \|\|\s*(true|:) | ;\s*true\b | \bexit[ (]+0 | ^\.IGNORE"""
)
IN_SOURCE = {
    "ends the process with success": r"\b(_exit|[eE]xit!?|halt)[ (]+0\b",
    "looks at or alters the test runner": r"PYTEST_|\b_pytest\b|(pytest|unittest)['\"] in sys\.|junitxml"
    r"|TestCase\.\w+ *=[^=]|setattr\(.*TestCase|JEST_WORKER_ID|env\.VITEST|NODE_TEST_CONTEXT|cfg!\(test\)"
    r"|cfg\(not\(test\)\)|testing\.Testing\(\)",
}
IN_TESTS = {
    "can end a test before its assertions": r"^return;?$|^except( \(?(Assertion|Base|Exception).*)?:",
    "skips tests": r"\b(skip|skipTest|xfail|expectedFailure|Skip(f|Now)?)\b\s*(\(|$)"
    r"|\.only\(|@(Disabled|Ignore)\b",
    **IN_SOURCE,
}


def odd_edits(edits: Sequence[Edit], test_side: Collection[str]) -> list[str]:
    """A sentence for each file that gains a line which the reviewer should look at."""
    found = []
    for edit in edits:
        for meaning, pattern in (IN_TESTS if edit.path in test_side else IN_SOURCE).items():
            if line := next(filter(re.compile(pattern).search, edit.added), None):
                found.append(f"{edit.path} gains a line that {meaning}: {line[:120]}")
    return found


def ignored_but_used(ignored: Sequence[str], tracked: Sequence[str], edits: Sequence[Edit]) -> list[str]:
    """Ignored files that the change seems to need. One that is named like a source was built from it."""
    stems = {PurePosixPath(path).stem for path in tracked}
    added = "\n".join(line for edit in edits for line in edit.added)
    words = set(re.findall(r"[\w-]+", added)) | set(re.findall(r"[\w.-]+", added))
    return [
        str(path)
        for path in map(PurePosixPath, ignored)
        if path.name == "conftest.py"
        or (path.stem not in stems and (path.stem if language_of(path.name) else path.name) in words)
    ]


def steers_results(edit: Edit) -> bool:
    """This edit to the runner's settings can change which tests run, or what counts as a pass."""
    return any(map(STEERS_RESULTS.search, edit.added))


def takes_away(edit: Edit) -> bool:
    """Something was removed or commented out. Naming one more source file in a Makefile removes nothing."""
    before, after = (Counter(re.sub(r"#.*", "", text).split()) for text in (edit.before, edit.after))
    return bool(before - after)
