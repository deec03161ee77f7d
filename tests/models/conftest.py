import pytest

from tests.support.model_server import ModelServer
from ticketsmith.config.agent import AgentSettings
from ticketsmith.config.environment import Environment
from ticketsmith.models.roster import open_roster


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


@pytest.fixture(params=["anthropic", "openai", "gemini", "compatible"])
def provider(request):
    """One provider for each wire protocol."""
    return request.param


@pytest.fixture
async def roster_of():
    opened = []

    async def roster_of(variables, **settings):
        agent = AgentSettings.model_validate({"retry": {"initial_delay_ms": 1, "max_retries": 2}} | settings)
        opened.append(await open_roster(agent, Environment(variables)))
        return opened[-1]

    yield roster_of
    for roster in opened:
        await roster.aclose()


@pytest.fixture
def roster_at(server, roster_of):
    """A provider's roster, with the scripted server standing in for the vendor."""

    async def roster_at(provider, **settings):
        named = {"model": "scripted"} if provider == "compatible" else {}
        settings = {"type": provider, "base_url": server.url} | named | settings
        return await roster_of({"SMITH_API_KEY": "the-real-key"}, **settings)

    return roster_at


@pytest.fixture
def model_at(roster_at):
    async def model_at(provider, **settings):
        return (await roster_at(provider, **settings)).model("primary")

    return model_at
