import pytest

from ticketsmith.config.environment import Environment
from ticketsmith.config.hosting import SourceSettings, TrackerSettings
from ticketsmith.config.project import ProjectSettings
from ticketsmith.errors import UsageError
from ticketsmith.hosting.references import parse_pull_link, parse_reference, source_for
from ticketsmith.hosting.services import open_forge, open_tracker

PROJECTS = {
    "shop": ProjectSettings(
        source={"type": "GitHub", "url": "https://github.com/acme/shop"},
        tickets={"type": "Jira", "url": "https://acme.atlassian.net/", "project": "SHOP"},
    ),
    "blog": ProjectSettings(
        source={"type": "Forgejo", "url": "git@git.example.com:acme/blog.git", "token_variable": "BLOG"}
    ),
    "lab": ProjectSettings(
        tickets={"type": "GitLab", "url": "https://gitlab.com", "project": "acme/web/lab"}
    ),
    "pay": ProjectSettings(tickets={"type": "AzureDevOps", "organization": "acme", "project": "Pay Roll"}),
}


@pytest.mark.parametrize(
    ("task", "project", "key"),
    [
        ("fix #42 in blog", "blog", "#42"),
        (" Fix issue #42 in Blog.\r\n", "blog", "#42"),
        ("#42", None, "#42"),
        ("shop-12", "shop", "SHOP-12"),
        ("implement SHOP-12 in shop", "shop", "SHOP-12"),
        ("https://acme.atlassian.net/browse/SHOP-12?focusedCommentId=1", "shop", "SHOP-12"),
        (
            "https://acme.atlassian.net/jira/software/projects/SHOP/boards/1?selectedIssue=SHOP-12",
            "shop",
            "SHOP-12",
        ),
        ("https://acme.atlassian.net/browse/OPS-3", None, "OPS-3"),
        ("https://acme.atlassian.net/browse/OPS-3 in blog", "blog", "OPS-3"),
        ("fix <https://Git.Example.com/Acme/Blog/issues/7/#issuecomment-1>", "blog", "#7"),
        ("https://gitlab.com/acme/web/lab/-/work_items/7", "lab", "#7"),
        ("https://dev.azure.com/acme/Pay%20Roll/_workitems/edit/7/", "pay", "#7"),
        ("https://acme.visualstudio.com/Pay%20Roll/_workitems/edit/7", "pay", "#7"),
    ],
)
def test_a_reference_finds_its_project(task, project, key):
    reference = parse_reference(task, PROJECTS)

    assert (reference.project, reference.key) == (project, key)


def test_a_bare_number_belongs_to_the_only_project():
    assert parse_reference("#42", {"blog": PROJECTS["blog"]}).tracker.type == "gitea"


@pytest.mark.parametrize(
    "task",
    [
        "fix the total",
        "fix #42 and tidy up",
        "fix UTF-8 in parser.py",
        "fix utf-8",
        "https://example.com/page",
        "",
    ],
)
def test_plain_words_are_no_reference(task):
    assert parse_reference(task, PROJECTS) is None


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ("fix #42 in shoop", 'Did you mean "shop"'),
        ("OPS-3", "No project in smith.yml has tickets like OPS-3"),
        ("https://github.com/acme/shop/pull/3/files", "is a pull request"),
        ("https://gitlab.com/acme/web/lab/-/merge_requests/3", "is a pull request"),
        ("https://github.com:port/acme/shop/issues/3", "cannot be read"),
    ],
)
def test_a_reference_that_leads_nowhere_says_why(task, message):
    with pytest.raises(UsageError, match=message):
        parse_reference(task, PROJECTS)


@pytest.mark.parametrize(
    ("link", "api"),
    [
        ("https://www.github.com/acme/new/issues/1", "https://api.github.com"),
        ("https://acme.ghe.com/acme/new/issues/1", "https://api.acme.ghe.com"),
        ("https://gitlab.com/acme/a/b/issues/1", "https://gitlab.com/api/v4"),
        ("https://git.example.com/acme/new/issues/1", "https://git.example.com/api/v1"),
        ("https://tfs.example.com/tfs/Main/Shop/_workitems/edit/1", "https://tfs.example.com/tfs/Main"),
        ("https://example.com/jira/browse/OPS-1", "https://example.com/jira"),
    ],
)
def test_a_link_outside_every_project_gives_settings_of_its_own(link, api):
    assert open_tracker(parse_reference(link, PROJECTS).tracker, Environment()).connection.api == api


def test_a_link_to_a_pull_request_finds_its_project():
    reference = parse_pull_link("https://git.example.com/acme/blog/pulls/9", PROJECTS)

    assert (reference.project, reference.number) == ("blog", 9)


@pytest.mark.parametrize(
    ("written", "kind", "clone_url"),
    [
        ("https://github.com/acme/shop.git/", "github", "https://github.com/acme/shop.git"),
        ("git@gitlab.com:acme/web/shop.git", "gitlab", "git@gitlab.com:acme/web/shop.git"),
        (
            "https://acme@dev.azure.com/acme/_git/shop",
            "azurerepos",
            "https://dev.azure.com/acme/shop/_git/shop",
        ),
        ("git@ssh.dev.azure.com:v3/acme/Web/shop", "azurerepos", "git@ssh.dev.azure.com:v3/acme/Web/shop"),
        ("ssh://git@example.com:2222/shop.git", "git", None),
        ("file:///srv/shop.git", "git", None),
        ("some/folder", "local", None),
    ],
)
def test_a_repository_is_known_by_its_address(written, kind, clone_url):
    source = source_for(written, Environment())
    forge = open_forge(source, Environment())

    assert (source.type, forge and forge.clone_url) == (kind, clone_url)


@pytest.mark.parametrize(
    ("kind", "url", "clone_url"),
    [
        ("github", "https://github.com/acme/shop", "git@github.com:acme/shop.git"),
        ("azurerepos", "https://dev.azure.com/acme/Web/_git/shop", "git@ssh.dev.azure.com:v3/acme/Web/shop"),
    ],
)
async def test_ssh_clones_without_the_token(kind, url, clone_url):
    forge = open_forge(SourceSettings(type=kind, url=url, auth="SSH"), Environment({"GITHUB_TOKEN": "token"}))

    assert (forge.clone_url, await forge.auth_header()) == (clone_url, None)


def test_a_password_in_an_address_is_refused_and_not_repeated():
    with pytest.raises(UsageError, match="holds a password") as error:
        source_for("https://ada:hunter2@github.com/acme/shop", Environment())
    assert "hunter2" not in str(error.value)


def test_a_service_with_no_code_is_no_source():
    assert TrackerSettings(type="JIRA", url="https://example.com").type == "jira"
    with pytest.raises(ValueError, match="use one of github, gitea, gitlab, azurerepos, git, local"):
        SourceSettings(type="Jira", url="https://example.com")
