"""The one cleaning step for outside text: a model reads only what a person looking at the page could."""

import html
import re
from collections import Counter

from ticketsmith.hosting.pieces import Piece, pieces

_MAX_PASSES = 4
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});")
_ENCODED_BRACKET = re.compile(r"(?i)&(?:lt|#0*60|#x0*3c);(?=!--)|(?<=--)&(?:gt|#0*62|#x0*3e);")
_LABEL = re.compile(r"(?<!\\)\[((?:\\.|[^\[\]\\])++)\]")
# Terminal escapes, and the characters that can spell out a whole hidden message.
_NEVER_SHOWN = re.compile(r"\x1b\[[0-9;?]*+[ -/]*+[@-~]|[\U000e0000-\U000e0fff\ud800-\udfff]")
_BLANK = (
    r"\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f"
    r"\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\U0001d173-\U0001d17a"
)
# One joiner or selector after a non-ASCII character is part of a Persian word or of an emoji.
_INVISIBLE = re.compile(
    rf"(?P<spelling>(?<=[^\x00-\x7f{_BLANK}])(?:\ufe0f\u200d?|[\u200c\u200d]))|[{_BLANK}]"
)


def clean(text: str) -> str:
    """Markdown without comments, alt text, link titles, HTML attributes or invisible characters.

    Code is kept as written, except that an invisible character in it is spelled out.
    """
    # Decoding an entity or dropping a character can make new markup, so each result is cleaned again.
    for remaining in reversed(range(_MAX_PASSES)):
        before, text = text, _clean_once(text, decode=remaining > 0)
        if text == before:
            break
    return text.lstrip("\n").rstrip()


def clean_typed(text: str) -> str:
    """Words from a terminal or a file. Their author saw the tags and entities, so those are meant, and stay.

    Comments and alt text still go, since such words are often pasted from a page that hid them.
    """
    parts = pieces(_ENCODED_BRACKET.sub(lambda found: html.unescape(found[0]), visible(text)))
    kept = (
        "![" if p.kind == "image" else p.text for p in parts if p.kind != "hidden" or p.text[:4] != "<!--"
    )
    return "".join(kept).strip()


def clean_line(text: str) -> str:
    """A title or a name. Services show these literally, so a tag in one is the author's own words."""
    kept = (piece.text for piece in pieces(" ".join(visible(text).split())) if piece.kind != "hidden")
    return " ".join("".join(kept).split())


def visible(text: str) -> str:
    """Plain text, such as a log, without escapes and invisible characters."""
    return _INVISIBLE.sub(lambda found: found["spelling"] or "", _NEVER_SHOWN.sub("", text))


def _clean_once(text: str, decode: bool) -> str:
    parts = list(pieces(text))
    prose = "".join(part.text for part in parts if part.kind in ("text", "target"))
    labels = Counter(label.lower() for label in _LABEL.findall(prose))
    return "".join(
        _spelled_out(part.text) if part.kind == "code" else visible(_shown(part, labels, decode))
        for part in parts
    )


def _spelled_out(code: str) -> str:
    return _INVISIBLE.sub(
        lambda found: found["spelling"] or ascii(found[0])[1:-1], _NEVER_SHOWN.sub("", code)
    )


def _shown(piece: Piece, labels: Counter[str], decode: bool) -> str:
    match piece.kind:
        case "hidden":
            return ""
        case "image":
            return "!["
        case "target":
            return f"]({piece.text[2:].split()[0]})"
        case "fence":
            return re.sub(r"(```++|~~~++)[ \t]*+([\w+#.-]{0,20}).*", r"\1\2", piece.text, count=1)
        case "tag":
            return _bare_tag(piece.text)
        case "definition":
            found = re.match(rf"[^\[]*+{_LABEL.pattern}:\s*+\S+", piece.text)
            return f"{found[0]}\n" if found and labels[found[1].lower()] else ""
        case _:
            return _ENTITY.sub(lambda found: html.unescape(found[0]), piece.text) if decode else piece.text


def _bare_tag(tag: str) -> str:
    name = re.split(r"[^\w/-]", tag[1:], maxsplit=1)[0]
    address = re.search(r"""\s((?:href|src)=(?:"[^"\s<>]*+"|'[^'\s<>]*+'))""", tag)
    return f"<{name} {address[1]}>" if address and name.lower() in ("a", "img") else f"<{name}>"
