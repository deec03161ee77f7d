"""Takes secrets out of text before a model sees it or the log stores it.

Masking too much does harm as well: a model that is shown `[masked]` in source code cannot edit that line.
So values that could be ordinary words, and tokens that are plainly placeholders, are left alone.
"""

import base64
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import quote, quote_plus, unquote

MARK = "[masked]"

_SECRET_NAME = (
    r"(?i)(?:^|_)(?:\w*(?:TOKEN|SECRET|PASSWORD|PASSWD|APIKEY)|KEY|PASS|PASSPHRASE|PAT|AUTH|CREDENTIALS?)"
    r"(?:$|_(?!(?:\w*_)?(?:FILE|PATH|DIR|URL|URI|ENDPOINT|SOCK|NAME|USER|USERNAME|TYPE|METHOD|\d+)$)|_\d+$)"
)
_URL_LOGIN = r"(?:://|^)([^\s/:@]*)(?::([^\s/]*))?@"
_PLACEHOLDER_WORDS = (
    r"(?:test|testing|dummy|fake|example|sample|placeholder|change|changeme|me|my|your|here|not|no|needed"
    r"|required|none|api|key|token|secret|pass|password|user|admin|root|postgres|guest|sk|lm|studio|masked|x)"
)

# The start of a word, which in JSON text may follow an escape such as \n.
_START = r"(?:(?<![\w-].{%d})|(?<=\\[nrt].{%d}))"
_TOKEN_SHAPES = (
    r"gh[pousr]_[A-Za-z0-9_]{30,}+(?:[.-][\w-]++)*+",  # An installation token is long, and has dots.
    r"ghs_\d++_[\w-]{16,}+(?:\.[\w-]++)*+",
    r"github_pat_\w{40,}+",
    r"gl(?:pat|dt|rt|cbt|ptt|oas)-[\w-]{20,}+(?:\.[\w-]++)*+",
    r"sk-" + _START % (3, 3) + r"(?:(?:ant|proj|or|svcacct|admin)-[\w-]{24,}+|[A-Za-z0-9]{32,}+)",
    r"[sr]k_live_[A-Za-z0-9]{20,}+",
    r"xai-[A-Za-z0-9]{40,}+",
    r"gsk_[A-Za-z0-9]{40,}+",
    r"hf_[A-Za-z0-9]{34,}+",
    r"npm_[A-Za-z0-9]{36,}+",
    r"pypi-AgE[\w-]{50,}+",
    r"xox[abeprs]-\d[\w-]{16,}+",
    r"xapp-\d-[\w-]{16,}+",
    r"ATATT3[\w=-]{40,}+",
    r"AIza" + _START % (4, 4) + r"[\w-]{35,}+",
    r"A[KS]IA" + _START % (4, 4) + r"[A-Z0-9]{16}\b",
)
_PRIVATE_KEY = r"(?s)(-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----)((?:[^-]++|-(?!----))*+)"
# An escape is matched first, and kept, so that the n of \n is not taken for part of the key.
_KEY_LINE = r"\\u[0-9a-fA-F]{4}|\\[^/]|((?:[A-Za-z0-9/]|\\/)(?:[A-Za-z0-9+/=]++|\\/)*+)"
_KEY_LINE_LENGTH = 40


class Masker:
    """Call it with text to get the text without secrets. Masked JSON is still JSON."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._spellings: tuple[str, ...] = ()
        self.add(*secrets)

    def add(self, *secrets: str) -> None:
        """Mask these too from now on, such as a token that has just been minted."""
        worth_masking = {secret.strip() for secret in secrets if not _is_ordinary(secret.strip())}
        self._spellings = tuple(set(self._spellings).union(*map(_spellings, worth_masking)))

    def knows(self, text: str) -> bool:
        """Whether the text holds a secret that we were given, as opposed to one that only looks like it."""
        return any(spelling in text for spelling in self._spellings)

    def __call__(self, text: str) -> str:
        text = re.sub(_PRIVATE_KEY, _mask_private_key, text)
        text = _cut(text, [*self._known_spans(text), *_token_spans(text)])
        # A cut can lay bare the start of a token that was glued to the secret before it.
        return _cut(text, list(_token_spans(text))) if MARK in text else text

    def _known_spans(self, text: str) -> Iterator[tuple[int, int]]:
        for spelling in self._spellings:
            start = text.find(spelling)
            while start >= 0:
                yield start, start + len(spelling)
                start = text.find(spelling, start + len(spelling))


def secrets_in(variables: Mapping[str, str]) -> Iterator[str]:
    """The values of variables that are named like secrets, and the passwords in any address."""
    for name, value in variables.items():
        if re.search(_SECRET_NAME, name):
            yield value
        for user, password in re.findall(_URL_LOGIN, value):
            if password:
                # A password too short to mask everywhere is still masked next to its user.
                yield from (password, unquote(password))
                if _is_ordinary(password) and password != user:
                    yield f"{user}:{unquote(password)}"
            elif len(user) >= 32:
                yield user


def _is_ordinary(value: str) -> bool:
    """Whether the value could well stand in source code without being a leak."""
    return bool(
        len(value) < 8
        or re.fullmatch(r"[\d.]+|[A-Z]?[a-z]{1,11}|[A-Z]{1,11}", value)
        or re.fullmatch(
            rf"(?i)(?:[\W_]*+{_PLACEHOLDER_WORDS}(?![a-z]))++[\W_]*+|[\w-]{{0,8}}?x{{8,}}+", value
        )
        or _is_path(value)
    )


def _is_path(value: str) -> bool:
    is_base64 = re.fullmatch(r"(?=.*[A-Z])(?=.*[\d+])[A-Za-z0-9+/=]{32,}", value)
    return bool(re.fullmatch(r"(?:~|\.{0,2})/[\w./ @-]+|[A-Za-z]:\\.*", value)) and not is_base64


def _spellings(secret: str) -> set[str]:
    """The secret as it stands in plain text, an address, JSON and a Basic header."""
    raw = secret.encode(errors="replace")
    spellings = {secret, quote(raw), quote(raw, safe=""), quote_plus(raw)}
    spellings |= {json.dumps(secret, ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False)}
    # Base64 works in threes, so any user name before the secret leads to one of three encodings.
    for offset, shared in ((0, 0), (1, 2), (2, 3)):
        encoded = base64.b64encode(bytes(offset) + raw).decode()
        spellings |= {encoded[shared:], encoded[shared : (offset + len(raw)) * 4 // 3]}
    return spellings


def _token_spans(text: str) -> Iterator[tuple[int, int]]:
    # One search a shape: each starts with fixed letters, which is far quicker than one search for all.
    for shape in _TOKEN_SHAPES:
        for token in re.finditer(shape, text, re.ASCII):
            if not token[0].upper().endswith(("EXAMPLE", "X" * 16)):
                yield token.span()


def _cut(text: str, spans: list[tuple[int, int]]) -> str:
    """Put the mark in place of each span, and of spans that overlap."""
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [_without_open_escape(text[done:start]), MARK]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def _without_open_escape(text: str) -> str:
    """Half of a JSON escape, left before the mark, would make the JSON invalid."""
    head, backslash, rest = text.rpartition("\\")
    is_escaped = (len(head) - len(head.rstrip("\\"))) % 2 == 1
    return head if backslash and not is_escaped and re.fullmatch(r"(u[0-9a-fA-F]{0,3})?", rest) else text


def _mask_private_key(block: re.Match[str]) -> str:
    """Mask the key line by line, which keeps line numbers, diff signs and quotes as they were."""
    header, body = block.groups()
    words = [word.span() for word in re.finditer(_KEY_LINE, body) if word[1]]
    lines = [(start, end) for start, end in words if end - start >= _KEY_LINE_LENGTH]
    if not lines or lines[0][0] > 300:
        return block[0]  # Code that merely mentions the header.
    if block.string.startswith(("-----END", "------END"), block.end()):  # The second is a line of a diff.
        last = lines[-1][1]
        lines += [
            (start, end) for start, end in words if last < start < last + 40 and _is_tail(body[start:end])
        ]
    return header + _cut(body, lines)


def _is_tail(word: str) -> bool:
    return len(word) >= 3 and not word.isdigit() and word not in ("true", "false", "null", "masked")
