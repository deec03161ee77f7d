"""Which server is sent which token."""

import pytest

from tests.hosting.choices import on, on_stand_ins
from tests.support.company_network import CompanyNetwork
from ticketsmith.config.environment import Environment
from ticketsmith.config.hosting import SERVICES
from ticketsmith.config.project import ProjectSettings
from ticketsmith.errors import UsageError
from ticketsmith.hosting.references import parse_reference, source_for

EVERY_TOKEN = {entry.token_variable: f"secret-of-{name}" for name, entry in SERVICES.items()}


@on_stand_ins
async def test_a_server_sees_no_other_services_token(host, connect):
    reference = parse_reference(host.issue_url(host.create_issue("Total is wrong")), {})

    await connect(reference.tracker, EVERY_TOKEN | host.variables).fetch(reference.key)

    sent = {request.headers.get("authorization") for request in host.requests} - {None}
    assert [host.user_of(authorization) for authorization in sent] == ["smith"]


@on("gitea", "github", "gitlab", "azure")
def test_a_self_hosted_forge_is_told_from_the_others(host):
    assert source_for(host.clone_url, Environment(EVERY_TOKEN)).type == host.source["type"].lower()


@on("jira-dc")
def test_a_server_that_is_no_forge_is_plain_git_and_sees_no_token(host):
    assert source_for(f"{host.origin}/acme/shop", Environment(EVERY_TOKEN)).type == "git"
    assert not any("authorization" in request.headers for request in host.requests)


@on_stand_ins
async def test_a_link_to_a_host_that_nobody_named_gets_no_token(host, connect, tmp_path):
    number = host.create_issue("Total is wrong")
    with CompanyNetwork(tmp_path) as network:
        reference = parse_reference(network.publish("git", host.issue_url(number)), {})
        variables = host.variables | network.variables | {"GITHUB_APP_ID": "7"}
        with pytest.raises(UsageError, match=r"set \w+_HOST=git.company.test.$") as error:
            await connect(reference.tracker, variables).fetch(reference.key)
        assert not any("authorization" in request.headers for request in host.requests)

        name, value = str(error.value).removesuffix(".").split()[-1].split("=")
        assert (await connect(reference.tracker, variables | {name: value}).fetch(reference.key)).is_open


async def test_a_host_named_for_https_gets_no_token_over_plain_http(connect):
    projects = {
        "shop": ProjectSettings(source={"type": "gitlab", "url": "https://git.company.test/acme/shop"})
    }
    variables = EVERY_TOKEN | {"GITLAB_HOST": "git.company.test"}
    sent = {}
    for scheme in ("https", "http"):
        reference = parse_reference(f"{scheme}://git.company.test/acme/other/-/issues/1", projects)
        sent[scheme] = await connect(reference.tracker, variables).connection.authorization()

    assert sent == {"https": "Bearer secret-of-gitlab", "http": None}


async def test_a_token_pasted_with_a_line_break_is_named_and_not_shown(connect):
    reference = parse_reference("https://github.com/acme/shop/issues/1", {})

    with pytest.raises(UsageError, match=r"^GITHUB_TOKEN holds a line break"):
        connect(reference.tracker, {"GITHUB_TOKEN": "half\nhalf"})


@pytest.mark.parametrize("path", ["acme/shop/-/issues/1", "browse/SHOP-1", "acme/shop/_workitems/edit/1"])
async def test_a_link_shaped_like_another_services_wins_no_token_for_a_known_host(connect, path):
    projects = {
        "shop": ProjectSettings(source={"type": "gitea", "url": "https://git.company.test/acme/blog"})
    }
    reference = parse_reference(f"https://git.company.test/{path}", projects)

    assert await connect(reference.tracker, EVERY_TOKEN).connection.secret() is None


def test_a_host_that_only_ends_like_a_vendors_is_refused():
    with pytest.raises(UsageError, match="cannot be read"):
        parse_reference("https://git.company.test\\.atlassian.net/browse/SHOP-1", {})
