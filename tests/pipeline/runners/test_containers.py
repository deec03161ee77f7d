"""A run in a container, from an issue on a real Gitea, through a real PostgreSQL."""

import base64
import json
from datetime import timedelta
from pathlib import Path

import pytest

from tests.support.cluster import Kubelet, cluster  # noqa: F401
from tests.support.containers import IMAGE, DockerEngine
from tests.support.model_server import call, hang, say
from tests.support.postgres import PASSWORD
from tests.support.shop import ALL_AT_ONCE, FILES, TASK, cast, requests_of
from tests.support.workers import reaches, until
from ticketsmith import events
from ticketsmith.pipeline.engine import Engine
from ticketsmith.pipeline.runners import orphans
from ticketsmith.pipeline.runners.containers import open_runner
from ticketsmith.pipeline.state import load_state
from ticketsmith.pipeline.workers.worker import working

CHART = Path(__file__).parents[3] / "deploy/helm/ticketsmith"
UNRELATED = {"GITLAB_TOKEN": "unrelated-7f3a9c41d7be", "SMITH_SECRET_KEY": "unrelated-05528aa61c09"}
# Prints where a secret can be read, and never the secret, which would only be masked.
SNOOP = call(
    "run_shell",
    command="env | grep -cE 'ORDER|_URL|KEY|TOKEN'; grep -ls SMITH_ORDE[R] /proc/[0-9]*/environ; echo looked",
)


@pytest.fixture
def shop(gitea, postgres, smith):
    repo = gitea.create_repo(FILES)
    repo.create_issue(TASK)
    smith.variables |= {**repo.variables, **UNRELATED, "SMITH_DATABASE_URL": postgres.new_database()}
    return repo


def configure(smith, repo, sandbox="auto", **runner):
    project = {"source": repo.source, "sandbox": sandbox, "runner": {"image": IMAGE, **runner}}
    smith.configure(json.dumps({"projects": {"shop": project}}))


def assert_holds_only_what_it_needs(process, repo):
    order = json.loads(process.variables["SMITH_ORDER"])
    assert order["variables"]["GITEA_TOKEN"] == repo.server.token
    assert "unrelated" not in json.dumps(process.variables)


def assert_found_no_secret(model):
    heard = [
        message["content"] for request in requests_of(model, "developer") for message in request["messages"]
    ]
    assert any(words and "0\nlooked" in words for words in heard), heard[-1]


@pytest.mark.timeout(600)
def test_the_chart_s_rights_are_enough_to_run_jobs_and_to_tell_what_went_wrong(
    cluster,  # noqa: F811
    shop,
    pipeline,
    smith,
    model,
    monkeypatch,
):
    for namespace in ("team", "jobs"):
        cluster.add_namespace(namespace)
    check_secret_is_synced(cluster, smith)
    values = f"image={IMAGE},jobs.enabled=true,jobs.namespace=jobs"
    installed = cluster.run("helm", "install", "smith", CHART, "--namespace", "team", "--set", values)
    assert (installed.returncode, installed.stderr) == (0, "")
    account = "system:serviceaccount:team:smith-worker"
    for forbidden in ("get secrets -n jobs", "create jobs -n team", "create pods -n jobs"):
        assert cluster.run("kubectl", "auth", "can-i", "--as", account, *forbidden.split()).stdout == "no\n"
    token = cluster.api("POST", "/api/v1/namespaces/team/serviceaccounts/smith-worker/token", {"spec": {}})
    smith.variables["KUBECONFIG"] = cluster.kubeconfig("worker", token["status"]["token"], "jobs")

    configure(smith, shop, kind="kubernetes", image="misspelt", start_seconds=8)
    cast(model, hang(), say(SNOOP), ALL_AT_ONCE)
    engine = Engine(pipeline.settings, pipeline.store)
    run_id = pipeline.start("fix #1 in shop", repo=None, headless=False)
    decisions = pipeline.decide(engine.store.get(run_id))

    def go_on(decide):
        decide()
        engine.enqueue(run_id)

    with Kubelet(cluster, "jobs") as kubelet, working(engine):
        engine.enqueue(run_id)
        assert "did not start in 8 s (ErrImagePull" in reaches(engine.store, run_id, "failed").detail
        assert "did not start" in shop.comments(1)[0]["body"]

        configure(smith, shop, "landlock", kind="kubernetes", memory="1GiB", cpus=0.5)
        engine.adopt(pipeline.settings)
        go_on(decisions.resume)
        assert model.hanging.wait(120)
        ((name, process),) = kubelet.processes.items()
        assert_holds_only_what_it_needs(process, shop)
        assert PASSWORD not in json.dumps([cluster.items("jobs", "jobs"), kubelet.pods])
        assert kubelet.pods[name]["spec"]["containers"][0]["resources"]["limits"] == {
            "cpu": "500m",
            "memory": "1073741824",
        }
        process.popen.kill()
        assert "out of memory" in reaches(engine.store, run_id, "failed").detail

        go_on(decisions.resume)
        assert reaches(engine.store, run_id, "waiting").waiting_for == "plan_approval"
        assert_found_no_secret(model)
        until(lambda: not cluster.items("jobs", "jobs"))
        go_on(decisions.approve)
        assert reaches(engine.store, run_id, "delivered").pr_url == shop.pulls()[0]["html_url"]
        until(lambda: not cluster.items("jobs", "secrets"))

    check_orphans_are_removed(engine, run_id, monkeypatch, image="misspelt")


def check_secret_is_synced(cluster, smith):  # noqa: F811
    file, operator = (
        smith.folder / "team.env",
        type(smith)(smith.folder, {**smith.variables, **cluster.variables}),
    )
    sync = ("sync-secret", "--env-file", file, "--namespace", "team")
    file.write_text("OLD=1\n")
    operator.json(*sync)
    file.write_text('\ufeffGITEA_TOKEN=from-the-file\r\nPEM="a\\nb"\r\nSMITH_HOME=/here\r\n')
    assert operator.json(*sync)["removed"] == ["OLD"]
    (secret,) = cluster.items("team", "secrets")
    stored = {key: base64.b64decode(value) for key, value in secret["data"].items()}
    assert stored == {"GITEA_TOKEN": b"from-the-file", "PEM": b"a\nb"}


def check_orphans_are_removed(engine, run_id, monkeypatch, image):
    runner = open_runner(engine.settings.project("shop").runner, engine.settings.environment)
    for owner in (run_id, "another0"):
        runner.start(f"smith-{owner}-99", owner, image, "{}")
    monkeypatch.setattr(orphans, "GRACE", timedelta())
    orphans.remove_orphans(engine.settings, engine.store)
    assert runner.names() == ["smith-another0-99"]
    assert f"smith-{run_id}-99 had no worker" in load_state(engine.store.database, run_id).warnings[-1]


@pytest.mark.timeout(400)
def test_a_docker_container_is_held_to_its_deadline_and_reports_through_the_database(
    shop, pipeline, smith, model, monkeypatch
):
    cast(model, say(SNOOP), ALL_AT_ONCE)
    with DockerEngine() as docker:
        smith.variables |= docker.variables
        configure(smith, shop, kind="docker", image="misspelt")
        state = pipeline.run("fix #1 in shop", repo=None)
        assert "pull access denied for misspelt" in state.summary().detail

        configure(smith, shop, kind="docker", deadline_seconds=1)
        respond, model.respond = model.respond, lambda _: hang()
        pipeline.decide(state).resume()
        assert "deadline of 1 s" in pipeline.drive(state.id).summary().detail

        configure(smith, shop, kind="docker", network="team")
        heard, model.respond = [], respond
        pipeline.listener = lambda event, _: heard.append(type(event))
        pipeline.decide(state).resume()
        assert pipeline.drive(state.id).summary().pr_url == shop.pulls()[0]["html_url"]
        assert {events.PlanProposed, events.RunEnded} <= set(heard)
        assert_found_no_secret(model)
        assert (len(shop.comments(1)), docker.containers) == (1, {})
        assert "result: delivered" in next(smith.home.glob("runs/*/result.md")).read_text()
        name, process = list(docker.processes.items())[-1]
        assert_holds_only_what_it_needs(process, shop)
        asked = docker.requests[name]["HostConfig"]
        assert (asked["Memory"], asked["NanoCpus"], asked["NetworkMode"]) == (4 << 30, 2e9, "team")
        assert (asked["CapDrop"], docker.requests[name]["User"]) == (["ALL"], "10001:10001")

        check_orphans_are_removed(Engine(pipeline.settings, pipeline.store), state.id, monkeypatch, IMAGE)


def test_a_container_without_a_shared_database_is_refused(pipeline, smith, model):
    smith.variables.pop("SMITH_DATABASE_URL", None)
    with DockerEngine() as docker:
        smith.variables |= docker.variables
        smith.configure("runner: Docker")
        state = pipeline.run()
    assert state.ending.misconfigured
    assert "PostgreSQL" in state.summary().detail
    assert (model.requests, docker.requests) == ([], {})
