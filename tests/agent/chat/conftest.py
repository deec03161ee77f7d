import pytest

from ticketsmith import Agent, open_settings


class Person:
    """Answers the agent's requests in turn, and says no when the answers run out."""

    def __init__(self):
        self.answers, self.asked, self.events = [], [], []

    def __call__(self, request):
        self.asked.append(request)
        return self.answers.pop(0) if self.answers else False


@pytest.fixture
def person():
    return Person()


@pytest.fixture
def open_agent(smith, shop_repo, person):
    def opened(folder=shop_repo, **options):
        callbacks = {"approve": person, "on_event": person.events.append}
        return Agent(folder, settings=open_settings(smith.variables), **{**callbacks, **options})

    return opened


@pytest.fixture
def results(model):
    """The tool results that came last in the last request."""
    return lambda n: [m["content"] for m in model.requests[-1]["messages"] if m["role"] == "tool"][-n:]
