"""What is taken out of logs before a model or a pull request sees any of it."""

import re
from collections.abc import Callable
from functools import lru_cache

from ticketsmith.config.settings import Settings
from ticketsmith.masking import MARK

_HOME = (
    r"(?<![\w.-])(?:(?:/home|/Users|[A-Z]:\\+Users)[/\\]+[^\s/\\:'\"`]+|/root(?![\w.-]))"
    r"|(?<=/)-(?:home|Users)-[^\s/-]+"  # Claude Code names its folders after paths.
)
# A log holds secrets that we were never given and, unlike source code, loses little if too much is masked.
_LIKELY_SECRET = re.compile(
    r"""(?ix)
    ( (?:token|secret|passw(?:or)?d|api[_-]?key|_key|_pass|credentials?) ["']? (?:=|:\s?(?=["']|\S*\d)) ["']?
    | --(?:token|password|secret|api-key)\s
    | (?:bearer|authorization:\s?(?:basic|token))\s(?=\S{12})
    | ://[^\s/:@]{0,100}:(?=[^\s/]*@)
    | \s(?:-u|--user)\s[^\s:]{1,100}:
    ) (?!\[masked) [^\s"'@]++
    | eyJ[\w-]{10,}+\.[\w.-]{20,}+"""
)


def discreet(settings: Settings) -> Callable[[str], str]:
    """A function that masks secrets, and writes every home folder as `~`."""
    own = (settings.environment.get("HOME") or "").rstrip("/")
    home = re.compile(rf"(?<![\w.-]){re.escape(own)}(?![\w.-])|{_HOME}" if own else _HOME)

    @lru_cache(4096)
    def mask(text: str) -> str:
        return home.sub("~", _LIKELY_SECRET.sub(rf"\1{MARK}", settings.masker(text)))

    return mask
