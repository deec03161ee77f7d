"""A Claude Code hook that refuses one kind of tool call. Added by `smith learn`; see .smith/learning/.

Usage: guard.py whole_file_read|command|edit MESSAGE PATTERN, with the call as JSON on standard input.
"""

import json
import re
import sys
from itertools import islice
from pathlib import Path

LONG_FILE = 300
CAT = re.compile(r"""\s*(?:cd (\S+) && )?(?:cat|nl)(?: -\w+)* ["']?([^|<>;&"']+?)["']?\s*""")


def is_long(path: Path) -> bool:
    """Images and other binary files have no lines by which to ask for a part."""
    if not path.is_file() or path.suffix.lower() in (".pdf", ".ipynb"):
        return False
    with path.open("rb") as file:
        lines = list(islice(file, LONG_FILE))
    return len(lines) == LONG_FILE and b"\0" not in b"".join(lines)


def is_refused(refuses: str, pattern: str, call: str) -> bool:
    event = json.loads(call)
    given, folder = event["tool_input"], Path(event.get("cwd", "."))
    command, path = given.get("command", ""), given.get("file_path", "")
    if refuses == "command":
        return bool(re.search(pattern, command))
    if refuses == "edit":
        return bool(re.search(pattern, path.replace(f"{Path(__file__).resolve().parents[2]}/", "", 1)))
    cat = CAT.fullmatch(command)
    if cat:
        return is_long(folder / (cat[1] or ".") / cat[2])
    return not (given.get("offset") or given.get("limit")) and is_long(folder / path)


if __name__ == "__main__":
    refuses, message, pattern = sys.argv[1:]
    if is_refused(refuses, pattern, sys.stdin.read()):
        print(message, file=sys.stderr)
        sys.exit(2)
