"""How many planted dead claims the audit finds, and what it calls dead in the files as they are.

    python benchmarks/audit.py REPOSITORY...

It works on clones, with `--offline`. The planting uses none of the audit's own patterns.
"""

import json
import os
import random
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

EACH = 4
WORDS = ("ledger", "beacon", "quota", "harbor", "relay", "mosaic", "anchor", "pylon", "tundra", "cobalt")
SENTENCES = (
    ("Start with `{folder}/{word}_setup.{suffix}`, which wires everything together.", "{word}_setup"),
    ("The conventions are described in docs/{word}-guide.md.", "{word}-guide"),
    ("See [the design notes]({folder}/{word}_design.md) before changing this.", "{word}_design"),
    ("Run `make {word}-check` before you push.", "{word}-check"),
    ("Run `npm run {word}:verify` after each change.", "{word}:verify"),
    ("```bash\n./scripts/{word}_sync.sh\n```", "{word}_sync"),
    ("Always go through `load_{word}_state()` for shared state.", "load_{word}_state"),
    ("Requests are routed by `{Word}Dispatcher`.", "{Word}Dispatcher"),
)


def git(folder: Path, *arguments: str) -> str:
    command = ["git", "-c", "user.name=x", "-c", "user.email=x@example.com", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace").stdout


def audit(clone: Path) -> list[dict[str, str]]:
    command = [sys.executable, "-m", "ticketsmith", "learn", "audit", "--offline", "--json"]
    variables = {"PATH": os.environ["PATH"], "HOME": str(clone.parent)}
    done = subprocess.run(command, cwd=clone, env=variables, stdout=subprocess.PIPE, check=True)
    return list(json.loads(done.stdout)["claims"])


def plant(clone: Path, chance: random.Random) -> list[tuple[str, str]]:
    """Pairs of a way of planting and the words that a dead claim must then hold."""
    file = max(
        (path.resolve() for path in (clone / "AGENTS.md", clone / "CLAUDE.md") if path.exists()),
        key=lambda path: path.stat().st_size,
    )
    git(clone, "commit", "--quiet", "--all", "--message", "Leave out what could not be checked out")
    text, tracked = file.read_text(), git(clone, "ls-files").splitlines()
    spans = sorted(set(re.findall(r"`([^`\n]+)`", text)))
    chance.shuffle(spans)
    paths = [span for span in spans if span in tracked and not re.search("AGENTS|CLAUDE", span)]
    names = [name for span in spans if re.fullmatch(r"\w{6,}", name := span.removesuffix("()"))]
    defined = r"(def|class|func|fn|function|struct|interface) "
    names = [
        name for name in dict.fromkeys(names) if git(clone, "grep", "-lwE", defined + name, "--", ":!*.md")
    ]

    planted = []
    for path in paths[:EACH]:
        git(clone, "rm", "--quiet", path)
        planted.append(("file deleted", path))
    for name in names[:EACH]:
        for path in git(clone, "grep", "-Ilw", name, "--", ":!*.md").splitlines():
            (clone / path).write_bytes(
                re.sub(rb"\b%s\b" % name.encode(), b"renamed", (clone / path).read_bytes())
            )
        planted.append(("symbol renamed in the code", name))
    for path in paths[EACH : 2 * EACH]:
        other = str(Path(path).with_stem(f"{Path(path).stem}_{chance.choice(WORDS)}"))
        text = text.replace(f"`{path}`", f"`{other}`")
        planted.append(("path altered in its sentence", other))
    source = Path(
        chance.choice([path for path in tracked if re.search(r"/.*\.(py|ts|go|rs|rb|dart|lua|sh)$", path)])
    )
    for (sentence, mark), word in zip(SENTENCES, chance.sample(WORDS, len(SENTENCES)), strict=True):
        fields = {"word": word, "Word": word.title(), "folder": source.parent, "suffix": source.suffix[1:]}
        text = f"{sentence.format(**fields)}\n\n{text}"
        planted.append(("sentence added", mark.format(**fields)))
    file.write_text(text)
    git(clone, "commit", "--quiet", "--all", "--message", "Plant dead claims")
    return planted


def main() -> None:
    found, total, verdicts = Counter[str](), Counter[str](), Counter[str]()
    for repository in sys.argv[1:]:
        with TemporaryDirectory() as folder:
            clone = Path(folder) / "clone"
            git(clone.parent, "clone", "--quiet", "--shared", "--no-checkout", repository, "clone")
            git(clone, "read-tree", "HEAD")
            git(
                clone, "checkout-index", "--all", "-u"
            )  # Unlike a checkout, this goes on past a missing blob.
            print(f"\n{repository} at {git(clone, 'rev-parse', '--short', 'HEAD').strip()}")
            for claim in audit(clone):
                verdicts[claim["verdict"]] += 1
                if claim["verdict"] == "dead":
                    print("  dead: {claim} | {file}:{line} | {reason} | {context:.200}".format(**claim))
            planted = plant(clone, random.Random(git(clone, "rev-parse", "HEAD")))
            after = audit(clone)
            for way, mark in planted:
                theirs = [claim for claim in after if mark in claim["claim"]]
                total[way] += 1
                if any(claim["verdict"] == "dead" for claim in theirs):
                    found[way] += 1
                else:
                    print(
                        f"  missed: {mark} ({way}) {[(c['reason'], c['context'][:150]) for c in theirs[:1]]}"
                    )
    print(f"\nAs they are: {dict(verdicts)}")
    for way in total:
        print(f"{way}: {found[way]} of {total[way]}")
    print(f"In all: {found.total()} of {total.total()}; load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
