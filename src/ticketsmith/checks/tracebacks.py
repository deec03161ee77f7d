"""A failure's text, cut down to what helps mend it."""

import re

FOREIGN_FRAME = re.compile(
    r"""(?x) -packages/ | /lib/python[\d.]+/ | <frozen\s | node_modules/ | \bnode:\w+ | \(<anonymous>\)
    | /gems/ | /lib/ruby/ | /usr/(local/)?bin/ | /rustc/ | /src/(testing|runtime)/
    | \bat\s(java|jdk|sun|org\.(junit|gradle|apache\.maven|opentest4j)|worker|System|Xunit|NUnit)\."""
)
FRAME = re.compile(
    r"""\s*(File "|at |from |\S+:\d+:? ?in |[^\s:]*[/(]\S*:\d+|.*\(node:|node:|.* \(<anonymous>\))"""
)
NOISE = re.compile(r"\s*([~^]+|E?|Traceback.*:|Hint: make sure.*|note: run with .*|E +Use -v to get.*)\s*")
WIDTH = 240


def useful_part(detail: str, root: str, lines: int = 24) -> str:
    """Without the frames of libraries and runners, nor the source lines that Python prints under them."""
    kept = []
    in_foreign_frame = False
    for line in detail.replace(f"file://{root}/", "").replace(f"{root}/", "").splitlines():
        line = line[:WIDTH]
        if FRAME.match(line):
            in_foreign_frame = bool(FOREIGN_FRAME.search(line))
        elif not line.startswith("    "):
            in_foreign_frame = False
        if not in_foreign_frame and not NOISE.fullmatch(line):
            kept.append(line.rstrip())
    if len(kept) > lines:
        kept[lines // 3 : -lines * 2 // 3] = [f"[{len(kept) - lines} lines cut]"]
    return "\n".join(kept)
