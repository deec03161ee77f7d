import pytest

from tests.models.asking import ask
from tests.support.model_server import say
from ticketsmith.config.agent import PricingSettings
from ticketsmith.config.providers import PROVIDERS
from ticketsmith.models.endpoint import Endpoint
from ticketsmith.models.prices import Tariff
from ticketsmith.records.charges import Tokens

USED = Tokens(input=1000, output=500, cache_read=50_000, cache_write=2000)


async def test_cached_tokens_are_counted_once(server, model_at, provider):
    used = USED.model_copy(update={"cache_write": 0}) if provider == "gemini" else USED
    server.script(say("Done.", usage=used))
    charge = (await ask(await model_at(provider))).charge
    assert (charge.tokens, charge.estimated) == (used, False)


@pytest.mark.parametrize(
    ("vendor", "model"),
    [("anthropic", "claude-sonnet-5-6"), ("openai", "gpt-6.2-sol"), ("compatible", "claude-sonnet-5-6")],
)
async def test_every_token_class_is_priced(server, model_at, vendor, model):
    server.script(say("Done.", usage=USED))
    charge = (await ask(await model_at(vendor, model=model))).charge
    assert charge.usd == pytest.approx((1000 * 2 + 500 * 10 + 50_000 * 0.10 + 2000 * 2.5) / 1e6)


@pytest.mark.parametrize("model", ["scripted", "deepseek-r1", "gpt-oss-120b"])
async def test_an_unknown_price_is_not_zero(server, model_at, model):
    server.script(say("Done."))
    assert (await ask(await model_at("compatible", model=model))).charge.usd is None


async def test_the_operators_price_wins(server, model_at):
    server.script(say("Done.", usage=USED))
    price = {"input_per_million": 1, "output_per_million": 4, "cache_read_per_million": 0}
    model = await model_at("anthropic", pricing={"models": {"claude-sonnet-5-6": price}})
    assert (await ask(model)).charge.usd == pytest.approx((1000 + 500 * 4 + 2000) / 1e6)


async def test_missing_usage_is_estimated_and_marked(server, model_at):
    server.script(say("word " * 70, usage=False))
    charge = (await ask(await model_at("compatible"))).charge
    assert charge.estimated
    assert charge.tokens.output == 100
    assert charge.tokens.input > 0


def tariff(provider, model):
    return Tariff(Endpoint(provider, PROVIDERS[provider].base_url), model, PricingSettings())


def test_a_long_prompt_pays_the_higher_tier():
    haiku = tariff("anthropic", "claude-haiku-5-5")
    assert haiku.usd(Tokens(input=180_000)) == pytest.approx(10 * haiku.usd(Tokens(input=90_000)))


@pytest.mark.parametrize("name", [name for name, row in PROVIDERS.items() if row.model])
def test_every_default_has_a_price_and_the_cheap_one_is_cheaper(name):
    row = PROVIDERS[name]
    assert 0 < tariff(name, row.cheap_model).usd(USED) < tariff(name, row.model).usd(USED)
