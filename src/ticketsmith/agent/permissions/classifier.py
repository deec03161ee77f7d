"""Judges a shell command. It is harmless only if every part of it is known to be."""

import glob
import os
import re
from collections.abc import Iterator
from itertools import islice

from ticketsmith.agent.permissions.boundary import Boundary
from ticketsmith.agent.permissions.hazards import Hazard, hazard_of
from ticketsmith.agent.permissions.readers import (
    INERT,
    NAMES_ONLY,
    NO_FILES,
    PATTERN_FIRST,
    only_reads,
    operands,
)
from ticketsmith.agent.permissions.shell_syntax import Word, parse_script

MOST_MATCHES = 5_000
MOST_FOLDERS = 16

_PLAIN_ASSIGNMENT = re.compile(r"(LC_\w+|LANG|TZ|NO_COLOR|COLUMNS|CI)=[\w./-]*|(GIT_)?PAGER=(cat)?")
_WRAPPERS = re.compile(
    r"(time( -p)?|nice( -n -?\d+)?|timeout \d[\d.]*[smh]?|env( (LC_\w+|LANG|TZ)=[\w./-]*)*|command)\n(?!-)"
    .replace(" ", "\n")
)  # fmt: skip
_XARGS = re.compile(r"xargs\n((-[0rt]|-[nPL]\n?\d+|-I\n?(\{\}|%)|--null|--no-run-if-empty)\n)*(?!-)")
_FILE_NAMES = Word("", unknown="output")


def hazards_in(command: str, boundary: Boundary, git_runs: str | None = None) -> list[Hazard]:
    """Why the command must ask; empty when it is harmless. `git_runs` says why even git must."""
    script, judge = parse_script(command), _Judge(boundary, git_runs)
    found = [hazard for words in script.commands for hazard in judge.command(words)]
    for word in script.writes:
        found += [
            Hazard(f"writes to {word.text or 'a file'}", None if word.unknown or word.is_glob else "> FILE")
        ]
        found += judge.paths([word.text], writing=True)
    found += judge.paths([word.text for word in script.reads])
    if any(word.unknown or word.is_glob for word in script.reads):
        found.append(Hazard("reads a file whose name is not written out"))
    for assignment in script.assignments:
        if not _PLAIN_ASSIGNMENT.fullmatch(assignment):
            name = assignment.partition("=")[0]
            found.append(Hazard(f"sets {name}", None if re.search(r"[$`(\[]", assignment) else f"{name}="))
    return list(dict.fromkeys([*found, *map(Hazard, script.doubts)]))


class _Judge:
    def __init__(self, boundary: Boundary, git_runs: str | None) -> None:
        self._boundary, self._git_runs = boundary, git_runs
        self._folders = [boundary.root]
        """Every place that a `cd` may have led to, the likeliest last."""

    def command(self, words: list[Word], depth: int = 0) -> Iterator[Hazard]:
        if not words or words[0].unknown or words[0].is_glob or depth > 8:
            yield Hazard("runs a program whose name is not written out")
            return
        if wrapped := _unwrapped(words):
            yield from self._shadowed(words[0].text)
            for inner in wrapped:
                yield from self.command(inner, depth + 1)
            return
        program = re.sub(r"^(/usr)?/bin/", "", words[0].text)
        known = [word for word in words[1:] if word.unknown in ("", "loop")]
        arguments = [text for word in known for text in self._expanded(word)]
        unknown: set[str] = {word.unknown for word in words if word.unknown}
        if not (only_reads(program, arguments) and only_reads(program, [word.text for word in known])):
            hazard = hazard_of([words[0].text, *arguments])
            yield Hazard(hazard.reason, None if unknown else hazard.kind, hazard.unconfined)
            if not hazard.unconfined:
                yield from self.paths(_without_pattern(program, arguments), writing=True)
            return
        if unknown and not _takes_any(program, words, unknown):
            yield Hazard(f"gives {program} arguments that are not written out")
        yield from self._shadowed(words[0].text)
        yield from self._reading(program, arguments)

    def paths(self, words: list[str], *, writing: bool = False, names_only: bool = False) -> Iterator[Hazard]:
        for word in words:
            # As in --file=.env and HEAD:.env.
            for text in {word, re.split("[=:]", word)[-1]} - {"", "/dev/null"}:
                path = self._folders[-1] / self._boundary.expand(text)
                concern = self._boundary.concern(path, writing=writing, names_only=names_only)
                # A word such as /api/users is more likely a pattern than a path.
                if concern and (not text.startswith("/") or os.path.lexists("/" + text.split("/")[1])):
                    yield Hazard(f"{text} {concern}", unconfined=True)

    def _reading(self, program: str, arguments: list[str]) -> Iterator[Hazard]:
        if program == "git" and self._git_runs:
            yield Hazard(self._git_runs, unconfined=True)
        if program not in NO_FILES:
            yield from self.paths(_without_pattern(program, arguments), names_only=program in NAMES_ONLY)
        if program == "cd":
            if len(self._folders) > MOST_FOLDERS:
                yield Hazard("changes folder too often to follow")
            else:
                self._folders += [folder / arguments[0] for folder in self._folders]

    def _shadowed(self, program: str) -> Iterator[Hazard]:
        if self._boundary.provides(program):
            yield Hazard(f"{program} is a program inside the project", program)

    def _expanded(self, word: Word) -> list[str]:
        """A file called `--output=x` turns `*` into an option, so globs are judged by what they match."""
        if not word.is_glob or word.text.startswith(("/", "~", "..")):
            return [word.text]
        some = list(islice(self._matches(word.pattern), MOST_MATCHES))
        options = self._matches("-*") if len(some) == MOST_MATCHES else ()
        return list(dict.fromkeys([*some, *options])) or [word.text]

    def _matches(self, pattern: str) -> Iterator[str]:
        for folder in self._folders:
            yield from glob.iglob(pattern, root_dir=folder)  # noqa: PTH207


def _unwrapped(words: list[Word]) -> list[list[Word]]:
    """The commands that this one merely starts, as `timeout`, `xargs` and `find -exec` do."""
    texts = ["?" if word.unknown or word.is_glob or "\n" in word.text else word.text for word in words]
    for wrapper, added in ((_WRAPPERS, []), (_XARGS, [_FILE_NAMES])):
        if (found := wrapper.match("\n".join(texts))) and (inner := words[found[0].count("\n") :]):
            return [[*inner, *added]] if not re.search(r"\{\}|%|=", inner[0].text) else []
    if texts[0] == "find" and "-exec" in texts:
        start = texts.index("-exec")
        ends = (
            n for n in range(start + 2, len(texts)) if texts[n] == ";" or texts[n - 1 : n + 1] == ["{}", "+"]
        )
        if (end := next(ends, None)) and "?" not in texts[start:end]:
            return [[*words[:start], *words[end + 1 :]], [*words[start + 1 : end], _FILE_NAMES]]
    return []


def _takes_any(program: str, words: list[Word], unknown: set[str]) -> bool:
    """Whether the program stays harmless whatever these arguments turn out to be."""
    if program == "printf":
        return not words[1].unknown
    return program in INERT and (program in NO_FILES or "variable" not in unknown)


def _without_pattern(program: str, arguments: list[str]) -> list[str]:
    """Leaves out what is plainly not a path: a search pattern, a delimiter, a name to look for."""
    takes_text = {"find": r"-i?(name|path|regex)", "cut": r"-d", "sort": r"-t", "awk": r"-F"}.get(program)
    pairs = zip(["", *arguments], arguments, strict=False)
    kept = [word for option, word in pairs if not (takes_text and re.fullmatch(takes_text, option))]
    kept = [word for word in kept if not word.startswith(("--exclude", ":!", ":(exclude)"))]
    if program in PATTERN_FIRST and not any(re.match(r"-\w*[ef]|--(file|regexp)", word) for word in kept):
        for pattern in operands(kept)[:1]:
            kept.remove(pattern)
    return kept
