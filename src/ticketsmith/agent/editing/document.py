"""A text file as a model sees it, and the way back from that view to the file's own bytes."""

import codecs
import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from ticketsmith.agent.tools.base import ToolError
from ticketsmith.masking import Masker

BOM = "\ufeff"
UNREADABLE = "\ufffd"
"""Stands for one byte that is not UTF-8."""

_SURROGATE = re.compile("[\ud800-\udfff]")
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


def printable(text: str) -> str:
    """`text` at the same length, without the lone surrogates that no request or log can carry."""
    return text if text.isascii() else _SURROGATE.sub(UNREADABLE, text)


def as_shown(raw: str) -> str:
    return printable(raw.replace("\r\n", "\n"))


def split_lines(text: str) -> list[str]:
    """Lines as git and the parsers count them. `str.splitlines` also breaks at form feeds and the like."""
    return text.removesuffix("\n").split("\n") if text else []


def without_private_keys(text: str) -> str:
    """A key is known by its header, which a few lines cut from its middle would lack. Line numbers hold."""
    return Masker()(text) if "PRIVATE KEY" in text else text


def is_text(data: bytes) -> bool:
    return not data.startswith(_WIDE_MARKS) and b"\0" not in data[:8000]


@dataclass(frozen=True)
class Replacement:
    """New text for `start:end` of `Document.text`."""

    start: int
    end: int
    text: str


class Document:
    """`text` has no BOM, LF endings and no stray bytes. `changed` puts all three back."""

    def __init__(self, data: bytes, name: str) -> None:
        if not is_text(data):
            kind = "UTF-16 or UTF-32 text" if data.startswith(_WIDE_MARKS) else "binary (it holds NUL bytes)"
            raise ToolError(f"{name} is {kind}, which the file tools do not handle. Use run_shell.")
        self.name = name
        self.data = data
        raw = data.decode(errors="surrogateescape")
        self._bom = BOM if raw.startswith(BOM) else ""
        self._raw = raw.removeprefix(BOM)
        self.text = as_shown(self._raw)

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text)

    @cached_property
    def visible_lines(self) -> list[str]:
        visible = without_private_keys(self.text)
        return self.lines if visible == self.text else split_lines(visible)

    def line_at(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def changed(self, replacements: Sequence[Replacement]) -> bytes:
        """The file's bytes after `replacements`, which are in order and do not overlap."""
        crlf = [found.start() - count for count, found in enumerate(re.finditer("\r\n", self._raw))]
        usual = "\r\n" if 2 * len(crlf) > self._raw.count("\n") else "\n"
        pieces, done = [self._bom], 0
        for change in replacements:
            start, end = (offset + bisect_left(crlf, offset) for offset in (change.start, change.end))
            pieces += self._raw[done:start], self._merged(self._raw[start:end], change.text, usual)
            done = end
        raw = "".join([*pieces, self._raw[done:]])
        if _SURROGATE.search(raw):
            self._refuse_second_encoding(raw)
        return raw.encode(errors="surrogateescape")

    def _merged(self, raw: str, new: str, ending: str) -> str:
        """`new`, in which each line that was already in `raw` has its old bytes."""
        if as_shown(raw).replace("\n", ending) == raw:
            return new.replace("\n", ending)
        before, after = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (raw, new))
        pieces = []
        for kind, i, j, k, m in SequenceMatcher(None, list(map(as_shown, before)), after).get_opcodes():
            old = "".join(before[i:j])
            if kind == "equal":
                pieces.append(old)
            else:
                own = re.findall(r"\r?\n", old) or [ending]
                lines = (line.replace("\n", own[min(n, len(own) - 1)]) for n, line in enumerate(after[k:m]))
                pieces.append(self._with_stray_bytes(old, "".join(lines), raw))
        return "".join(pieces)

    def _with_stray_bytes(self, old: str, new: str, whole: str) -> str:
        """`new`, with the byte behind each stand-in that was copied from `old`."""
        if UNREADABLE not in new or not _SURROGATE.search(whole):
            return new
        # A word is known by its spelling, so that its bytes follow it when it moves.
        word = re.compile("[\\w\ufffd\ud800-\udfff]+")
        originals = [found for found in word.findall(old) if UNREADABLE in printable(found)]
        if list(map(printable, originals)) == [found for found in word.findall(new) if UNREADABLE in found]:
            queue = iter(originals)
            return word.sub(lambda found: next(queue) if UNREADABLE in found[0] else found[0], new)
        known = set(word.findall(whole))
        return word.sub(lambda found: self._only_spelling(found[0], known), new)

    def _only_spelling(self, word: str, known: set[str]) -> str:
        if UNREADABLE not in word:
            return word
        spellings = [raw for raw in known if printable(raw) == word]
        if len(spellings) != 1:
            raise ToolError(
                f"Not changed: {UNREADABLE} stands for a byte of {self.name} that is not UTF-8, and this "
                f"would lose it. Use edit_file on the text beside it, with no {UNREADABLE} in old or new."
            )
        return spellings[0]

    def _refuse_second_encoding(self, raw: str) -> None:
        if added := sorted(c for c in set(raw) - set(self._raw + self._bom) if not c.isascii()):
            raise ToolError(
                f"Not changed: {self.name} is not UTF-8, so adding {added[0]!r} would mix two encodings. "
                "Use ASCII or an escape, or write it in the file's encoding with run_shell."
            )
