"""Reduces an error or a command to what stays the same each time that it happens."""

import re
from functools import lru_cache
from pathlib import PurePosixPath

WIDTH = 120
_FAMILIES = {
    **dict.fromkeys(("bash", "shell", "exec_command", "shell_command", "run_shell"), "shell"),
    **dict.fromkeys(("read", "read_file"), "read"),
    **dict.fromkeys(("edit", "multiedit", "edit_file", "apply_patch"), "edit"),
    **dict.fromkeys(("write", "write_file"), "write"),
}
_PREAMBLE = re.compile(
    r"(?:(?:cd|source|export|\.) [^;&\n]*(?:&&|;|\n)\s*|\w+=\S*\s+|(?:sudo|time|timeout \d+\w?) )*+"
)
_WITH_SUBCOMMAND = re.compile(
    r"python[\d.]* -m [\w.]+|(?:npm|pnpm|yarn|bun|uv|poetry|bundle) (?:run|exec) [\w:.-]+"
    r"|(?:git|gh|go|cargo|npm|npx|pnpm|yarn|bun|uv|pip3?|make|just|docker|kubectl|dotnet|mvn) [a-z][\w:-]*"
)
_NOISE = re.compile(
    r"\x1b\[[\d;]*m|</?tool_use_error>|\A(?:Exit code:? \d+|Script error:)|\[exit -?\d+\]| Note: .*"
)
_EXCEPTION = re.compile(r"^[ \t]*(?:E +)?([\w.]{0,80}(?:Error|Exception)\b:.*)", re.MULTILINE)
_COMPLAINT = re.compile(r"(?i)error|fail|fatal|not found|no such|denied|cannot|can't|invalid|unknown|missing")
_VARYING = (
    (re.compile(r"\b\w+://\S+"), "<url>"),
    (re.compile(r"^(?:/\S+/)?(?:ba|z)?sh: (?:line \d+: |\d+: )?"), ""),
    (
        re.compile(
            r"(?<![\w.~@+-])[\w.~@+-]*+(?:/[\w.~@+-]++)++/?|(?<![\w.'\"-])[\w-]++\.[a-z]{1,4}\b(?![.(\w])"
        ),
        "<path>",
    ),
    (re.compile(r"\b(?:0x[\da-f]+|(?=[a-f-]*\d)[\da-f-]{7,})\b|(?<![\w.])\d[\d.,]*+[a-z]{0,2}\b"), "<n>"),
    (re.compile(r"""(?<!\w)(["'`])[^"'`]{40,}\1"""), "<text>"),
)
_FILLER = re.compile(
    r"`[^`]*`|<\w+>|\S*[_(]\S*|\b(?:the|a|an|is|are|of|in|to|for|and|this|that|it|at|line)\b|[^a-z ]"
)


def family_of(tool: str) -> str:
    """The same name for the same tool, whichever agent has it."""
    return _FAMILIES.get(tool.lower(), tool)


@lru_cache(4096)
def shape_of(family: str, subject: str) -> str:
    """A call without its arguments: `npm run test`, `git push`, `edit`."""
    if family != "shell":
        return family
    command = _PREAMBLE.sub("", subject.strip(), count=1)
    program, *rest = command.split(maxsplit=4) or ["shell"]
    known = _WITH_SUBCOMMAND.match(" ".join([PurePosixPath(program).name, *rest]))
    return (known[0] if known else PurePosixPath(program).name)[:WIDTH]


def action_of(family: str, subject: str) -> str:
    """What a person objected to: a command's shape, or a tool and the kind of file."""
    suffix = PurePosixPath(subject).suffix[:10] if family != "shell" else ""
    return f"{family} *{suffix}" if suffix else shape_of(family, subject)


@lru_cache(4096)
def telling_line(output: str) -> str:
    """The last exception, else the first complaint, else the first line."""
    text = _NOISE.sub("", output)
    if exceptions := _EXCEPTION.findall(text):
        return str(exceptions[-1])
    lines = [line for line in map(str.strip, text.splitlines()) if line.strip("=-_. ")]
    return next(filter(_COMPLAINT.search, lines), lines[0] if lines else "")


@lru_cache(4096)
def generalised(line: str) -> str:
    line = line[: 4 * WIDTH]
    for varying, mark in _VARYING:
        line = varying.sub(mark, line)
    return " ".join(line.split())[:WIDTH]


def gist(finding: str) -> str:
    """A reviewer's first plain words, without the names of this change's code."""
    return " ".join(_FILLER.sub(" ", generalised(finding).lower()).split()[:5])
