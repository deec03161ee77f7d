"""GitHub's entry among the services, and its webhooks."""

from typing import Any

import httpx2

from ticketsmith.hosting.client import Json
from ticketsmith.hosting.deliveries import Delivery, Hook, Kind, fingerprint
from ticketsmith.hosting.github.connection import HOMES, GitHubConnection, person
from ticketsmith.hosting.github.forge import GitHubForge, check_state
from ticketsmith.hosting.github.tracker import GitHubTracker
from ticketsmith.hosting.services import Service


def read_event(id: str, event: str, payload: Json) -> Delivery:
    """One of GitHub's events. Gitea's are brought into this form first."""
    if not (facts := _facts(event, payload)):
        return Delivery(id=id)
    return Delivery(id=id, place=payload["repository"]["full_name"], actor=person(payload["sender"]), **facts)


def _facts(event: str, payload: Json) -> dict[str, Any] | None:
    issue, pull = payload.get("issue"), payload.get("pull_request")
    match event, payload.get("action"):
        case "issues", "labeled":
            labels = [payload["label"]] if "label" in payload else issue["labels"]
            names = [label["name"] for label in labels]
            return {"kind": Kind.LABEL_ADDED, "labels": names, "time": issue["updated_at"], **_about(issue)}
        case "issue_comment", "created":
            return {"kind": Kind.COMMENT, **_said(payload["comment"]), **_about(issue)}
        case "pull_request_review_comment", "created":
            return {"kind": Kind.REVIEW, "pull": pull["number"], **_said(payload["comment"])}
        case "pull_request_review", "submitted":
            return {"kind": Kind.REVIEW, "pull": pull["number"], **_said(payload["review"])}
        case "pull_request", "closed":
            kind = Kind.PULL_MERGED if pull["merged"] else Kind.PULL_CLOSED
            return {"kind": kind, "pull": pull["number"], "time": pull["closed_at"]}
        case "check_run" | "check_suite" | "workflow_run", "completed":
            run = payload[event]
            number = next((each["number"] for each in run.get("pull_requests") or () if each), None)
            return _finished(run["conclusion"], run["head_sha"], number)
        case "status", _:
            return _finished(payload["state"], payload["sha"], None)
    return None


def _about(issue: Json) -> dict[str, Any]:
    if issue.get("pull_request"):
        return {"pull": issue["number"]}
    return {"ticket": f"#{issue['number']}", "wording": fingerprint(issue["title"], issue["body"] or "")}


def _said(comment: Json) -> dict[str, Any]:
    return {"text": comment["body"] or "", "time": comment.get("created_at") or comment.get("submitted_at")}


def _finished(result: str | None, commit: str, pull: int | None) -> dict[str, Any] | None:
    if (state := check_state(result)) not in ("passed", "failed"):
        return None
    return {"kind": Kind.CI_FINISHED, "commit": commit, "pull": pull, "has_passed": state == "passed"}


def _read_hook(hook: Hook, payload: Json) -> Delivery:
    return read_event(hook.header("x-github-delivery"), hook.header("x-github-event"), payload)


def _is_github(answer: httpx2.Response) -> bool:
    has_own_header = any(name.startswith("x-github-") for name in answer.headers)
    return has_own_header or "verifiable_password_authentication" in answer.text


SERVICE = Service(
    connection=GitHubConnection,
    tracker=GitHubTracker,
    forge=GitHubForge,
    homes=HOMES,
    host_variable="GH_HOST",
    is_authentic=lambda hook, secret: hook.has("x-hub-signature-256", f"sha256={hook.digest(secret)}"),
    read_hook=_read_hook,
    probe=("/api/v3/meta", _is_github),
)
