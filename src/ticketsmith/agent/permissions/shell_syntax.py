"""Takes a shell command apart. Whatever is not understood is reported as a doubt, never skipped."""

import glob
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise
from typing import Literal

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

LONGEST = 20_000

_STRUCTURE = {
    "program", "list", "pipeline", "redirected_statement", "negated_command", "compound_statement",
    "subshell", "if_statement", "elif_clause", "else_clause", "do_group",
}  # fmt: skip
# The parser and bash disagree about these: odd control characters, and a line continued inside a word.
_MISREAD = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ufeff]|[^ \t]\\\n|\\[ \t]\\\n")
_BLANKS = re.compile(rb"(?:[ \t]|\\\n)+")
_PLAIN_TEST = re.compile(r"""\[\[? (! )?-[defhLnrswxz] ([\w./$-]+|"[\w./$ -]+") \]\]?""")
_UNESCAPED = re.compile(r"""(?:\\.|[^\\\s`$'";&|<>()])*+\$?""")
_UNEXPANDED = re.compile(r"(?s)(?:\\.|\$(?![\w({\[])|[^\\`$])*+")


@dataclass(frozen=True)
class Word:
    text: str
    """Without its quotes."""
    pattern: str = ""
    """The same as a glob, in which what was quoted matches only itself."""
    unknown: Literal["", "loop", "output", "variable"] = ""
    """Where a part comes from that cannot be known before the command runs."""

    @property
    def is_glob(self) -> bool:
        return self.pattern != glob.escape(self.text)


@dataclass
class Script:
    commands: list[list[Word]] = field(default_factory=list)
    reads: list[Word] = field(default_factory=list)
    writes: list[Word] = field(default_factory=list)
    assignments: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


def literal(text: str) -> Word:
    return Word(text, glob.escape(text))


def parse_script(command: str) -> Script:
    if len(command) > LONGEST:
        return Script(doubts=["is too long to judge"])
    reader = _Reader(command.encode(errors="replace"))
    root = _parser().parse(reader.source).root_node
    try:
        if root.has_error or _MISREAD.search(command) or not reader.covers_all(root):
            reader.doubt()
        reader.statement(root)
    except RecursionError:
        reader.doubt()
    return reader.script


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))


class _Reader:
    def __init__(self, source: bytes) -> None:
        self.source = source
        self.script = Script()
        self._looping: dict[str, list[Word]] = {}

    def doubt(self, what: str = "uses shell syntax that cannot be judged") -> None:
        self.script.doubts.append(what)

    def covers_all(self, root: Node) -> bool:
        """Whether the parser passed over nothing but white space."""
        edges = [0, *(edge for leaf in _leaves(root) for edge in leaf.byte_range), len(self.source)]
        gaps = (self.source[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
        return not any(gap.replace(b"\\\n", b"").strip() for gap in gaps)

    def statement(self, node: Node) -> None:
        match node.type:
            case "command":
                self._command(node)
            case "file_redirect":
                self._redirect(node)
            case "heredoc_redirect":
                self._heredoc(node)
            case "for_statement":
                self._loop(node)
            case "variable_assignment":
                self.script.assignments.append(self._text(node))
                self._look_inside(node)
            case "herestring_redirect" if len(node.named_children) == 1:
                self._words(node.named_children[0])
            case kind if kind in _STRUCTURE and not self._text(node).startswith("(("):
                for child in node.named_children:
                    self.statement(child)
            case _ if not self._does_nothing(node):
                self.doubt()
                self._look_inside(node)

    def _does_nothing(self, node: Node) -> bool:
        if node.type == "comment":
            return not self.source[max(node.start_byte - 1, 0) : node.start_byte].strip()
        return node.type == "test_command" and bool(_PLAIN_TEST.fullmatch(self._text(node)))

    def _look_inside(self, node: Node) -> None:
        """Finds the commands within what is not understood, so that the question can name their danger."""
        for child in node.named_children:
            (self.statement if child.type in ("command", "file_redirect") else self._look_inside)(child)

    def _command(self, node: Node) -> None:
        for left, right in pairwise(node.children):
            is_apart = _BLANKS.fullmatch(self.source[left.end_byte : right.start_byte])
            if not is_apart and not right.type.endswith("_redirect"):
                self.doubt()
        words = []
        for child in node.children:
            if child.type == "variable_assignment" or child.type.endswith("_redirect"):
                self.statement(child)
            else:
                words += self._words(child)
        self.script.commands.append(words)

    def _redirect(self, node: Node) -> None:
        operator = next((child.type for child in node.children if not child.is_named), "")
        places = node.children_by_field_name("destination")
        # In `find 2>/dev/null -delete`, the parser takes the arguments that follow for more destinations.
        if len(places) != 1 or b"\n" in self.source[node.start_byte : node.end_byte]:
            self.doubt()
        for word in (word for place in places[:1] for word in self._words(place)):
            is_stream = word.text in ("/dev/null", "/dev/stdout", "/dev/stderr")
            if word.unknown or not (is_stream or (operator == ">&" and word.text in ("1", "2"))):
                (self.script.reads if operator == "<" else self.script.writes).append(word)

    def _heredoc(self, node: Node) -> None:
        """Where the text ends is easily misjudged, so no command that has one runs unseen."""
        self.doubt("feeds text of its own to a command")
        self._look_inside(node)

    def _loop(self, node: Node) -> None:
        variable, body = node.child_by_field_name("variable"), node.child_by_field_name("body")
        name = self._text(variable) if variable else ""
        values = [word for value in node.children_by_field_name("value") for word in self._words(value)]
        is_simple = not any(re.search(r"[\s*?\[]", word.text) for word in values if not word.is_glob)
        if not name.islower() or name in self._looping or node.children[0].type != "for":
            self.doubt()
        each = [replace(word, unknown=word.unknown or "loop") for word in values]
        self._looping[name] = each if is_simple and each else [Word("", unknown="variable")]
        if body:
            self.statement(body)
        self._looping.pop(name, None)

    def _words(self, node: Node) -> list[Word]:
        """A loop's variable stands for all its values at once."""
        if name := re.fullmatch(r'("?)\$(\w+|\{\w+\})\1', self._text(node)):
            return self._looping.get(name[2].strip("{}")) or [Word("", unknown="variable")]
        word = self._word(node)
        if re.search(r"\{.*(,|\.\.).*\}", re.sub(r"""'[^']*'|"[^"\\]*\"""", "", self._text(node))):
            self.doubt()
        return [word]

    def _word(self, node: Node) -> Word:
        text = self._text(node)
        match node.type:
            case "word" | "number" if _UNESCAPED.fullmatch(text) and not re.search(r"\[[\[^]", text):
                parts = re.split(r"\\(.)", text)
                pattern = "".join(glob.escape(part) if n % 2 else part for n, part in enumerate(parts))
                return Word("".join(parts), pattern)
            case "raw_string":
                return literal(text[1:-1])
            case "string" if _UNEXPANDED.fullmatch(text):
                return literal(re.sub(r'\\([$`"\\])|\\\n', r"\1", text[1:-1]))
            case "string_content" if _UNEXPANDED.fullmatch(text):
                return literal(text)
            case "command_name" | "concatenation" | "string":
                return self._joined([child for child in node.children if child.type != '"'])
            case "simple_expansion" | "expansion" if re.fullmatch(r"\$(\w+|\?|\{\w+\})", text):
                return Word("", unknown="variable")
            case "command_substitution" | "process_substitution" if not re.match(r"`.*[\\'\"#]|\$\(\(", text):
                for child in node.named_children:
                    self.statement(child)
                return Word("", unknown="output")
        self.doubt()
        self._look_inside(node)
        return Word("", unknown="variable")

    def _joined(self, nodes: list[Node]) -> Word:
        parts = [self._word(node) for node in nodes]
        text, pattern = "".join(part.text for part in parts), "".join(part.pattern for part in parts)
        if re.search(r"\[(\[:|\^)", pattern):  # Classes that bash and Python read differently.
            self.doubt()
        return Word(text, pattern, max((part.unknown for part in parts), default=""))

    def _text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")


def _leaves(node: Node) -> Iterator[Node]:
    if not node.children:
        yield node
    for child in node.children:
        yield from _leaves(child)
