"""What the stand-ins for Slack and Teams share: a server on loopback, and the messages that people see."""

import asyncio
import itertools
import threading
from dataclasses import dataclass, field

from aiohttp import web

from tests.support.gitea import eventually


@dataclass
class Shown:
    """A message, with every version that it has had."""

    id: str
    room: str
    thread: str | None
    versions: list = field(default_factory=list)


@dataclass(frozen=True)
class Version:
    message: Shown = field(compare=False, repr=False)
    text: str
    links: list
    buttons: dict


def nodes(tree):
    """Every mapping in a piece of JSON."""
    if isinstance(tree, dict):
        yield tree
    for child in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from nodes(child)


class ChatStandIn:
    def __init__(self):
        self.messages, self.violations, self.faults = {}, [], []
        self.ids = itertools.count(1)
        self.bot_url = None
        self._read = set()

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._runner = self.run(self._listen())
        self.origin = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    def __exit__(self, *_):
        self.run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        assert not self.violations, self.violations

    def run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(60)

    def insist(self, condition, rule):
        if not condition:
            self.violations.append(rule)

    def next_with(self, words):
        """Waits for a message that now says so, and that has not been looked at since it did."""

        def look():
            for message in list(self.messages.values()):
                mark = (message.id, len(message.versions))
                if mark not in self._read and words in (version := message.versions[mark[1] - 1]).text:
                    self._read.add(mark)
                    return version
            return None

        try:
            return eventually(look)
        except AssertionError:
            raise AssertionError(f"No message says {words!r}: {self.messages}") from None

    def keep(self, message, text, links, buttons):
        version = Version(message, text, links, buttons)
        self.insist(message.versions[-1:] != [version], f"an edit that changes nothing: {text}")
        message.versions.append(version)
        self.messages[message.id] = message

    async def _listen(self):
        app = web.Application()
        app.add_routes(self.routes())
        runner = web.AppRunner(app, shutdown_timeout=0.1)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        return runner
