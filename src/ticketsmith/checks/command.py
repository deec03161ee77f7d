"""The test command, taken apart far enough to aim it at some files and to ask it for a report."""

import json
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from ticketsmith.checks.runners.registry import RUNNERS
from ticketsmith.checks.runners.runner import Call, Runner, unquoted

WORD = re.compile(r"""(?:[^\s'"\\&|;<>()`#]|(?<=\S)#|\\.|'[^']*'|"(?:\\.|[^"\\])*")+|&&|\S|\n""")
OPERATORS = frozenset("&|;<>()`#'\"\\\n")
SHELL_SETTINGS = ("cd", "export", "source", ".")
LAUNCHER = re.compile(
    r"""(?x) \w+=.* | -.* | \d+[smh]? | run | exec | (.*/)? ( env | time | timeout | nice | xvfb-run
    | python[\d.]* | pypy3? | uvx? | poetry | pipenv | pdm | hatch | coverage
    | node | npx | pnpm | yarn | cross-env | c8 | nyc | bundle | sh | bash )"""
)
PACKAGE_SCRIPT = re.compile(
    r"(?:npm|pnpm|yarn)(?: -s| --silent)?(?: run(?:-script)?)? ([\w:.-]+)(?: --(?= ))?( [^&]*)?"
)


@dataclass(frozen=True)
class TestCommand:
    """`before && runner...`, or any other text, which is run as it stands and has no `runner`."""

    __test__ = False

    text: str
    runner: Runner | None = None
    call: Call = Call(())  # noqa: RUF009
    before: str = ""
    folder: str = ""
    """Where `before` leaves the shell, from the repository's root."""
    is_compound: bool = False
    """It chains programs, and one's failure can hide another's."""

    @classmethod
    def parse(cls, text: str, package_json: bytes | None = None) -> Self:
        """`npm test` is read through the base's package.json, so that editing the script changes nothing."""
        steps = _steps(_expand_script(text.strip().removesuffix("2>&1").strip(), package_json))
        if not steps or any(map(_recognise, steps[:-1])) or not (found := _recognise(steps[-1])):
            programs = [step for step in steps if step[0] not in SHELL_SETTINGS]
            return cls(text, is_compound=len(programs) != 1)
        moves = [unquoted(step[1]) for step in steps[:-1] if step[0] == "cd" and len(step) == 2]
        folder = posixpath.normpath(posixpath.join(".", *moves))
        before = "".join(" ".join(step) + " && " for step in steps[:-1])
        return cls(text, *found, before, "" if folder == "." else f"{folder}/")

    def holds_tests(self, path: str) -> bool:
        return bool(self.runner and path.startswith(self.folder) and self.runner.holds_tests(path))

    def covers(self, path: str) -> bool:
        """As far as its words tell, it runs every test in this file."""
        if not self.runner or self.call.filters:
            return False
        inner, targets = path.removeprefix(self.folder), map(unquoted, self.call.targets)
        return not self.call.targets or any(
            self.runner.covers(self.call, target, inner) for target in targets
        )

    def only(self, files: Sequence[str]) -> Self | None:
        """The command for just these files, or None if it cannot be aimed."""
        inner = [path.removeprefix(self.folder) for path in files]
        call = self.runner.aim(self.call, inner) if self.runner and files else None
        return replace(self, text=self.before + " ".join(call.words), call=call) if call else None

    def reporting(self, folder: Path) -> str:
        return self.before + " ".join(self.runner.reporting(self.call, folder)) if self.runner else self.text


def how_to_run(command: str, test_files: Sequence[str], package_json: bytes | None = None) -> str:
    """A short command that runs just those files, or the whole command where that cannot be done."""
    parsed = TestCommand.parse(command, package_json)
    aimed = parsed.only([path for path in test_files if parsed.holds_tests(path)])
    return aimed.text if aimed else command


def _steps(text: str) -> list[list[str]]:
    """The words of each command in `a && b`. Empty if the text uses any other shell syntax."""
    steps: list[list[str]] = [[]]
    for word in WORD.findall(text):
        if word in OPERATORS:
            return []
        if word == "&&":
            steps.append([])
        else:
            steps[-1].append(word)
    return steps if all(steps) else []


def _expand_script(text: str, package_json: bytes | None, depth: int = 3) -> str:
    before, joint, last = text.rpartition("&& ")
    match = PACKAGE_SCRIPT.fullmatch(last)
    if not (match and package_json and depth) or re.search(r"\bcd ", before):
        return text
    name, arguments = match.groups("")
    try:
        scripts = json.loads(package_json)["scripts"]
        body = scripts[name] + arguments
    except (ValueError, KeyError, TypeError):
        return text
    if f"post{name}" in scripts or "npm_" in body:
        return text
    earlier = f"npm run --ignore-scripts pre{name} && " if f"pre{name}" in scripts else ""
    return _expand_script(before + joint + earlier + body, package_json, depth - 1)


def _recognise(words: Sequence[str]) -> tuple[Runner, Call] | None:
    """The runner, if only launchers such as `uv run` stand before it."""
    plain = [re.sub(r"\s", "_", unquoted(word)) for word in words]
    launchers = next((place for place, word in enumerate(plain) if not LAUNCHER.fullmatch(word)), len(plain))
    line = " ".join(plain)
    for runner in RUNNERS:
        for match in re.finditer(rf"(?:^|(?<=[ /]))(?:{runner.program})(?= |$)", line):
            if line.count(" ", 0, match.start()) <= launchers:
                length = line.count(" ", 0, match.end()) + 1
                return runner, _sort_arguments(runner, words[:length], words[length:])
    return None


def _sort_arguments(runner: Runner, program: Sequence[str], arguments: Sequence[str]) -> Call:
    options: list[str] = []
    targets: list[str] = []
    filters: list[str] = []
    awaiting: list[str] | None = None
    for word in arguments:
        name, equals, _ = unquoted(word).partition("=")
        is_option = name.startswith("-")
        if awaiting is not None and not is_option:
            awaiting.append(word)
            awaiting = None
            continue
        is_filter = name in runner.filters.split()
        is_target = runner.targets_are_files and not is_option and not name[:1].isdigit()
        place = filters if is_filter else targets if is_target else options
        place.append(word)
        awaiting = place if not equals and (is_filter or name in runner.valued.split()) else None
    return Call(tuple(program), tuple(options), tuple(targets), tuple(filters))
