"""Judges a claim from the repository's own files. In doubt the verdict is `unknown`, never `dead`."""

import os
import posixpath
import re
from fnmatch import fnmatchcase

from ticketsmith.learning.audit.checkout import Checkout
from ticketsmith.learning.audit.claims import EXTENSIONS, Mention
from ticketsmith.learning.audit.declared import Declared, agrees, plain_name
from ticketsmith.learning.instructions import is_on_demand
from ticketsmith.records.remedies import Verdict

Finding = tuple[Verdict, str]

CURRENT: Finding = ("current", "")
_PLACEHOLDER = re.compile(
    r"(?i:(?<![a-z])(foo|bar|baz|xxx+|yyyy?|nnn+|your|my|some|something|specific|example|sample|path/to|name|file|filename|new)(?![a-z]))"
    r"|(?<![A-Za-z])([XYN]|[A-Z]{2,}-[A-Z]+)(?![A-Za-z])|^(My|Foo|Your)[A-Z]|Xxx|_case$|[lb]Case$"
)
_SAID_TO_BE_CODE = r"(?:function|class|method|helper|struct|trait|interface|type|module|fixture|hook|component|constant|macro|decorator|enum)"
_PACKAGE_COMMANDS = re.compile(r"(pnpm|yarn|bun) [^: ]+$")
_FLAG_PARSER = re.compile(r"""["'\s(|]--[a-z][\w-]+["')|=]""")


class Rules:
    def __init__(self, checkout: Checkout) -> None:
        self.checkout, self.declared = checkout, Declared(checkout)

    def judge(self, file: str, mention: Mention) -> Finding | None:
        """None if it turns out to be no claim."""
        match mention.kind:
            case "path":
                finding = self._path(file, mention)
            case "symbol":
                finding = self._symbol(file, mention)
            case "script":
                finding = self._script(file, mention.text)
            case "target":
                finding = self._target(file, mention.text)
            case "flag":
                finding = self._flag(mention.text)
            case "version":
                finding = self._version(mention.text)
            case _:
                finding = "unknown", "It cannot be checked against the repository."
        if (
            finding
            and finding[0] in ("dead", "changed")
            and (mention.is_hedged or _PLACEHOLDER.search(mention.text))
        ):
            return "unknown", f"{finding[1]} But this may be an example, an output or a ban."
        return finding

    def _path(self, file: str, mention: Mention) -> Finding | None:
        checkout, places = self.checkout, places_of(file, mention.text)
        name = posixpath.normpath(mention.text).lstrip("/")
        if name in checkout.endings or any(os.path.lexists(checkout.root / place) for place in places):
            return CURRENT
        folder, _, base = name.rpartition("/")
        is_file, existed = base.rpartition(".")[2] in EXTENSIONS, bool({name, *places} & checkout.past_paths)
        has_home = bool(folder) and (name.partition("/")[0] in checkout.endings or name.startswith("../"))
        if not (is_file or existed or has_home or mention.text.endswith("/")):
            return None
        if not places or checkout.ignored.intersection(places):
            return "unknown", "Git ignores it, or it lies outside the repository."
        if not is_file and any(f"{name}.{extension}" in checkout.endings for extension in EXTENSIONS):
            return CURRENT
        namesakes = (
            [path for path in checkout.paths if path.endswith(f"/{base}") or path == base] if is_file else []
        )
        if existed and len(namesakes) == 1:
            return "changed", f"It has moved to {namesakes[0]}."
        if existed and (folder or base not in checkout.in_code):
            return "dead", "It was deleted."
        if (
            is_on_demand(file)
            or mention.is_argument
            or mention.text.startswith("/")
            or not (has_home or is_file)
        ):
            return "unknown", "It is not in the repository, and may not be meant to be."
        if base in checkout.in_code and not namesakes:
            return "unknown", "It is not in the repository, but the code names it, and may make it."
        if len(namesakes) == 1:
            return "changed", f"There is no such path, but there is {namesakes[0]}."
        return "dead", "There is no such path."

    def _symbol(self, file: str, mention: Mention) -> Finding:
        name, checkout = last_name(mention.text), self.checkout
        if (
            name in checkout.in_code
            or name in checkout.endings
            or any(f"{name}.{each}" in checkout.endings for each in EXTENSIONS)
        ):
            return CURRENT
        if name in checkout.once_in_code:
            return "dead", "It was removed from the code."
        written = rf"`@?{re.escape(mention.text.removesuffix('()'))}[^`]*`\**"
        is_ours = re.search(
            rf"{written} {_SAID_TO_BE_CODE}|{_SAID_TO_BE_CODE} \**{written}|`[^` ]+\.({'|'.join(EXTENSIONS)})\b",
            mention.context,
        )
        if (
            (is_ours or mention.text.endswith("()"))
            and name not in checkout.in_prose
            and not is_on_demand(file)
        ):
            return "dead", "No file has this name in it."
        return "unknown", "It is not in the code, and may be a library's."

    def _script(self, file: str, command: str) -> Finding | None:
        name = command.split()[-1]
        if name in self.declared.scripts or name in self.checkout.endings:
            return CURRENT
        if _PACKAGE_COMMANDS.match(command) or "." in name:
            return None
        if is_on_demand(file) or (not command.startswith(("npm", "pnpm")) and name in self.declared.versions):
            return "unknown", "No package.json has this script, but it may be a program or another project's."
        return "dead", "No package.json has this script."

    def _target(self, file: str, command: str) -> Finding:
        program, name = command.split()
        targets = self.declared.targets[program]
        if name in targets:
            return CURRENT
        is_generated = not targets and bool(
            self.checkout.endings & {"CMakeLists.txt", "configure", "configure.ac"}
        )
        patterns = (re.sub(r"%|\$[({].*[)}]", "*", target) for target in targets)
        if (
            is_on_demand(file)
            or is_generated
            or any(fnmatchcase(name, pattern) for pattern in patterns if pattern != "*")
        ):
            return "unknown", "No rule has this name, but a pattern or a generated file may."
        return "dead", f"{program} has no such target."

    def _flag(self, command: str) -> Finding:
        """Of the repository's own script. Another program is asked for its help."""
        *owner, flag = command.split()
        scripts = (
            word.removeprefix("./")
            for word in owner[:3]
            if word.endswith((".py", ".sh", ".js", ".mjs", ".ts"))
        )
        source = "" if "pytest" in owner or "test" in owner else self.checkout.text(next(scripts, ""))
        if source and (flag in source or flag[2:].replace("-", "_") in source):
            return CURRENT
        if _FLAG_PARSER.search(source) and flag not in self.checkout.in_code and flag != "--help":
            return "dead", "The script has other flags, and no file has this one."
        return "unknown", "Its program did not confirm it."

    def _version(self, text: str) -> Finding | None:
        name, stated = text.split()
        if not (wanted := self.declared.versions.get(plain_name(name))):
            return None
        if any(agrees(stated, each) for each in wanted):
            return CURRENT
        return "changed", f"The manifest asks for {', '.join(sorted(wanted))}."


def places_of(file: str, path: str) -> list[str]:
    """Where the path may be meant to lead: from the file's folder, or from any above it."""
    parts = file.split("/")
    places = (posixpath.normpath("/".join([*parts[:depth], path.lstrip("/")])) for depth in range(len(parts)))
    return [place for place in places if not place.startswith("..")]


def last_name(symbol: str) -> str:
    return str(re.findall(r"\w+", symbol)[-1])
