"""What the embeddings extra adds to the held-out ranker, at several weights. Run fit.py first."""

import asyncio
from collections import defaultdict

import numpy as np
from issues import held_out, indexed, parser, read_issues

from ticketsmith.knowledge.shelf import Shelf

WEIGHTS = (0, 0.25, 0.5, 0.75, 1)


async def main() -> None:
    options = parser(__doc__)
    options.add_argument("--skip", nargs="*", default=[], help="repositories to leave out, to save time")
    given = options.parse_args()
    issues = [issue for issue in read_issues(given.data) if issue.repo not in given.skip]
    ranks = defaultdict(list)
    async for issue, index in indexed(issues, given.repos, given.work):
        index.weights = held_out(given.work, issue.repo)
        right = [index.numbers[path] for path in issue.files]
        texts = {"ticket": issue.text, "title": issue.title}
        scores = {part: np.log(index.search(text).chances + 1e-30) for part, text in texts.items()}
        index.embed(Shelf(given.work / "index"))
        for part, text in texts.items():
            nearness = index.meanings.nearness(text, index.corpus.size)
            for weight in WEIGHTS:
                fused = scores[part] + weight * nearness
                ranks[part, weight].append((fused >= fused[right].min()).sum())
    print(f"| text | weight | Acc@1 | Acc@5 | ({len(issues)} issues)")
    for (part, weight), found in ranks.items():
        first, among = (np.mean(np.array(found) <= k) for k in (1, 5))
        print(f"| {part} | {weight} | {first:.1%} | {among:.1%} |")


if __name__ == "__main__":
    asyncio.run(main())
