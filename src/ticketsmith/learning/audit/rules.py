"""Judges a claim from the repository's own files. Absence alone is `unknown`, never `dead`.

`dead` needs a sentence that asserts the thing, and evidence that it belongs here: the history had it, its
like stands where it should, or the reader is told to follow or run it.
"""

import os
import posixpath
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from posixpath import splitext

from ticketsmith.learning.audit.checkout import Checkout
from ticketsmith.learning.audit.claims import EXTENSIONS, Mention, names_a_file
from ticketsmith.learning.audit.declared import Declared, agrees, plain_name
from ticketsmith.learning.instructions import is_on_demand
from ticketsmith.records.remedies import Verdict

Finding = tuple[Verdict, str]

CURRENT: Finding = ("current", "")
DELETED: Finding = ("dead", "It was deleted.")
REMOVED: Finding = ("dead", "It was removed from the code.")
UNFOUNDED: Finding = ("unknown", "There is no such file, and no sign that there should be.")
_MOVED = "It has moved to"
_SAID_TO_BE_CODE = (
    r"(?:function|class|method|helper|struct|trait|interface|type|module|fixture|hook|component|constant"
    r"|macro|decorator|enum)"
)
_PACKAGE_COMMANDS = re.compile(r"(pnpm|yarn|bun) [^: ]+$")
_FLAG_PARSER = re.compile(r"""["'\s(|]--[a-z][\w-]+["')|=]""")


class Rules:
    def __init__(self, checkout: Checkout, paths: Iterable[tuple[str, Mention]]) -> None:
        self.checkout, self.declared = checkout, Declared(checkout)
        self._kinds_in_sections = {
            (file, path.heading, splitext(path.text)[1])
            for file, path in paths
            if self._exists(file, path.text)
        }

    def judge(self, file: str, mention: Mention) -> Finding | None:
        """None if it turns out to be no claim."""
        match mention.kind:
            case "path":
                finding = self._path(file, mention)
            case "symbol":
                finding = self._symbol(mention)
            case "script":
                finding = self._script(mention.text)
            case "target":
                finding = self._target(mention.text)
            case "flag":
                finding = self._flag(mention.text)
            case "version":
                finding = self._version(mention.text)
            case _:
                finding = "unknown", "It cannot be checked against the repository."
        is_against = finding and (finding[0] in ("dead", "changed") or finding == UNFOUNDED)
        if finding and is_against and not _is_asserted(file, mention, finding):
            return "unknown", f"{finding[1]} But the text may not mean that it exists here."
        return finding

    def _exists(self, file: str, path: str) -> bool:
        name = posixpath.normpath(path).lstrip("/")
        return self._is_listed(name) or any(
            os.path.lexists(self.checkout.root / place) for place in places_of(file, path)
        )

    def _is_listed(self, name: str) -> bool:
        return not self.checkout.endings.isdisjoint([name, *(f"{name}.{each}" for each in EXTENSIONS)])

    def _path(self, file: str, mention: Mention) -> Finding | None:
        if self._exists(file, mention.text):
            return CURRENT
        checkout, places = self.checkout, places_of(file, mention.text)
        name = posixpath.normpath(mention.text).lstrip("/")
        existed = not checkout.past_endings.isdisjoint([name, *places])
        if not (
            names_a_file(name)
            or existed
            or mention.text.endswith("/")
            or name.partition("/")[0] in checkout.endings
        ):
            return None
        if not places or checkout.ignored.intersection(places):
            return "unknown", "Git ignores it, or it lies outside the repository."
        exact = next((place for place in places if place in checkout.deleted), None)
        if exact and (moved := checkout.deleted[exact]) in checkout.endings:
            return "changed", f"{_MOVED} {moved}."
        if exact or (existed and ("/" in name or name not in checkout.in_code)):
            return DELETED
        return self._unheard_of(file, mention, name)

    def _unheard_of(self, file: str, mention: Mention, name: str) -> Finding:
        base = posixpath.basename(name)
        if mention.use != "passed" and names_a_file(name) and not mention.text.startswith("/"):
            belongs = mention.use == "followed" or self._has_sibling(file, mention, name)
            namesakes = [path for path in self.checkout.paths if posixpath.basename(path) == base]
            if belongs and len(namesakes) == 1:
                return "changed", f"There is no such path, but there is {namesakes[0]}."
            if not namesakes and base not in self.checkout.in_code:
                return ("dead", "There is no such path.") if belongs else UNFOUNDED
        return "unknown", "It is not in the repository, and may not be meant to be."

    def _has_sibling(self, file: str, mention: Mention, name: str) -> bool:
        """A real file of its kind: in its folder or, if it names none, in the same section of the text."""
        if not (folder := posixpath.dirname(name)):
            return (file, mention.heading, splitext(name)[1]) in self._kinds_in_sections
        return any(
            f"/{posixpath.dirname(path)}".endswith(f"/{folder}")
            for path in self.checkout.paths
            if path.endswith(splitext(name)[1])
        )

    def _symbol(self, mention: Mention) -> Finding:
        name, checkout = last_name(mention.text), self.checkout
        if name in checkout.in_code or self._is_listed(name):
            return CURRENT
        # That it was once used is not enough: a library's name stays true when the code stops using it.
        if name in checkout.once_defined:
            return REMOVED
        if _sounds_local(mention) and name not in checkout.in_prose:
            return "dead", "No file has this name in it."
        return "unknown", "It is not in the code, and may be a library's."

    def _script(self, command: str) -> Finding | None:
        name = command.split()[-1]
        if name in self.declared.scripts or name in self.checkout.endings:
            return CURRENT
        if _PACKAGE_COMMANDS.match(command) or "." in name:
            return None
        if not command.startswith(("npm", "pnpm")) and name in self.declared.versions:
            return "unknown", "No package.json has this script, but it may be a program."
        return "dead", "No package.json has this script."

    def _target(self, command: str) -> Finding:
        program, name = command.split()
        targets = self.declared.targets[program]
        if name in targets:
            return CURRENT
        is_generated = not targets and bool(
            self.checkout.endings & {"CMakeLists.txt", "configure", "configure.ac"}
        )
        patterns = (re.sub(r"%|\$[({].*[)}]", "*", target) for target in targets)
        if is_generated or any(fnmatchcase(name, pattern) for pattern in patterns):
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


def _is_asserted(file: str, mention: Mention, finding: Finding) -> bool:
    """Whether the text says that the thing is in this repository now. History outweighs a mere example."""
    existed = finding in (DELETED, REMOVED) or finding[1].startswith(_MOVED)
    if is_on_demand(file) and not (existed and "/" in mention.text and names_a_file(mention.text)):
        return False  # A skill is often written for any repository, so only a former file's path counts.
    return mention.hedge == "none" or (mention.hedge == "example" and existed)


def _sounds_local(mention: Mention) -> bool:
    """Whether a name is spoken of as this repository's own code. A member or a plain word may be anyone's."""
    if not re.fullmatch(r"\w*(\w_\w|[a-z][A-Z])\w*(\(\))?", mention.text):
        return False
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
