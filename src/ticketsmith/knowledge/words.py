"""How text becomes search terms. Code and tickets go through the same steps, so that they meet."""

import re
from enum import IntEnum
from functools import lru_cache
from threading import get_ident
from zlib import crc32

import numpy as np
import Stemmer  # type: ignore[import-not-found]
from numpy.typing import NDArray

Terms = NDArray[np.uint32]


class Field(IntEnum):
    """Where a term was seen. Each posting has two counts, main and aside; the value seeds the hash."""

    BODY = 0
    """Words of code; aside, of comments and docstrings."""
    NAME = 1
    """Words of a definition's name; aside, of its owner's."""
    PATH = 2
    """Words of a file's name; aside, of its folders."""
    SYMBOL = 3
    """A whole `name` or `Owner.name` that is defined here."""
    FILE = 4
    """An ending of the path, such as `models/query` or `query.py`."""
    IMPORT = 5
    """A name that occurs in an import."""


_STOP_TEXT = """
    a about after all also am an and any are as at be been being but by can could def did do does for from had
    has have he how however if in into is it its just let may me might my no not of on or our return self she
    should so some such than that the their them then there these they this those to too us very was we were
    what when where which while who why will with would you your"""
_STOP_WORDS = frozenset(_STOP_TEXT.split())
_IDEOGRAPHS = "\u3040-\u9fff"
_PIECE = re.compile(rf"[{_IDEOGRAPHS}]|[A-Z]+(?![a-z])\d*|[A-Z]?[^\W\dA-Z_{_IDEOGRAPHS}]+\d*|\d+")
_SPACED = bytes(byte if byte > 127 or chr(byte).isalnum() or chr(byte) == "_" else 32 for byte in range(256))
_LONGEST_TOKEN = 400


def spaced(text: bytes) -> bytes:
    """The text with a space for each byte that cannot be part of an identifier, so offsets still hold."""
    return text.translate(_SPACED)


def tokens(text: str) -> list[bytes]:
    return spaced(text.encode(errors="replace")).split()


def pieces_of(token: bytes) -> list[str]:
    """`parseHTTPHeaders` gives `parse`, `http` and `headers`."""
    if token.isalpha() and token.islower():
        return [token.decode()]
    return list(map(str.lower, _PIECE.findall(token[:_LONGEST_TOKEN].decode(errors="replace"))))


def words_of(token: bytes) -> list[str]:
    """The stems of a token's pieces, and last, of all the pieces run together."""
    pieces = pieces_of(token)
    if len(pieces) > 1:
        pieces.append("".join(pieces))
    kept = [piece for piece in pieces if piece not in _STOP_WORDS and (len(piece) > 1 or piece > "\x7f")]
    return _stemmer(get_ident()).stemWords(kept)  # type: ignore[no-any-return]


def words(text: str) -> list[str]:
    return [word for token in tokens(text) for word in words_of(token)]


def whole_words(names: list[str]) -> list[str]:
    """The last of each name's words, which stands for all of it."""
    joined = [name.rpartition(".")[2].replace("_", "").lower() for name in names]
    return _stemmer(get_ident()).stemWords(joined)  # type: ignore[no-any-return]


def term(field: Field, text: str) -> int:
    return crc32(text.encode(errors="replace"), field)


def terms(field: Field, texts: list[str]) -> Terms:
    return np.array([term(field, text) for text in texts], np.uint32)


def token_hashes(found: list[bytes]) -> Terms:
    return np.array([crc32(token.lower()) for token in found], np.uint32)


def phrases(hashes: Terms, length: int) -> Terms:
    """A term for each run of `length` tokens. These find quoted code and error messages."""
    count = max(len(hashes) - length + 1, 0)
    mixed = np.zeros(count, np.uint32)
    for offset in range(length):
        mixed = (mixed ^ hashes[offset : offset + count]) * np.uint32(0x9E3779B1)
    return mixed


@lru_cache(maxsize=64)
def _stemmer(thread: int) -> Stemmer.Stemmer:
    """One a thread, since a stemmer has state. Its own cache costs more than it saves."""
    return Stemmer.Stemmer("english", 0)
