"""The programs that only read, and the arguments with which that stays true."""

import re
from collections.abc import Callable
from itertools import pairwise

Arguments = list[str]
Rule = Callable[[Arguments], bool]

NO_FILES = {
    "echo", "printf", "true", "false", ":", "pwd", "whoami", "id", "groups", "uname", "arch", "nproc", "seq",
    "sleep", "basename", "dirname", "tr", "which", "whereis", "type", "date", "hostname", "uptime", "free",
    "locale", "expr", "cal", "getconf", "command",
}  # fmt: skip
"""Their arguments are not paths."""
NAMES_ONLY = {"ls", "stat", "du", "df", "find", "tree", "realpath", "readlink", "test", "cd"}
"""They never show what a file holds."""
PATTERN_FIRST = {"grep", "egrep", "fgrep", "rg", "sed", "awk", "gawk", "jq"}
INERT = {
    *(NO_FILES - {"printf", "date", "hostname", "command"}),
    "cat", "head", "tail", "wc", "ls", "stat", "du", "df", "realpath", "readlink", "grep", "egrep", "fgrep",
    "cut", "nl", "tac", "rev", "paste", "join", "comm", "cmp", "diff", "column", "fold", "fmt", "expand",
    "od", "hexdump", "strings", "md5sum", "sha1sum", "sha256sum", "sha512sum", "shasum", "cksum", "jq",
    "zcat",
}  # fmt: skip
"""No argument makes them write or start anything."""


def operands(arguments: Arguments) -> Arguments:
    return [word for word in arguments if word == "-" or not word.startswith("-")]


def _without(options: str) -> Rule:
    """Long options are matched by their first letters, since programs accept them shortened."""
    return lambda arguments: not any(re.match(options, word) for word in arguments)


def _exactly(pattern: str) -> Rule:
    return lambda arguments: bool(re.fullmatch(pattern, " ".join(arguments)))


def _one_file(options: str) -> Rule:
    """A second file would be written."""
    return _exactly(rf"({options} )*+({options}|[^\s-]\S*)?")


_REGEX = r"(?:\\.|\[\^?\]?(?:\[:\w+:\]|[^\]\[{0}\\\n])*+\]|[^{0}\\\[\n])*+"
_ADDRESS = rf"(?:[+~]?\d+(?:~\d+)?|\$|/{_REGEX.format('/')}/I?)"
_SUBSTITUTION = "|".join(
    rf"s{mark}{_REGEX.format(mark)}{mark}(?:\\.|[^{mark}\\\n])*+{mark}[gIip\d]*"
    for mark in map(re.escape, "/|#,@")
)
_SED_SCRIPT = re.compile(
    rf"(?:\s*+(?:{_ADDRESS}(?:,{_ADDRESS})?\s*+!?\s*+)?(?:\{{|(?:[pdq=lnN}}]|{_SUBSTITUTION})\s*+(?:;|$|(?=\}}))))*+"
)


def _sed(arguments: Arguments) -> bool:
    options = [word for word in arguments if word.startswith("-")]
    named = [word for option, word in pairwise(arguments) if re.fullmatch(r"-\w*e", option)]
    scripts = [*named, *operands(arguments)[:1]]
    plain = all(re.fullmatch(r"-[nErsuz]*e?|--quiet|--regexp-extended", option) for option in options)
    return plain and all(map(_SED_SCRIPT.fullmatch, scripts))


def _awk(arguments: Arguments) -> bool:
    return _without(r"(?s)-(?![Fv])|.*(system|getline|ARGV|ENVIRON|@\s*[\w\"]+[\s(\"]|print.*[>|]|\\\n)")(
        arguments
    )


_GIT_READERS = {
    "status", "log", "show", "diff", "blame", "annotate", "grep", "shortlog", "describe", "whatchanged",
    "ls-files", "ls-tree", "cat-file", "rev-parse", "rev-list", "merge-base", "name-rev", "show-ref",
    "for-each-ref", "show-branch", "diff-tree", "diff-files", "diff-index", "range-diff", "check-ignore",
    "check-attr", "count-objects", "cherry", "version", "--version",
}  # fmt: skip
_LISTING = (
    r"-[arvi]+|-n\d*|--(all|remotes|verbose|show-current|no-color|color|column)|--(sort|format|color)=.*"
)
_FILTERING = r"-l|--(list|contains|no-contains|merged|no-merged|points-at)(=.*)?"


def _lists_refs(arguments: Arguments) -> bool:
    """A name makes a branch or a tag, unless an option says that it is a filter."""
    filters = [word for word in arguments if re.fullmatch(_FILTERING, word)]
    names = operands(arguments)
    others = (word for word in arguments if word not in filters and word not in names)
    return all(re.fullmatch(_LISTING, word) for word in others) and bool(filters or not names)


_SCOPES = r"(--(local|global|system|show-origin|show-scope|name-only) ?)*"
_GIT_FORMS = {
    "branch": _lists_refs,
    "tag": _lists_refs,
    "stash": _exactly(r"(list|show)( .*)?"),
    "remote": _exactly(r"(-v|--verbose|get-url \S+)?"),
    "config": _exactly(rf"{_SCOPES}(-l|--list|list|(--get(-all|-regexp)?|get) \S+|\w+\.\S+) ?{_SCOPES}"),
    "reflog": _exactly(r"(show( .*)?|HEAD|(-n \d+ ?|-\S+ ?)*+)"),
    "worktree": _exactly(r"list( .*)?"),
    "submodule": _exactly(r"(status( --recursive)?)?"),
    "symbolic-ref": _exactly(r"((--short|-q) )*[\w/]*HEAD( --short)?"),
}


def git_subcommand(arguments: Arguments) -> Arguments:
    """What follows git's own harmless options."""
    while arguments and arguments[0] in ("-C", "-P", "--no-pager", "--no-optional-locks"):
        arguments = arguments[2 if arguments[0] == "-C" else 1 :]
    return arguments


def _git(arguments: Arguments) -> bool:
    name, *rest = git_subcommand(arguments) or ["status"]
    if not _without(r"--(ou(?!rs$)|op|ext(?!ended)|he(?!ad)|show-sig)|-[a-zA-Z]*O")(rest):
        return False
    return name in _GIT_READERS or (name in _GIT_FORMS and _GIT_FORMS[name](rest))


_VERSION = _exactly(r"--version|-V")
# Not cargo, rustc, yarn or pnpm, which start whatever program a file in the project names.
_REPORT_THEIR_VERSION = ("python", "python3", "uv", "gcc", "g++", "clang", "make", "cmake", "bash", "docker")
_RULES: dict[str, Rule] = {
    **dict.fromkeys(_REPORT_THEIR_VERSION, _VERSION),
    **dict.fromkeys(("node", "ruby", "php", "perl"), _exactly(r"--version|-v")),
    **dict.fromkeys(("pip", "pip3"), _exactly(r"--version|-V|list|freeze|show( \w[\w.-]*)+")),
    **dict.fromkeys(("awk", "gawk"), _awk),
    **dict.fromkeys(("fd", "fdfind"), _without(r"-[a-zA-Z]*[xXl]|--(exec|list)")),
    "npm": _exactly(r"--version|-v|(ls|list)( --depth[= ]\d+)?"),
    "java": _exactly(r"--?version"),
    "go": _exactly(r"version"),
    "git": _git,
    "sed": _sed,
    "cd": _exactly(r"[^-].*"),
    "command": _exactly(r"-[vV]( [\w.+-]+)+"),
    "printf": lambda arguments: _without(r"(?s)-|.*%[^a-zA-Z%]*n")(arguments[:1]),
    "test": _without(r"-[vR]$"),
    "find": _without(r"-(delete|exec|ok|fprint|fls)"),
    "rg": _without(r"--(pre(?!tty)|hostname-bin|search-zip)|-[a-zA-Z]*z"),
    "sort": _without(r"-[^-]*o|--(o|co)"),
    "uniq": _one_file(r"(-[cdDiu]+|-[fsw] ?\d+|--count)"),
    "xxd": _one_file(r"(-[pbu]|-[lscg] ?\d+)"),
    "base64": _one_file(r"(-d|--decode|-w ?\d+)"),
    "tree": _without(r"-[a-zA-Z]*[oR]"),
    "file": _without(r"-[a-zA-Z]*[CzZ]|--(co|un)"),
    "date": _exactly(r"((-u|-R|-I\w*|--utc|--iso-8601\S*) ?)*+(\+[^-]*(\S-[^-]*)*)?"),
    "hostname": _exactly(r"(-[sf])?"),
    "tar": _exactly(r"-?[vzjJ]*t[vzjJ]*f [\w./][\w./-]*"),
    "unzip": _exactly(r"-l [\w./][\w./-]*"),
}


def only_reads(program: str, arguments: Arguments) -> bool:
    return program in INERT or (program in _RULES and _RULES[program](arguments))
