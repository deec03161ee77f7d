"""Turn a batch of documents into a segment.

Each distinct token is split and stemmed once; all work for each occurrence happens in arrays.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ticketsmith.knowledge.arrays import run_starts, spans
from ticketsmith.knowledge.documents import Document, Role
from ticketsmith.knowledge.segment import Segment
from ticketsmith.knowledge.words import Field, phrases, spaced, term, token_hashes, words_of

PHRASE_LENGTHS = (2, 4)
_COMMENT = re.compile(rb'(?s)""".*?(?:"""|\Z)|/\*[\s*].*?(?:\*/|\Z)|# [^\n]*|//[ /!][^\n]*')

Occurrences = NDArray[np.uint64]
"""Term, passage and whether it is an aside, packed so that one sort groups them."""


def invert(documents: Iterable[Document]) -> Segment:
    vocabulary: dict[bytes, int] = defaultdict(count().__next__)
    keys, roles, passage_counts, notes, streams, occurrences = [], [], [], [], [], []
    first = 0
    for document in documents:
        text = spaced(document.text)
        numbers = np.fromiter(map(vocabulary.__getitem__, text.split()), np.int32)
        streams.append((numbers, _places(document, text) + np.uint32(2 * first), document.role))
        labels = np.array(document.labels, np.uint64).reshape(-1, 3)
        occurrences.append(_pack(labels[:, 0], 2 * (labels[:, 1] + first) + labels[:, 2]))
        keys.append(document.key)
        roles.append(document.role)
        notes.append(json.dumps(document.note, separators=(",", ":")).encode())
        passage_counts.append(1 + len(document.definitions))
        first += passage_counts[-1]

    token_terms = [[term(Field.BODY, word) for word in words_of(token)] for token in vocabulary]
    term_counts = np.fromiter(map(len, token_terms), np.int64)
    term_starts = np.cumsum(term_counts) - term_counts
    flat_terms = np.fromiter(chain.from_iterable(token_terms), np.uint32)
    hashes = token_hashes(list(vocabulary))
    for numbers, places, role in streams:
        repeats = term_counts[numbers]
        occurrences.append(_pack(flat_terms[spans(term_starts[numbers], repeats)], places.repeat(repeats)))
        for length in PHRASE_LENGTHS if role == Role.SOURCE else ():
            found = phrases(hashes[numbers], length)
            occurrences.append(_pack(found, places[: len(found)]))

    return Segment(
        keys=np.array(keys, np.uint64),
        roles=np.array(roles, np.uint8),
        passage_counts=np.array(passage_counts, np.uint32),
        note_ends=np.cumsum([len(note) for note in notes]).astype(np.uint32),
        notes=np.frombuffer(b"".join(notes), np.uint8),
        lengths=np.bincount(np.concatenate([s[1] for s in streams]) >> 1, minlength=first).astype(np.uint32),
        **_postings(occurrences),
    )


def _places(document: Document, text: bytes) -> NDArray[np.uint32]:
    """For each token, twice its passage, plus one if it is in a comment."""
    filled = np.frombuffer(b" " + text, np.uint8) != ord(" ")
    offsets = np.flatnonzero(filled[1:] & ~filled[:-1])
    if document.role > Role.SIDE:
        return np.zeros(len(offsets), np.uint32)
    newlines = np.flatnonzero(np.frombuffer(document.text, np.uint8) == ord("\n"))
    passage_of_line = np.zeros(len(newlines) + 1, np.uint32)
    for passage, definition in enumerate(document.definitions, 1):
        passage_of_line[definition.start - 1 : definition.end] = passage
    edges = [edge for comment in _COMMENT.finditer(document.text) for edge in comment.span()]
    in_comment = np.searchsorted(edges, offsets, side="right") % 2
    return (2 * passage_of_line[np.searchsorted(newlines, offsets)] + in_comment).astype(np.uint32)


def _pack(terms: NDArray[np.unsignedinteger], places: NDArray[np.unsignedinteger]) -> Occurrences:
    return (terms.astype(np.uint64) << 32 | places).astype(np.uint64, copy=False)


def _postings(pieces: list[Occurrences]) -> dict[str, NDArray[Any]]:
    """Empties `pieces`, and lets go of each array early, because this is where memory peaks."""
    occurrences = np.concatenate(pieces)
    pieces.clear()
    occurrences.sort()
    is_aside = occurrences.astype(np.uint8) & 1
    occurrences >>= 1
    starts = run_starts(occurrences)
    aside, main = (
        np.add.reduceat(flags, starts, dtype=np.int32).clip(max=255).astype(np.uint8)
        for flags in (is_aside, 1 - is_aside)
    )
    postings = occurrences[starts]
    del occurrences, starts
    terms = (postings >> 31).astype(np.uint32)
    term_starts = run_starts(terms)
    return {
        "terms": terms[term_starts],
        "term_starts": np.append(term_starts, len(terms)).astype(np.uint32),
        "passages": postings.astype(np.uint32) & 0x7FFFFFFF,
        "main": main,
        "aside": aside,
    }
