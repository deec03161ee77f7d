"""The GitHub Action's own script, run as a runner would run it, against the GitHub stand-in."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.hosts.github import github  # noqa: F401
from tests.support.hosts.hooks import webhook
from tests.support.programs import require
from tests.support.repos import make_repo
from tests.support.shop import ALL_AT_ONCE, FILES, TASK, cast, last_heard
from ticketsmith.hosting.deliveries import Delivery
from ticketsmith.hosting.posts import Person

ROOT = Path(__file__).parents[2]
STEPS = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]


@pytest.fixture
def runner(github, smith):  # noqa: F811
    require("jq")
    repo, folder = github.create_repo(FILES), smith.folder
    program = folder / "ticketsmith/bin/smith"
    program.parent.mkdir(parents=True)
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m ticketsmith "$@"\n')
    program.chmod(0o755)

    def run(task="", event="issues"):
        given = {
            "TASK": task,
            "SMITH_CONFIG": "",
            "RUNNER_TEMP": str(folder),
            "GITHUB_OUTPUT": str(folder / "outputs"),
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": str(folder / "event.json"),
            "GITHUB_SERVER_URL": repo.origin,
            "GITHUB_REPOSITORY": "owner/shop",
        }
        command = [shutil.which("bash"), "-eo", "pipefail", "-c", STEPS[-1]["run"]]
        variables = smith.variables | repo.variables | given
        done = subprocess.run(command, env=variables, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return dict(line.split("=", 1) for line in (folder / "outputs").read_text().splitlines())

    return repo, run


def test_a_writer_s_label_gives_a_pull_request_and_an_outsider_s_gives_nothing(runner, smith, model):
    repo, run = runner
    title = f"{TASK} $(touch ran) `touch ran`"
    repo.create_issue(title)
    cast(model, ALL_AT_ONCE)
    for login, status in (("stranger", "skipped"), ("owner", "delivered")):
        actor = Person(id=login, name=login)
        news = Delivery(place="owner/shop", ticket="#1", labels=("smith",), actor=actor, time=repo.now())
        (smith.folder / "event.json").write_bytes(webhook("github", news, title=title)[1])
        outputs = run()
        assert outputs["status"] == status
    assert (outputs["pr-url"], (smith.folder / "ran").exists()) == (f"{repo.url}/pull/2", False)


def test_a_task_stays_text(runner, smith, model):
    _, run = runner
    cast(model, ALL_AT_ONCE)
    assert run(f'--base "$(touch ran)" {TASK}', event="workflow_dispatch")["status"] == "delivered"
    assert ("$(touch ran)" in last_heard(model), (smith.folder / "ran").exists()) == (True, False)


def test_the_action_and_its_example_pass_actionlint_and_put_no_expression_into_a_script(tmp_path):
    example = (ROOT / "examples/github-workflow.yml").read_text()
    files = {
        "action.yml": (ROOT / "action.yml").read_text(),
        ".github/workflows/example.yml": example,
        # Only an action that a workflow uses from its own repository is checked.
        ".github/workflows/local.yml": example.replace("your-org/ticketsmith@main", "./"),
    }
    command, variables = [require("actionlint")], {"PATH": os.environ["PATH"]}
    done = subprocess.run(
        command, cwd=make_repo(tmp_path, files), env=variables, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (0, "")
    assert not any("${{" in step["run"] for step in STEPS)
