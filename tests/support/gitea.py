"""A real Gitea on loopback, shared by a whole test session. Import `gitea` into a conftest.py or a test."""

import base64
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

import httpx2
import pytest

from tests.support.programs import require
from tests.support.repos import commit, git, make_repo

PASSWORD = "only-for-tests-1"
NOBODY = 65534
SETTINGS = """
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = {home}/gitea.db
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[webhook]
ALLOWED_HOST_LIST = loopback
[cron.update_checker]
ENABLED = false
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[log]
LEVEL = Warn
"""


def eventually(probe, seconds=60):
    """The first true result; Gitea does much of its work in the background."""
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        assert time.monotonic() < deadline, "Gitea did not get there in time"
        time.sleep(0.05)
    return result


class Gitea:
    """`smith` is the account behind `.token`, `owner` owns each repository, and `stranger` may only read."""

    def __init__(self, program):
        # Not under pytest's own folder, which the unprivileged user cannot enter.
        self.home = Path(tempfile.mkdtemp(prefix="gitea-"))
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        (self.home / "app.ini").write_text(SETTINGS.format(port=port, home=self.home))
        self._command = [program, "--work-path", str(self.home), "--config", str(self.home / "app.ini")]
        self._options = {"env": {"PATH": os.environ["PATH"], "HOME": str(self.home)}, "cwd": self.home}
        if os.geteuid() == 0:  # Gitea refuses to run as root.
            for path in (self.home, self.home / "app.ini"):
                os.chown(path, NOBODY, NOBODY)
            self._options |= {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        self._names = (f"shop{number}" for number in itertools.count(1))
        self._http = httpx2.Client(base_url=f"{self.url}/api/v1", trust_env=False, timeout=60)
        self._process = None
        self.tokens = {}

    def start(self):
        self._run("migrate")
        self._run("admin", "user", "create", "--admin", "--username", "owner", "--password", PASSWORD,
                  "--email", "owner@example.com", "--must-change-password=false")  # fmt: skip
        with (self.home / "log").open("w") as log:
            self._process = subprocess.Popen([*self._command, "web"], stdout=log, stderr=log, **self._options)
        eventually(self._is_up)
        self.tokens["owner"] = self.new_token("owner")
        for user in ("smith", "stranger"):
            account = {"username": user, "email": f"{user}@example.com", "password": PASSWORD}
            self.api("POST", "/admin/users", {**account, "must_change_password": False})
            self.tokens[user] = self.new_token(user)
        self.token = self.tokens["smith"]

    def stop(self):
        self._http.close()
        if self._process:
            self._process.kill()
            self._process.wait()
        shutil.rmtree(self.home, ignore_errors=True)

    def new_token(self, user, scopes=("all",)):
        wanted = {"name": os.urandom(4).hex(), "scopes": scopes}
        return self._http.post(f"/users/{user}/tokens", json=wanted, auth=(user, PASSWORD)).json()["sha1"]

    def request(self, method, path, body=None, by="owner"):
        return self._http.request(
            method, path, json=body, headers={"Authorization": f"token {self.tokens[by]}"}
        )

    def api(self, method, path, body=None, by="owner"):
        answer = self.request(method, path, body, by)
        assert answer.is_success, f"{method} {path}: {answer.status_code} {answer.text}"
        return answer.json() if answer.content else None

    def create_repo(self, files=None, branch="main", private=True):
        """With no files it stays empty, which is quicker."""
        repo = Repo(self, next(self._names), branch)
        self.api("POST", "/user/repos", {"name": repo.name, "private": private, "default_branch": branch})
        repo.api("PUT", "/collaborators/smith", {"permission": "write"})
        repo.api("PUT", "/collaborators/stranger", {"permission": "read"})
        if files:
            make_repo(repo.folder, files, branch)
            repo.git("push", repo.clone_url, branch)
            eventually(lambda: not repo.api("GET", "")["empty"])
        return repo

    def _run(self, *arguments):
        done = subprocess.run([*self._command, *arguments], capture_output=True, text=True, **self._options)
        assert done.returncode == 0, done.stdout + done.stderr

    def _is_up(self):
        assert self._process.poll() is None, (self.home / "log").read_text()
        try:
            return self._http.get("/version").is_success
        except httpx2.TransportError:
            return False


class Repo:
    def __init__(self, server, name, branch):
        self.server, self.name, self.branch = server, name, branch
        self.url = f"{server.url}/owner/{name}"
        self.clone_url = f"{self.url}.git"
        self.folder = server.home / "clones" / name
        self.tokens = server.tokens
        self.variables = {"GITEA_TOKEN": server.token}
        self.source = self.tickets = {"type": "gitea", "url": self.url}

    def api(self, method, path, body=None, by="owner"):
        return self.server.api(method, f"/repos/owner/{self.name}{path}", body, by)

    def git(self, *arguments):
        credentials = base64.b64encode(f"owner:{self.server.tokens['owner']}".encode()).decode()
        return git(self.folder, "-c", f"http.extraHeader=Authorization: Basic {credentials}", *arguments)

    def push(self, branch, files):
        """Make a branch with one commit on top of the default branch."""
        self.git("checkout", "--quiet", "-B", branch, self.branch)
        head = commit(self.folder, files)
        self.git("push", self.clone_url, branch)
        return head

    def read(self, path, branch=None):
        self.git("fetch", "--quiet", self.clone_url, branch or self.branch)
        return self.git("show", f"FETCH_HEAD:{path}")

    def create_issue(self, title, body="", by="owner"):
        """Gives its number."""
        return self.api("POST", "/issues", {"title": title, "body": body}, by)["number"]

    def issue_url(self, number):
        return f"{self.url}/issues/{number}"

    def issue(self, number):
        return self.api("GET", f"/issues/{number}")

    def edit_issue(self, number, by="owner", **fields):
        self.api("PATCH", f"/issues/{number}", fields, by)

    def comments(self, number):
        return self.api("GET", f"/issues/{number}/comments")

    def add_comment(self, number, body, by="owner"):
        return self.api("POST", f"/issues/{number}/comments", {"body": body}, by)["id"]

    def edit_comment(self, number, comment, body):
        self.api("PATCH", f"/issues/comments/{comment}", {"body": body})

    def add_label(self, number, name, by="owner"):
        if name not in (label["name"] for label in self.api("GET", "/labels")):
            self.api("POST", "/labels", {"name": name, "color": "#00aabb"})
        self.api("POST", f"/issues/{number}/labels", {"labels": [name]}, by)

    def pulls(self):
        return self.api("GET", "/pulls?state=all")

    def request_changes(self, number, body, path, line, remark, by="owner"):
        comments = [{"path": path, "new_position": line, "body": remark}]
        self.api(
            "POST",
            f"/pulls/{number}/reviews",
            {"event": "REQUEST_CHANGES", "body": body, "comments": comments},
            by,
        )

    def report_ci(self, number, name, passed, log=""):
        head = self.api("GET", f"/pulls/{number}")["head"]["sha"]
        status = {"context": name, "state": "success" if passed else "failure", "description": log}
        self.api("POST", f"/statuses/{head}", status)

    def merge(self, number):
        path = f"/repos/owner/{self.name}/pulls/{number}/merge"
        eventually(lambda: self.server.request("POST", path, {"Do": "merge"}).is_success)

    def add_webhook(self, url, secret):
        config = {"url": url, "content_type": "json", "secret": secret}
        events = ["issues", "issue_label", "issue_comment", "pull_request", "pull_request_review", "status"]
        self.api("POST", "/hooks", {"type": "gitea", "active": True, "events": events, "config": config})

    def key(self, number):
        return f"#{number}"

    def now(self):
        return datetime.now(UTC).replace(microsecond=0)

    def pass_time(self):
        """Gitea keeps whole seconds."""
        time.sleep(1.05 - time.time() % 1)


@pytest.fixture(scope="session")
def gitea():
    server = Gitea(require("gitea"))
    try:
        server.start()
        yield server
    finally:
        server.stop()
