"""Looks for secrets in a diff before it is pushed."""

import re
from collections.abc import Iterator, Mapping
from functools import cache

from ticketsmith.masking import Masker

# Only detectors for a vendor's own format: entropy and keywords flag ordinary code.
_DETECTORS = (
    "AzureStorageKeyDetector", "DiscordBotTokenDetector", "GitHubTokenDetector", "GitLabTokenDetector",
    "MailchimpDetector", "NpmDetector", "OpenAIDetector", "PypiTokenDetector", "SendGridDetector",
    "SlackDetector", "SquareOAuthDetector", "StripeDetector",
)  # fmt: skip
# Formats that detect-secrets lacks, or matches too loosely.
_FORMATS = {
    "AWS Access Key": r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "AWS Secret Key": r"(?i)aws_?secret_?access_?key\W{1,6}[a-z0-9/+]{40}\b",
    "Anthropic API Key": r"\bsk-ant-[a-z]+\d\d-[\w-]{40,}",
    "OpenAI API Key": r"\bsk-(?:proj|svcacct|admin|or-v1)-[\w-]{40,}",
    "GitHub Token": r"\bgithub_pat_\w{60,}",
    "Google API Key": r"\bAIza[\w-]{35}",
    "Model Vendor Key": r"\b(?:gsk_|xai-|hf_)[A-Za-z0-9]{34,}",
    "NPM Token": r"\bnpm_[A-Za-z0-9]{36}\b",
    "Atlassian Token": r"\bATATT3[\w=-]{60,}",
}
_PLACEHOLDER = re.compile(r"(?i)example|dummy|placeholder|your[-_]|([a-z0-9])\1{7}")
_KEY_HEADER = re.compile(r"BEGIN [A-Z0-9 ]*PRIVATE KEY|PuTTY-User-Key-File")
_KEY_BODY = re.compile(r"[A-Za-z0-9+/]{40}")
_LONG_WORD = re.compile(r"[\w+/-]{20}")
_HUNK = re.compile(r"@@ -\S+ \+(\d+)")


def find_secrets(diff: str, known: Masker) -> list[str]:
    """`path line N: kind` for each added line that holds one. The secret itself is never returned."""
    added = list(_added_lines(diff))
    found = []
    for place, (path, number, text) in enumerate(added):
        if known(text) != text:
            kind: str | None = "one of Ticketsmith's own keys"
        elif _KEY_HEADER.search(text):
            # Code that only recognises keys has the header with no key after it.
            has_body = any(_KEY_BODY.search(later) for _, _, later in added[place : place + 6])
            kind = "Private Key" if has_body else None
        else:
            kind = _vendor_token(text)
        if kind:
            found.append(f"{known(path)} line {number}: {kind}")
    return found


def _vendor_token(text: str) -> str | None:
    # Some patterns take quadratic time, so a minified line is read in overlapping pieces.
    pieces = (text[start : start + 2000] for start in range(0, len(text), 1500))
    for piece in filter(_LONG_WORD.search, pieces):
        for kind, pattern in _patterns():
            if any(not _PLACEHOLDER.search(match[0]) for match in pattern.finditer(piece)):
                return kind
    return None


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    """The detectors' patterns alone, since their `verify` would send the secret to its vendor."""
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
    from detect_secrets.plugins.base import RegexBasedDetector

    patterns = [(kind, re.compile(pattern)) for kind, pattern in _FORMATS.items()]
    classes: Mapping[str, type[RegexBasedDetector]] = get_mapping_from_secret_type_to_class()
    for kind, detector in classes.items():
        if detector.__name__ in _DETECTORS:
            patterns += [(kind, pattern) for pattern in detector().denylist]
    return patterns


def _added_lines(diff: str) -> Iterator[tuple[str, int, str]]:
    path, number, in_hunk = "", 0, False
    for text in diff.split("\n"):
        if text.startswith("diff --git "):
            in_hunk = False
        elif hunk := _HUNK.match(text):
            number, in_hunk = int(hunk[1]), True
        elif not in_hunk:
            if text.startswith("+++ "):
                path = text[4:].rstrip("\t").strip('"').removeprefix("b/")
        elif text.startswith(("+", " ")):
            if text.startswith("+"):
                yield path, number, text[1:]
            number += 1
