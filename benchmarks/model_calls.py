"""Start-up, time per call and peak memory of each wire protocol: python -m benchmarks.model_calls

Each protocol gets a fresh process and a scripted server on loopback. Times are processor times of the
client alone, so neither the server nor other work on the machine counts.
"""

import asyncio
import resource
import statistics
import subprocess
import sys
import time

MODELS = {
    "anthropic": "claude-sonnet-5-6",
    "openai": "gpt-6.2-sol",
    "gemini": "gemini-4-hydrogen",
    "compatible": "scripted",
}
TURNS = (10, 100, 500)
CALLS_TIMED = 5
SOURCE = "    total = sum(item.price for item in basket)\n" * 20


async def measure(provider: str, url: str) -> None:
    from ticketsmith.config.agent import AgentSettings
    from ticketsmith.config.environment import Environment
    from ticketsmith.models.roster import open_roster
    from ticketsmith.records.messages import (
        Message,
        Prompt,
        Reply,
        ToolCall,
        ToolResult,
        ToolSpec,
        UserMessage,
    )

    schema = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
    tools = [ToolSpec(name=f"tool_{n}", description="Reads a file.", parameters=schema) for n in range(10)]
    messages: list[Message] = [UserMessage(text="Fix the total.")]
    roster = await open_roster(
        AgentSettings(type=provider, model=MODELS[provider], base_url=url), Environment()
    )

    async def turn() -> float:
        started = time.process_time()
        await roster.model("primary").answer(Prompt("You mend code.", tools, messages), on_failure=print)
        return time.process_time() - started

    def grow() -> None:
        call = ToolCall(id=f"call_{len(messages)}", name="tool_0", arguments='{"path": "basket.py"}')
        messages.append(Reply(text="Reading on.", calls=(call,)))
        messages.append(ToolResult(call_id=call.id, name=call.name, text=SOURCE))

    await turn()
    cells = [provider, f"{time.process_time():.2f} s"]
    for turns in TURNS:
        while len(messages) < 2 * turns:
            grow()
        times = []
        for _ in range(CALLS_TIMED):
            times.append(await turn())
            grow()
        cells.append(f"{statistics.median(times) * 1000:.0f} ms")
    await roster.aclose()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print("|", " | ".join([*cells, f"{peak:.0f} MB"]), "|")


def main() -> None:
    from tests.support.model_server import ModelServer, call, say

    print("| provider | start to first reply |", *(f"{turns} turns |" for turns in TURNS), "peak memory |")
    print("|---" * (len(TURNS) + 3) + "|", flush=True)
    for provider in MODELS:
        with ModelServer() as server:
            server.respond = lambda _: say("Reading on.", call("tool_0", path="basket.py"))
            subprocess.run([sys.executable, __file__, provider, server.url], check=True)


if __name__ == "__main__":
    asyncio.run(measure(*sys.argv[1:])) if sys.argv[1:] else main()
