import json
import os
import re
import runpy
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support import shop
from tests.support.model_server import ModelServer, call, say
from ticketsmith import Agent, open_settings, tool
from ticketsmith.agent.tools.functions import installed_plugins
from ticketsmith.tracing import stop_tracing

ROOT = Path(__file__).parents[2]
EXAMPLES = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/library.md").read_text())


@pytest.fixture
def as_a_user(smith, shop_repo, monkeypatch):
    monkeypatch.setattr(os, "environ", smith.variables)
    monkeypatch.chdir(shop_repo)


@pytest.mark.usefixtures("as_a_user")
def test_the_examples_in_the_docs(model, capsys):
    first, own_tools, restoring, running = EXAMPLES
    model.script(say("It is a shop."))
    exec(first, {})
    assert capsys.readouterr() == ("It is a shop.\n", "")

    model.script(
        say(call("stock", item="tea"), *(call("write_off", item=it) for it in ("tea", "gold"))), say(".")
    )
    exec(own_tools, {})
    results = [message["content"] for message in model.requests[-1]["messages"][-3:]]
    assert (results[:2], "Denied" in results[2]) == (["3", "tea is written off."], True)

    model.script(say("Hello."), say("Ada."))
    exec(restoring, {})
    assert "My name is Ada." in str(model.requests[-1])

    shop.cast(model, shop.ALL_AT_ONCE)
    exec(running, {})
    assert re.search(r"cart\.py [\d.]+\n(.*\n)*delivered smith/", capsys.readouterr().out)


@pytest.mark.usefixtures("as_a_user")
def test_the_sample_app(model, capsys, monkeypatch):
    typed = iter(["milk", "start over", "n", ""])
    monkeypatch.setattr("builtins.input", lambda prompt: next(typed))
    model.script(say(call("add_item", item="milk")), say("Added."), say(call("empty_list")), say("Kept."))
    app = runpy.run_path(str(ROOT / "examples/chat_app.py"), run_name="__main__")
    assert (app["shopping"], "Added.Kept." in capsys.readouterr().out) == (["milk"], True)
    assert [one["function"]["name"] for one in model.requests[0]["tools"]] == ["add_item", "empty_list"]
    assert model.requests[0]["messages"][0]["content"] == "You keep the user's shopping list. Be brief."


async def test_a_plugins_tool_is_offered_and_its_failure_is_a_result(smith, model, tmp_path, monkeypatch):
    (tmp_path / "depot.py").write_text("def halve(json: int):\n    'Divide.'\n    return 1 / json\n")
    (tmp_path / "depot-1.dist-info").mkdir()
    (tmp_path / "depot-1.dist-info/METADATA").write_text("Name: depot\nVersion: 1\n")
    (tmp_path / "depot-1.dist-info/entry_points.txt").write_text(
        "[ticketsmith.tools]\ninvert = depot:halve\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    installed_plugins.cache_clear()
    model.script(say(call("invert", json=2), call("invert", json=0)), say("Done."))
    try:
        await Agent(tmp_path / "user", settings=open_settings(smith.variables)).ask("Go")
    finally:
        installed_plugins.cache_clear()
    good, bad = (message["content"] for message in model.requests[-1]["messages"][-2:])
    assert (good, "ZeroDivisionError" in bad) == ("0.5", True)


async def test_another_server_gets_the_conversation_but_not_the_key(smith, model, shop_repo):
    model.script(say(call("list_files")), say("Listed."))
    agent = Agent(shop_repo, settings=open_settings(smith.variables))
    await agent.ask("List")
    with ModelServer() as other:
        other.script(say("Hello."))
        await agent.use_model("elsewhere", base_url=other.url)
        await agent.ask("And you?")
    assert "Listed." in str(other.requests)
    assert smith.variables["SMITH_API_KEY"] not in str(other.received)


@pytest.mark.parametrize("prompts", [False, True])
async def test_spans_reach_a_collector_with_words_only_if_asked(smith, model, shop_repo, prompts, collector):
    address, bodies = collector
    smith.configure(json.dumps({"tracing": {"to": address, "prompts": prompts}}))
    model.script(say(call("echo", word="marzipan")), say("Done."))
    echo = tool(lambda word: word, name="echo")
    await Agent(shop_repo, tools=[echo], settings=open_settings(smith.variables)).ask("Say marzipan")
    stop_tracing()
    batches = (part for body in bodies for part in ExportTraceServiceRequest.FromString(body).resource_spans)
    spans = {span.name: span for batch in batches for scope in batch.scope_spans for span in scope.spans}
    assert set(spans) == {"turn", "chat scripted", "execute_tool echo"}
    assert spans["execute_tool echo"].parent_span_id == spans["turn"].span_id
    assert (b"marzipan" in b"".join(bodies)) == prompts


@pytest.fixture
def collector():
    bodies = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            assert self.path == "/v1/traces"
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", bodies
        server.shutdown()
