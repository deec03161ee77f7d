"""How often the shell classifier asks: python benchmarks/commands/measure.py LIST. No command is run."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from ticketsmith.agent.permissions.boundary import Boundary
from ticketsmith.agent.permissions.classifier import hazards_in
from ticketsmith.config.environment import Environment


def misjudged(listing: Path) -> dict[str, tuple[int, list[str]]]:
    """For each label, how many commands have it and which were judged otherwise. ⏎ is a line break."""
    found = {}
    with TemporaryDirectory() as folder:
        root = Path(folder, "project").resolve()
        boundary = Boundary(root, Environment({"HOME": f"{folder}/home"}))
        for section in listing.read_text().split("## ")[1:]:
            label, *lines = filter(None, section.splitlines())
            asks = {line: bool(hazards_in(line.replace("⏎", "\n"), boundary)) for line in lines}
            found[label] = len(asks), [line for line in asks if asks[line] == (label == "read-only")]
    return found


if __name__ == "__main__":
    for label, (count, wrong) in misjudged(Path(sys.argv[1])).items():
        print(f"{label}: {count - len(wrong)} of {count} right", *wrong, sep="\n  ")
