"""Time and memory for `smith learn mine` on generated logs, and again with nothing new.

    python benchmarks/mining.py [MEGABYTES] [CALLS_PER_SESSION]

Half of the sessions are in Claude Code's format and half in Codex's. One call in six fails.
"""

import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

SOURCE = Path(json.decoder.__file__).read_text().splitlines()
ERRORS = (
    "Traceback (most recent call last):\n  File \"/home/dev/app/m{n}.py\", line {n}\nKeyError: 'key{k}'",
    "bash: line 1: tool{k}: command not found",
    "FAILED tests/test_{n}.py::test_it - AssertionError: {n} != {k}",
)
Call = tuple[str, str, str, bool]


def calls(chance: random.Random, count: int) -> Iterator[Call]:
    for _ in range(count):
        number, failed = chance.randrange(10**6), chance.random() < 1 / 6
        output = "\n".join(SOURCE[: chance.choice((3, 10, 30, 60, 120, 350))])
        error = chance.choice(ERRORS).format(n=number, k=number % 40)
        yield f"call_{number}", f"cat src/m{number}.py", error if failed else output, failed


def claude_code(common: dict[str, str], made: Iterator[Call]) -> Iterator[object]:
    for call_id, command, output, failed in made:
        asked = {"type": "tool_use", "id": call_id, "name": "Bash", "input": {"command": command}}
        result = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": failed}
        yield common | {"type": "api-request", "params": {"betas": ["x" * 40] * 20}}
        yield common | {"type": "assistant", "message": {"content": [{"type": "text", "text": "Next."}]}}
        yield common | {"type": "assistant", "message": {"content": [asked], "usage": {"input_tokens": 9}}}
        yield common | {"type": "user", "message": {"content": [result]}, "toolUseResult": {"stdout": output}}


def codex(common: dict[str, str], made: Iterator[Call]) -> Iterator[object]:
    def record(kind: str, **payload: object) -> object:
        return {"timestamp": common["timestamp"], "type": kind, "payload": payload}

    yield record("session_meta", id=common["sessionId"], cwd=common["cwd"])
    for call_id, command, output, failed in made:
        ran = {"type": "CommandExecution", "id": call_id, "command": ["bash", "-lc", command]}
        shown = f"Process exited with code {failed:d}\nOutput:\n{output}"
        yield record(
            "response_item", type="function_call", call_id=call_id, arguments=json.dumps({"cmd": command})
        )
        yield record("token_usage_record", usage={f"count_{n}": n for n in range(40)})
        yield record(
            "event_msg",
            type="item_completed",
            item=ran | {"aggregated_output": output, "exit_code": int(failed)},
        )
        yield record("response_item", type="function_call_output", call_id=call_id, output=shown)


def generate(folder: Path, megabytes: int, per_session: int) -> None:
    chance, size, number = random.Random(1), 0, 0
    while size < megabytes * 1_000_000:
        number += 1
        common = {
            "sessionId": f"s{number}",
            "cwd": f"/home/dev/r{number % 7}",
            "timestamp": f"2026-03-{number % 28 + 1:02}T10:00:00Z",
        }
        records = (claude_code, codex)[number % 2](common, calls(chance, per_session))
        # Line by line, because a child's peak memory is never reported as less than its parent's.
        with (folder / f"{number}.jsonl").open("w") as log:
            size += sum(log.write(json.dumps(each) + "\n") for each in records)


def measure(label: str, home: Path, logs: Path) -> None:
    command = [sys.executable, "-m", "ticketsmith", "learn", "mine", "--logs", str(logs), "--json"]
    started = time.monotonic()
    with (home / "output").open("w") as output:
        process = subprocess.Popen(command, env={"HOME": str(home)}, stdout=output)
        usage = os.wait4(process.pid, 0)[2]
    seconds, mined = time.monotonic() - started, json.loads((home / "output").read_text())
    print(
        f"{label}: {seconds:.2f} s, {usage.ru_utime + usage.ru_stime:.2f} CPU s, "
        f"{usage.ru_maxrss // 1024} MB; "
        f"{mined['read']} logs read, {len(mined['clusters'])} clusters; load {os.getloadavg()[0]:.1f}"
    )


if __name__ == "__main__":
    megabytes, per_session = map(int, [*sys.argv[1:], *("1000", "60")[len(sys.argv) - 1 :]])
    with TemporaryDirectory() as temporary:
        (logs := Path(temporary) / "logs").mkdir()
        generate(logs, megabytes, per_session)
        for label in ("First", "Nothing new", "Nothing new"):
            measure(label, Path(temporary), logs)
