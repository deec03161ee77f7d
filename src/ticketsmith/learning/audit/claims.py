"""Finds what an instruction file claims, from its text alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from markdown_it import MarkdownIt

from ticketsmith.learning.audit.hedges import Hedge, hedge_of
from ticketsmith.learning.records import ClaimKind

LONGEST_LINE = 2000
_SHELLS = ("bash", "sh", "shell", "console", "zsh")
PROGRAMS = frozenset({
    "bash", "bun", "bundle", "cargo", "deno", "docker", "dotnet", "eslint", "gh", "git", "go",
    "golangci-lint", "gradle", "hatch", "jest", "jq", "just", "kubectl", "make", "mise", "mvn", "mypy",
    "node", "nox", "npm", "npx", "pdm", "pip", "pip3", "pnpm", "poetry", "pre-commit", "prettier",
    "pyright", "pytest", "python", "python3", "rake", "rg", "rspec", "ruby", "ruff", "rustc", "sh", "task",
    "terraform", "tox", "tsc", "uv", "uvx", "vitest", "yarn",
})  # fmt: skip
EXTENSIONS = frozenset({
    "bash", "c", "cc", "cfg", "cjs", "conf", "cpp", "cs", "csproj", "css", "dart", "erb", "ex", "example",
    "go", "gradle", "graphql", "h", "hpp", "html", "ini", "java", "js", "json", "jsonc", "jsx", "kt",
    "kts", "lock", "lua", "md", "mdc", "mdx", "mjs", "mk", "mod", "mts", "nix", "php", "pkl", "proto",
    "ps1", "py", "pyi", "rb", "rs", "rst", "scala", "scss", "sh", "sql", "svelte", "swift", "tf", "tmpl",
    "toml", "ts", "tsx", "txt", "vue", "xml", "yaml", "yml", "zig",
})  # fmt: skip
_WITHOUT_EXTENSION = ("Makefile", "Dockerfile", "Gemfile", "Rakefile", "justfile")

_URL = re.compile(r"https?://[^\s<>`\"')\]]+")
_SPAN = re.compile(r"(`+)([^`]+)\1")
_SENTENCE_END = re.compile(r"(?<!e\.g\.)(?<!i\.e\.)(?<=[.;])\s+(?=[A-Z*`])")
_RUNS_ON = re.compile(r"(?![-*+] |\d+\. |[#|]|```)\S")
_LINK = re.compile(r"\]\(([^()\s#]+)(?:#[^()\s]*)?\)")
_BARE_PATH = re.compile(r"(?<![^\s(*])@?((?:\.{1,2}/)?[\w.-]+(?:/[\w.-]+)+|(?<=@)[\w.-]+\.md)")
_PATH = re.compile(r"@?(/?(?:[\w.+-]+/)*[\w.+-][\w.+@-]*/?)(?::\d+(?:-\d+)?|#\S+|::?(\w+)(?:\(\))?)?")
_SYMBOL = re.compile(r"@?((?:[A-Za-z_]\w*(?:\.|::|#))*[A-Za-z_]\w*)(\(.*\))?")
_COMPOUND = re.compile(r"[A-Za-z\d]_[A-Za-z]|[a-z][A-Z]|[A-Z]{3}[a-z]{2}|^[A-Z][a-z]{4,}$")
_SCRIPT = re.compile(r"(?:npm run(?:-script)?|(?:pnpm|yarn|bun)(?: run)?) [a-z][\w:.-]*(?!\S)|npm test\b")
_TARGET = re.compile(r"(?:make|just)(?: -j\d*| -s| \w+=\S*)* [A-Za-z][\w./-]*(?!\S)")
_VERSION = re.compile(
    r"(?<![\w./-])([A-Za-z@][\w./-]{1,40}?)[*`:]{0,3}(?: v?|@\^?| ?[>=~]= ?)"
    r"(\d{1,6}(?:\.\d{1,6}){0,2})(?:\.x)?\+?(?![\w%-]|\.\d)"
)
_PRACTICE = re.compile(
    r"(?i)\b(best practice|recommended (way|approach)|(is|are) deprecated|idiomatic"
    r"|latest (stable|version))\b"
)


Use = Literal["named", "followed", "passed"]
"""A link or a script to run is `followed`, and so must be there. A command may make what it is `passed`."""
Found = Iterator[tuple[ClaimKind, str, Use]]


@dataclass(frozen=True)
class Mention:
    kind: ClaimKind
    text: str
    line: int
    context: str
    heading: str
    hedge: Hedge
    use: Use


def mentions_in(text: str) -> Iterator[Mention]:
    lines, heading = [line.strip()[:LONGEST_LINE] for line in text.split("\n")], ""
    fences = {
        number: token.info.strip().lower()
        for token in MarkdownIt().disable("inline").parse(text)
        if token.type == "fence" and token.map
        for number in range(*token.map)
    }
    for number, line in enumerate(lines):
        if number not in fences:
            heading = line if line.startswith("#") else heading
            found = [(_unwrapped(part, lines, number), _in_prose(part)) for part in _SENTENCE_END.split(line)]
        elif fences[number] in _SHELLS or (not fences[number] and line.partition(" ")[0] in PROGRAMS):
            found = [("", _in_commands(line))]
        else:
            continue
        for sentence, claims in found:
            for kind, words, use in claims:
                yield Mention(kind, words, number + 1, line, heading, hedge_of(words, sentence, heading), use)


def _unwrapped(part: str, lines: list[str], number: int) -> str:
    """The whole sentence, of which the lines above and below may hold the rest."""
    above = lines[number - 1] if number and _RUNS_ON.match(lines[number]) else ""
    below = "".join(filter(_RUNS_ON.match, lines[number + 1 : number + 2]))
    sentences = _SENTENCE_END.split(f"{above} {lines[number]} {below}")
    return next((sentence for sentence in sentences if part in sentence), part)


def _in_prose(sentence: str) -> Found:
    yield from (("url", url.rstrip(".,;:*"), "named") for url in _URL.findall(sentence))
    for _, code in _SPAN.findall(re.sub(r"\[[^\[\]]*\]\(", "(", sentence)):
        yield from _in_code(code.strip())
    plain = _SPAN.sub(" ", sentence)
    yield from (
        ("path", target, "followed")
        for target in _LINK.findall(plain)
        if ":" not in target and _is_path(target)
    )
    plain = _URL.sub(" ", re.sub(r"\[[^\[\]]*\]\([^()]*\)", " ", plain))
    for word in _BARE_PATH.findall(plain):
        if names_a_file(word.rstrip(".")):
            yield "path", word.rstrip("."), "named"
    yield from (
        ("version", f"{name} {number}", "named") for name, number in _VERSION.findall(_URL.sub("", sentence))
    )
    if _PRACTICE.search(plain):
        yield "practice", sentence.lstrip("-*# "), "named"


def _in_code(code: str) -> Found:
    if " " in code and not _SYMBOL.fullmatch(code):
        if (
            (first := code.partition(" ")[0]) in PROGRAMS
            or first == "cd"
            or first.startswith("./")
            or "=" in first
        ):
            yield from _in_commands(code)
    elif (path := _PATH.fullmatch(code)) and _is_path(path[1]):
        yield "path", path[1], "named"
        if path[2]:
            yield "symbol", path[2], "named"
    elif (symbol := _SYMBOL.fullmatch(code)) and (symbol[2] or _COMPOUND.search(symbol[1])):
        yield "symbol", symbol[1] + "()" * bool(symbol[2]), "named"


def _in_commands(line: str) -> Found:
    for command in re.split(r"&&|\|\|?|;", re.sub(r"^\$ |(^|\s)#.*|\"[^\"]*\"|'[^']*'|\s>>?\s.*", "", line)):
        command = " ".join(re.sub(r"^(\s*\w+=\S*)+", "", command).split())
        program, *arguments = command.split() or [""]
        if script := _SCRIPT.match(command):
            yield "script", script[0], "named"
        elif target := _TARGET.match(command):
            yield "target", f"{program} {target[0].split()[-1]}", "named"
        if program in PROGRAMS:
            yield "program", program, "named"
        elif program.startswith("./") and _PATH.fullmatch(program):
            yield "path", program, "followed"
        else:
            continue
        yield from _in_arguments(program, arguments)


def _in_arguments(program: str, arguments: list[str]) -> Found:
    """A flag is claimed together with the words before the first flag, which say whose it is."""
    owner = " ".join([program, *arguments]).partition(" --")[0]
    for word in arguments:
        if flag := re.match(r"--[a-z][\w-]+", word):
            yield "flag", f"{owner} {flag[0]}", "named"
        elif (path := _PATH.fullmatch(word)) and names_a_file(word) and _is_path(word):
            is_run = re.search(
                rf"\b(python3?|node|bash|sh|tsx|ruby|uv run) {re.escape(word)}$",
                owner.partition(word)[0] + word,
            )
            yield "path", path[1], "followed" if is_run else "passed"


def _is_path(text: str) -> bool:
    is_address = re.match(r"\w[\w.-]*\.[a-z]{2,3}/", text)
    is_elided = ".." in text.replace("../", "") or re.fullmatch(r"[_.-](test|spec|d)\.\w+", text)
    return not (is_address or is_elided) and (names_a_file(text) or "/" in text.lstrip("/"))


def names_a_file(path: str) -> bool:
    stem, _, extension = path.rpartition("/")[2].rpartition(".")
    return extension in (EXTENSIONS if stem else _WITHOUT_EXTENSION)
