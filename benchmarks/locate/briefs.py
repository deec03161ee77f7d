"""How often the brief holds what the real fix changed, against its size. Run fit.py first."""

import asyncio
import re
from collections import defaultdict

import numpy as np
from fixes import changed_tests
from issues import Issue, held_out, indexed, parser, read_issues

from ticketsmith.knowledge.brief import DEFAULT_BUDGET, write_brief
from ticketsmith.knowledge.index import Index
from ticketsmith.knowledge.passages import tokens_in

BUDGETS = (1000, DEFAULT_BUDGET, 5000)


def shown_lines(text: str) -> dict[str, set[int]]:
    sections = (section.partition("\n") for section in text.split("\n\n## ")[1:])
    return {
        heading.removesuffix(" (whole)"): set(map(int, re.findall(r"(?m)^(\d+) ", body)))
        for heading, _, body in sections
    }


def holds_changed_definition(issue: Issue, index: Index, shown: dict[str, set[int]]) -> bool:
    """A definition counts when its last line is shown, or 30 of its lines: a heading alone does not."""
    return any(
        found.end in lines or len(lines & set(range(found.start, found.end))) >= 30
        for path, lines in shown.items()
        for found in index.definitions(path)
        if f"{path}::{found.qualified_name}" in issue.symbols
    )


async def main() -> None:
    options = parser(__doc__)
    options.add_argument("--every", type=int, default=1, help="take only every Nth issue")
    given = options.parse_args()
    issues = [issue for issue in read_issues(given.data) if issue.symbols][:: given.every]
    rows, test_hits = defaultdict(list), []
    async for issue, index in indexed(issues, given.repos, given.work):
        index.weights = held_out(given.work, issue.repo)
        located = await index.locate(issue.text)
        for budget in BUDGETS:
            brief = await write_brief(index, located, budget)
            shown = shown_lines(brief.text)
            has_file = bool(shown.keys() & issue.files)
            rows[budget].append(
                (tokens_in(brief.text), has_file, holds_changed_definition(issue, index, shown))
            )
        if tests := set(changed_tests(issue, given.repos)) & index.files.keys():
            test_hits.append((bool(tests & set(brief.tests[:1])), bool(tests & set(brief.tests))))

    print(f"| budget | mean tokens | a changed file | a changed definition | ({len(issues)} issues)")
    for budget, results in rows.items():
        tokens, file, definition = np.mean(results, axis=0)
        print(f"| {budget} | {tokens:.0f} | {file:.0%} | {definition:.0%} |")
    first, listed = np.mean(test_hits, axis=0)
    print(f"Of {len(test_hits)} fixes, {first:.0%} changed the test file shown, and {listed:.0%} one listed.")


if __name__ == "__main__":
    asyncio.run(main())
