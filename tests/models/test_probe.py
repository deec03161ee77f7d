import pytest

from tests.support.model_server import Fail, fail
from tests.support.ports import refusing_socket
from ticketsmith.config.agent import SLOTS
from ticketsmith.errors import Unavailable, UsageError

PAGES = {
    "anthropic": "/v1/models/m",
    "openai": "/v1/models/m",
    "gemini": "/v1beta/models/m",
    "compatible": "/v1/models",
}


def listing(*names):
    return {"data": [{"id": name} for name in names]}


@pytest.mark.parametrize("status", [404, 405, 429, 501])
async def test_a_server_with_no_list_passes_with_one_free_request(server, roster_at, provider, status):
    server.pages[PAGES[provider]] = Fail(status, "<html>No.</html>")
    await (await roster_at(provider, model="m")).check(SLOTS)
    assert [(request.method, request.path) for request in server.received] == [("GET", PAGES[provider])]


async def test_a_wrong_key_is_found(server, roster_at, provider):
    server.pages[PAGES[provider]] = fail(401)
    with pytest.raises(UsageError, match="refused the key in SMITH_API_KEY"):
        await (await roster_at(provider, model="m")).check(SLOTS)


async def test_a_key_that_may_not_list_models_passes(server, roster_at):
    server.pages["/v1/models/m"] = fail(403, "Missing scopes: api.model.read")
    await (await roster_at("openai", model="m")).check(SLOTS)
    assert len(server.received) == 1


@pytest.mark.parametrize("vendor", ["anthropic", "openai", "gemini"])
async def test_an_unknown_model_is_found(server, roster_at, vendor):
    server.pages[PAGES[vendor] + "istyped"] = fail(404, "model: mistyped")
    with pytest.raises(UsageError, match='no model "mistyped"'):
        await (await roster_at(vendor, model="mistyped")).check(SLOTS)


async def test_a_model_that_is_not_listed_gets_the_nearest(server, roster_at):
    server.pages["/v1/models"] = listing("llama", "qwen3-coder")
    with pytest.raises(UsageError, match="nearest it lists: qwen3-coder"):
        await (await roster_at("compatible", model="qwen-coder")).check(SLOTS)


@pytest.mark.parametrize(
    "names", [["weights.gguf"], ["a", "team/*"], ["a", "coder-0709"], ["a", "models/coder"]]
)
async def test_an_alias_is_not_taken_for_a_mistake(server, roster_at, names):
    server.pages["/v1/models"] = listing(*names)
    await (await roster_at("compatible", model="coder")).check(SLOTS)
    assert len(server.received) == 1


async def test_a_refused_connection_is_not_retried(roster_at):
    with refusing_socket() as held:
        url = f"http://127.0.0.1:{held.getsockname()[1]}/v1"
        roster = await roster_at("compatible", base_url=url, retry={"initial_delay_ms": 10**9})
        with pytest.raises(Unavailable, match=f"{url} cannot be reached"):
            await roster.check(SLOTS)
