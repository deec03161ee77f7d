"""Judges a claim from the repository's own files. In doubt the verdict is `unknown`, never `dead`."""

import os
import posixpath
import re
from fnmatch import fnmatchcase

from ticketsmith.learning.audit.checkout import Checkout
from ticketsmith.learning.audit.claims import EXTENSIONS, Mention, names_a_file
from ticketsmith.learning.audit.declared import Declared, agrees, plain_name
from ticketsmith.learning.instructions import is_on_demand
from ticketsmith.records.remedies import Verdict

Finding = tuple[Verdict, str]

CURRENT: Finding = ("current", "")
DELETED: Finding = ("dead", "It was deleted.")
REMOVED: Finding = ("dead", "It was removed from the code.")
_SAID_TO_BE_CODE = (
    r"(?:function|class|method|helper|struct|trait|interface|type|module|fixture|hook|component|constant"
    r"|macro|decorator|enum)"
)
# A tool's hidden settings, which are kept somewhere else, or a name such as Node.js or Bun.sql.
_FOREIGN = re.compile(r"\.|[A-Z][a-z]+\.\w+$")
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
        # That a thing once existed outweighs a hint that it may only be an example.
        is_excused = mention.hedge == "past" or (
            mention.hedge == "possible" and finding not in (DELETED, REMOVED)
        )
        if finding and finding[0] in ("dead", "changed") and is_excused:
            return "unknown", f"{finding[1]} But the text may not mean that it exists."
        return finding

    def _path(self, file: str, mention: Mention) -> Finding | None:
        checkout, places = self.checkout, places_of(file, mention.text)
        name = posixpath.normpath(mention.text).lstrip("/")
        spellings = (name, *(f"{name}.{extension}" for extension in EXTENSIONS))
        if checkout.endings.intersection(spellings) or any(
            os.path.lexists(checkout.root / each) for each in places
        ):
            return CURRENT
        is_anchored = "/" in name and (name.partition("/")[0] in checkout.endings or name.startswith("../"))
        existed = not checkout.past_endings.isdisjoint([name, *places])
        if not (names_a_file(name) or existed or is_anchored or mention.text.endswith("/")):
            return None
        if not places or checkout.ignored.intersection(places):
            return "unknown", "Git ignores it, or it lies outside the repository."
        is_specific = "/" in name or not (is_on_demand(file) or name.startswith("."))
        if existed and is_specific and (finding := self._former_path(name, places)):
            return finding
        is_plausible = is_anchored or (names_a_file(name) and not _FOREIGN.match(name))
        if is_on_demand(file) or mention.is_argument or mention.text.startswith("/") or not is_plausible:
            return "unknown", "It is not in the repository, and may not be meant to be."
        return self._absent_path(posixpath.basename(name))

    def _former_path(self, name: str, places: list[str]) -> Finding | None:
        exact = next((place for place in places if place in self.checkout.deleted), None)
        if exact and (moved := self.checkout.deleted[exact]) in self.checkout.endings:
            return "changed", f"It has moved to {moved}."
        return DELETED if exact or "/" in name or name not in self.checkout.in_code else None

    def _absent_path(self, base: str) -> Finding:
        namesakes = [path for path in self.checkout.paths if f"/{path}".endswith(f"/{base}")]
        if len(namesakes) == 1:
            return "changed", f"There is no such path, but there is {namesakes[0]}."
        if base in self.checkout.in_code and not namesakes:
            return "unknown", "It is not in the repository, but the code names it, and may make it."
        return "dead", "There is no such path."

    def _symbol(self, file: str, mention: Mention) -> Finding:
        name, checkout = last_name(mention.text), self.checkout
        if (
            name in checkout.in_code
            or name in checkout.endings
            or any(f"{name}.{each}" in checkout.endings for each in EXTENSIONS)
        ):
            return CURRENT
        # That it was once used is not enough: a library's name stays true when the code stops using it.
        if name in checkout.once_defined:
            return REMOVED
        if (
            not re.fullmatch("[A-Z][a-z]+", name)
            and _sounds_local(mention)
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
        if is_on_demand(file) or is_generated or any(fnmatchcase(name, pattern) for pattern in patterns):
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


def _sounds_local(mention: Mention) -> bool:
    """Whether a name is spoken of as this repository's own code."""
    written = rf"\**`@?{re.escape(mention.text.removesuffix('()'))}[^`]*`\**"
    a_file = rf"`[^` ]+\.(?:{'|'.join(EXTENSIONS)})\b"
    signs = (
        f"{written} {_SAID_TO_BE_CODE}",
        f"{_SAID_TO_BE_CODE} {written}",
        rf"{written} (?:in |\(){a_file}",
        rf"{a_file}`\W+{written}",
    )
    return mention.text.endswith("()") or bool(re.search("|".join(signs), mention.context))


def places_of(file: str, path: str) -> list[str]:
    """Where the path may be meant to lead: from the file's folder, or from any above it."""
    parts = file.split("/")
    places = (posixpath.normpath("/".join([*parts[:depth], path.lstrip("/")])) for depth in range(len(parts)))
    return [place for place in places if not place.startswith("..")]


def last_name(symbol: str) -> str:
    return str(re.findall(r"\w+", symbol)[-1])
