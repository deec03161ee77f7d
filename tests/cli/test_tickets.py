import json

from tests.support.hosts.github import github  # noqa: F401
from tests.support.hosts.jira import JiraCloud


def test_a_ticket_is_filed_and_listed_with_no_settings_file(smith, gitea, tmp_path):
    repo = gitea.create_repo()
    repo.create_issue("Older")
    repo.pass_time()
    smith.variables |= repo.variables
    (tmp_path / "text.md").write_bytes(f"\ufeffIt says 3.\r\nToken: {gitea.token}\r\n".encode())

    made = smith.json("tickets", "create", "Total", "--file", "text.md", "--label", "bug", "--repo", repo.url)
    listed = smith("tickets", "list", "--limit", "1", "--repo", repo.url)

    assert (made["key"], made["url"]) == ("#2", repo.issue_url(2))
    assert repo.issue(2)["body"].startswith("It says 3.\nToken: ")
    assert gitea.token not in repo.issue(2)["body"]
    assert listed.stdout == "#2  open  Total  [bug]\n"
    assert "Raise --limit" in listed.stderr


def test_one_of_several_projects_must_be_named(smith, github, tmp_path):  # noqa: F811
    with JiraCloud(tmp_path) as jira:
        jira.create_issue("Total is wrong")
        smith.variables |= jira.variables
        smith.configure(
            json.dumps(
                {
                    "projects": {
                        "shop": {"source": github.source, "tickets": jira.tickets},
                        "blog": {"source": github.source},
                    }
                }
            )
        )

        unnamed = smith("tickets", "list")
        (ticket,) = smith.json("tickets", "list", "--project", "shop")

    assert (unnamed.returncode, unnamed.stderr) == (2, "Say which project, with --project: shop, blog.\n")
    assert (ticket["key"], ticket["state"], ticket["title"]) == ("SHOP-1", "To Do", "Total is wrong")
