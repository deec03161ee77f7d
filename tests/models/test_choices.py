from datetime import date

import pytest
from pydantic import ValidationError

from ticketsmith.config.agent import SLOTS, AgentSettings
from ticketsmith.config.environment import Environment
from ticketsmith.config.providers import PROVIDERS
from ticketsmith.errors import UsageError
from ticketsmith.models.choices import choose_models
from ticketsmith.models.retired import refuse_retired

KEYS = {row.key_variable: f"{name}-key" for name, row in PROVIDERS.items() if row.key_variable}
GATEWAY = "https://gateway.example/v1"


def choose(variables, **settings):
    return choose_models(AgentSettings.model_validate(settings), Environment(variables))


def summary(choice):
    return choice.endpoint.provider, choice.model, choice.endpoint.key


@pytest.mark.parametrize("variable", KEYS)
def test_one_key_fills_every_slot(variable):
    choices = choose({variable: "key"})
    row = PROVIDERS[choices["primary"].endpoint.provider]
    assert row.key_variable == variable
    for slot in SLOTS:
        assert choices[slot].model == (row.cheap_model if slot in ("scout", "summarization") else row.model)
        assert choices[slot].endpoint.key == "key"


@pytest.mark.parametrize(
    ("typed", "name"), [("Claude", "anthropic"), ("OpenAI", "openai"), ("GEMINI", "gemini"), ("Grok", "xai")]
)
def test_a_type_is_known_in_any_case(typed, name):
    assert choose(KEYS, type=typed)["primary"].endpoint.provider == name


def test_a_mistyped_provider_gets_the_nearest_name():
    with pytest.raises(ValidationError, match='Did you mean "anthropic"'):
        AgentSettings(type="antropic")
    with pytest.raises(UsageError, match=r'SMITH_PROVIDER.*"openai"'):
        AgentSettings().overridden(provider="opnai")
    with pytest.raises(UsageError, match=r"SMITH_BASE_URL.*http://"):
        AgentSettings().overridden(base_url="localhost:8000")


@pytest.mark.parametrize(
    ("model", "name"),
    [
        ("claude-opus-5-6", "anthropic"),
        ("gpt-6-luna", "openai"),
        ("gemini-4-neon", "gemini"),
        ("moonshotai/kimi-k3", "openrouter"),
        ("gpt-oss:20b", "ollama"),
    ],
)
def test_a_model_alone_picks_its_provider_and_fills_every_slot(model, name):
    filled = {summary(choice) for choice in choose(KEYS, model=model).values()}
    assert filled == {(name, model, None if name == "ollama" else f"{name}-key")}


def test_a_second_vendor_reviews_unless_told_otherwise():
    assert summary(choose(KEYS)["review"]) == ("openai", "gpt-6.2-sol", "openai-key")
    assert choose(KEYS, type="openai")["review"].endpoint.provider == "anthropic"
    assert (
        choose(KEYS, models={"review": {"model": "claude-opus-5-6"}})["review"].endpoint.provider
        == "anthropic"
    )
    same_family = {"ANTHROPIC_API_KEY": "a", "OPENROUTER_API_KEY": "b"}
    assert choose(same_family)["review"].endpoint.provider == "anthropic"


def test_code_for_a_local_model_is_not_reviewed_in_the_cloud():
    assert {choice.endpoint.provider for choice in choose(KEYS, type="ollama").values()} == {"ollama"}


def test_planning_follows_the_primary_model():
    choices = choose(
        KEYS, model="claude-haiku-5-5", models={"primary": {"model": "gpt-6.3-astra", "max_tokens": 9}}
    )
    assert choices["planning"] == choices["primary"]
    assert summary(choices["planning"]) == ("openai", "gpt-6.3-astra", "openai-key")


def test_the_summary_model_fills_its_slot():
    choices = choose(KEYS, model="claude-opus-5-6", compaction={"summary_model": "claude-haiku-5-5"})
    assert choices["summarization"].model == "claude-haiku-5-5"


def test_no_key_goes_to_another_provider_or_address():
    slots = {
        "scout": {"base_url": "https://other.example/v1", "model": "small"},
        "qa": {"provider": "anthropic", "base_url": "https://other.example"},
        "review": {"provider": "openai"},
        "product": {"base_url": "https://other.example/v1", "model": "small", "key_variable": "OTHER"},
        "analyst": {"base_url": GATEWAY + "/"},
    }
    variables = KEYS | {"SMITH_API_KEY": "shared", "OTHER": "other"}
    choices = choose(variables, type="anthropic", base_url=GATEWAY, models=slots)
    keys = {slot: choices[slot].endpoint.key for slot in ["primary", *slots]}
    assert keys == {
        "primary": "shared",
        "scout": None,
        "qa": None,
        "review": "openai-key",
        "product": "other",
        "analyst": "shared",
    }


def test_a_bare_base_url_gets_no_vendors_key():
    assert summary(choose(KEYS, base_url=GATEWAY, model="gpt-6-luna")["primary"]) == (
        "compatible",
        "gpt-6-luna",
        None,
    )


def test_the_shared_key_goes_to_no_guessed_provider():
    assert choose(KEYS | {"SMITH_API_KEY": "shared"})["primary"].endpoint.key == "anthropic-key"


def test_switching_provider_leaves_the_old_address_and_model_behind():
    agent = AgentSettings(type="Claude", model="claude-opus-5-6", base_url=GATEWAY)
    assert (agent.overridden("openai").base_url, agent.overridden("openai").model) == (None, None)
    assert agent.overridden("anthropic") == agent.overridden() == agent


@pytest.mark.parametrize(
    ("variables", "settings", "words"),
    [
        ({"OPENAI_API_KEY": "key"}, {"model": "claude-opus-5-6"}, "Set ANTHROPIC_API_KEY"),
        ({"SMITH_API_KEY": "key"}, {}, "Set SMITH_PROVIDER"),
        ({}, {"type": "compatible", "model": "m"}, "Set SMITH_BASE_URL"),
        ({}, {"base_url": GATEWAY}, "Set SMITH_MODEL"),
        ({"OPENAI_API_KEY": "“key”"}, {}, "OPENAI_API_KEY holds"),
        (KEYS, {"models": {"qa": {"key_variable": "UNSET"}}}, "qa slot"),
    ],
)
def test_what_is_missing_is_named(variables, settings, words):
    with pytest.raises(UsageError, match=words):
        choose(variables, **settings)


async def test_a_retired_model_names_its_replacement(roster_of):
    with pytest.raises(UsageError, match=r"retired on 2026-06-15\. Use claude-sonnet-5-6"):
        await roster_of(KEYS, models={"scout": {"model": "claude-sonnet-4-20250514"}})


def test_a_model_is_retired_from_its_day_and_only_at_its_vendor():
    refuse_retired("openai", "gpt-4o", date(2027, 1, 13))
    refuse_retired("compatible", "gpt-4o", date(2027, 1, 14))
    refuse_retired("openai", "gpt-5.6", date(2027, 1, 14))
    with pytest.raises(UsageError, match="gpt-6-luna"):
        refuse_retired("openai", "gpt-4o-mini-2024-07-18", date(2027, 1, 14))


def test_a_vendor_gets_its_own_key_rather_than_the_one_for_another_project_s_server():
    assert choose(KEYS | {"SMITH_API_KEY": "shared"}, type="openai")["primary"].endpoint.key == "openai-key"
