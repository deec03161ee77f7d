"""Rate limits, retries, redirects and proxies, which every service gets from the one client."""

import socket
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import httpx2
import pytest

from tests.hosting.choices import on, on_stand_ins
from tests.support.company_network import CompanyNetwork
from tests.support.hosts.stand_in import Answer
from ticketsmith.config.hosting import TrackerSettings
from ticketsmith.errors import Unavailable, UsageError
from ticketsmith.hosting.answers import asked_wait

ISSUE = "GET .*/(issues|issue|workitems)/[^/]+$"


@on_stand_ins
async def test_a_read_outlasts_a_limit_an_error_and_a_hang_up(host, tracker):
    key = host.key(host.create_issue("Total is wrong"))
    for answer in (Answer(429, headers={"Retry-After": "0"}), Answer(503), None):
        host.fail(ISSUE, answer)

    assert (await tracker.fetch(key)).title == "Total is wrong"
    assert len(host.sent(ISSUE)) == 4


@on("github")
async def test_a_write_that_was_limited_is_sent_again(host, tracker):
    host.fail(
        "POST", Answer(403, {"message": "You have exceeded a secondary rate limit"}, {"Retry-After": "0"})
    )

    assert (await tracker.create("Total is wrong")).key == "#1"


@on("github")
async def test_a_long_wait_is_reported_and_not_sat_out(host, tracker):
    headers = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(host.now().timestamp()) + 1800)}
    host.fail(ISSUE, Answer(403, {"message": "API rate limit exceeded"}, headers))

    with pytest.raises(Unavailable, match=r"Try again in (29|30) minutes"):
        await tracker.fetch("#1")
    assert len(host.requests) == 1


@pytest.mark.parametrize(
    ("status", "header", "written"),
    [
        (429, "Retry-After", lambda time: "600"),
        (200, "Retry-After", lambda time: "600"),
        (503, "Retry-After", lambda time: format_datetime(time, usegmt=True)),
        (429, "RateLimit-Reset", lambda time: str(int(time.timestamp()))),
        (429, "X-RateLimit-Reset", lambda time: time.isoformat()),
    ],
)
def test_each_services_way_of_asking_for_a_wait_is_read(status, header, written):
    response = httpx2.Response(status, headers={header: written(datetime.now(UTC) + timedelta(seconds=600))})

    assert asked_wait(response) == pytest.approx(600, abs=60)
    assert asked_wait(httpx2.Response(status, headers={header: "soon"})) == 0


@on("gitlab")
async def test_a_redirected_write_is_an_error_and_not_a_silent_read(host, tracker):
    host.fail("POST", Answer(301, headers={"Location": f"{host.origin}/moved"}))

    with pytest.raises(UsageError, match=r"redirects to .*/moved"):
        await tracker.create("Total is wrong")


@on("github")
async def test_a_sign_in_page_in_place_of_the_api_is_named(host, tracker):
    host.fail(ISSUE, Answer(200, b"<html>Sign in</html>"))

    with pytest.raises(UsageError, match="did not answer as GitHub does"):
        await tracker.fetch("#1")


@on("github")
async def test_an_error_that_quotes_the_token_is_masked(host, tracker):
    host.fail(ISSUE, Answer(400, {"message": f"Cannot use\n{host.token}"}))

    with pytest.raises(UsageError, match=r"Cannot use \[masked\]"):
        await tracker.fetch("#1")


@pytest.mark.parametrize("kind", ["github", "auto"])
async def test_an_unreachable_service_is_one_line(connect, kind):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        origin = f"http://127.0.0.1:{unheard.getsockname()[1]}"

        with pytest.raises(Unavailable, match=f"^Cannot reach .* at {origin} .*proxy variables.$"):
            await connect(TrackerSettings(type=kind, url=f"{origin}/acme/shop"), {}).fetch("#1")


async def test_a_companys_proxy_and_ca_are_honoured(github, connect, tmp_path):
    github.create_issue("Total is wrong")
    with CompanyNetwork(tmp_path) as network:
        settings = TrackerSettings(type="github", url=network.publish("git", github.url))
        with pytest.raises(Unavailable, match="SMITH_CA_BUNDLE"):
            await connect(settings, github.variables | {"HTTPS_PROXY": network.proxy_url}).fetch("#1")

        assert (
            await connect(settings, github.variables | network.variables).fetch("#1")
        ).title == "Total is wrong"
