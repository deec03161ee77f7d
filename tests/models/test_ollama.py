import pytest

from tests.models.asking import ask
from tests.support.model_server import fail, say
from tests.support.ports import refusing_socket
from ticketsmith.config.agent import SLOTS
from ticketsmith.errors import UsageError
from ticketsmith.models.model import PromptTooLong
from ticketsmith.models.ollama import address
from ticketsmith.records.messages import UserMessage


@pytest.fixture
def ollama(server):
    """The variables of a stand-in whose models were trained for 262,144 tokens and run with 16,384."""
    loaded = []
    installed = [
        {"name": "vision:90b", "size": 90},
        {"name": "coder:cloud", "size": 1, "remote_host": "https://cloud.example"},
        {"name": "big:latest", "size": 30},
        {"name": "small:1b", "size": 1},
    ]

    def show(body):
        tools = [] if body["model"].startswith("vision") else ["tools"]
        return {"capabilities": ["completion", *tools], "model_info": {"qwen.context_length": 262_144}}

    def load(body):
        loaded.append({"name": body["model"], "context_length": 16_384})
        return {"done_reason": "load"}

    server.pages = {"/api/tags": {"models": installed}, "/api/ps": {"models": loaded}}
    server.pages |= {"/api/show": show, "/api/generate": load}
    return {"OLLAMA_HOST": server.origin.removeprefix("http://")}


async def test_with_no_key_one_local_model_with_tools_fills_every_slot(server, roster_of, ollama):
    roster = await roster_of(ollama)
    [model] = {roster.model(slot) for slot in SLOTS}
    assert (model.provider, model.name, model.context_window) == ("ollama", "big:latest", 16_384)
    server.script(say("Done."))
    charge = (await ask(model)).charge
    assert charge.usd == 0
    assert charge.tokens.total > 0
    assert server.requests[0]["max_tokens"] == 4096
    assert "authorization" not in server.received[-1].headers


async def test_a_prompt_that_would_be_cut_is_never_sent(server, roster_of, ollama):
    model = (await roster_of(ollama, models={"primary": {"context_window": 10**6}})).model("primary")
    with pytest.raises(PromptTooLong, match=r"16,384-token window.*OLLAMA_CONTEXT_LENGTH"):
        await ask(model, UserMessage(text="word " * 10_000))
    assert server.requests == []


@pytest.mark.parametrize(
    ("details", "window"), [({}, 4096), ({"parameters": "top_k 5\nnum_ctx  32768"}, 32_768)]
)
async def test_a_server_that_shows_no_window_is_assumed_small(server, roster_of, ollama, details, window):
    server.pages |= {"/api/ps": fail(404), "/api/show": details}
    assert (await roster_of(ollama, model="big")).model("primary").context_window == window


@pytest.mark.parametrize(
    ("model", "words"), [("absent:7b", "ollama pull absent:7b"), ("vision:90b", "cannot use tools")]
)
async def test_a_named_model_must_be_installed_and_able(roster_of, ollama, model, words):
    with pytest.raises(UsageError, match=words):
        await roster_of(ollama, model=model)


async def test_a_model_too_big_for_the_machine_is_named(server, roster_of, ollama):
    server.pages["/api/generate"] = fail(500, "model requires more system memory")
    with pytest.raises(UsageError, match=r"cannot load big:latest .model requires more"):
        await roster_of(ollama)


async def test_an_empty_ollama_names_the_remedy(server, roster_of, ollama):
    server.pages["/api/tags"] = {"models": []}
    with pytest.raises(UsageError, match="ollama pull"):
        await roster_of(ollama)


async def test_no_key_and_no_ollama_is_one_line(roster_of):
    with (
        refusing_socket() as held,
        pytest.raises(UsageError, match=r"^No model key is set and Ollama is not"),
    ):
        await roster_of({"OLLAMA_HOST": f"127.0.0.1:{held.getsockname()[1]}"})


@pytest.mark.parametrize(
    ("host", "url"),
    [
        (None, "http://127.0.0.1:11434/v1"),
        ("0.0.0.0", "http://127.0.0.1:11434/v1"),
        (":8080", "http://127.0.0.1:8080/v1"),
        ("[::1]:8080", "http://[::1]:8080/v1"),
        ("https://gpu.example/ollama/v1/", "https://gpu.example/ollama/v1"),
    ],
)
def test_the_host_is_read_as_ollama_reads_it(host, url):
    assert address(host) == url
