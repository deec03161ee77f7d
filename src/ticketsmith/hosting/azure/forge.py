"""Azure Repos pull requests."""

import re
from collections.abc import AsyncIterator
from urllib.parse import quote, urlsplit

from ticketsmith.hosting import addresses
from ticketsmith.hosting.azure.connection import HOMES, AzureConnection, person
from ticketsmith.hosting.client import Json
from ticketsmith.hosting.forge import ForgeOn
from ticketsmith.hosting.posts import Post
from ticketsmith.hosting.pulls import Check, CheckState, PullRequest, PullState, Review, Thread
from ticketsmith.hosting.tracker import Landed
from ticketsmith.records.tickets import Ticket

_HEADS = "refs/heads/"
_STATES: dict[str, PullState] = {"completed": "merged", "abandoned": "closed"}
_RESULTS: dict[str | None, CheckState] = {
    "succeeded": "passed",
    "approved": "passed",
    "failed": "failed",
    "error": "failed",
    "rejected": "failed",
    "broken": "failed",
    "notApplicable": "skipped",
}
_BUILD_POLICY = "0609b952-1397-4640-95ec-e00a01b2c241"


class AzureForge(ForgeOn[AzureConnection]):
    body_limit = 4000

    def _at(self, *parts: object) -> str:
        repository = f"{self.connection.apis}/git/repositories/{quote(self.connection.repository)}"
        return "/".join(map(str, (repository, *parts)))

    async def _values(self, *parts: object) -> list[Json]:
        return list((await self.client.get(self._at("pullRequests", *parts)))["value"])

    def _https_url(self) -> str:
        return self.connection.url

    def _ssh_url(self) -> str:
        url = urlsplit(self.connection.url)
        if addresses.is_at(self.connection.url, HOMES):
            return f"git@ssh.dev.azure.com:v3{url.path.replace('/_git/', '/')}"
        return f"ssh://{url.hostname}{url.path}"

    def closing_words(self, ticket: Ticket) -> str:
        """By the state's category, since its name depends on the process."""
        collection = self.connection.url.partition("/_git/")[0].rpartition("/")[0]
        found = re.fullmatch(r"(.+)/[^/]+/_workitems/edit/(\d+)", ticket.url or "")
        return f"Completed: #{found[2]}" if found and addresses.is_same(found[1], collection) else ""

    def _read(self, pull: Json) -> PullRequest:
        return PullRequest(
            number=pull["pullRequestId"],
            url=f"{self.connection.url}/pullrequest/{pull['pullRequestId']}",
            title=pull["title"],
            state=_STATES.get(pull["status"], "open"),
            is_draft=pull.get("isDraft", False),
            branch=pull["sourceRefName"].removeprefix(_HEADS),
            base=pull["targetRefName"].removeprefix(_HEADS),
            head=pull.get("lastMergeSourceCommit", {}).get("commitId", ""),
            has_conflicts={"conflicts": True, "succeeded": False}.get(pull.get("mergeStatus")),
        )

    async def _may_push(self) -> bool:
        return not (await self.client.get(self._at())).get("isDisabled")

    async def _pull(self, number: int) -> PullRequest:
        return self._read(await self.client.get(self._at("pullrequests", number)))

    async def _open_pulls(self, branch: str) -> AsyncIterator[PullRequest]:
        wanted = {"searchCriteria.sourceRefName": _HEADS + branch, "searchCriteria.status": "active"}
        async for pull in self.connection.pages(self._at("pullrequests"), wanted):
            if not pull.get("forkSource"):
                yield self._read(pull)

    async def _open(
        self, branch: str, base: str, title: str, body: str, draft: bool, landed: Landed
    ) -> int | None:
        fields = {
            "sourceRefName": _HEADS + branch,
            "targetRefName": _HEADS + base,
            "title": title,
            "description": body,
            "isDraft": draft,
            "workItemRefs": [{"id": id} for id in re.findall(r"(?m)^Completed: #(\d+)\b", body)],
        }
        pull = await self.client.create(self._at("pullrequests"), fields, landed)
        return int(pull["pullRequestId"]) if pull else None

    async def _update(self, pull: PullRequest, body: str, draft: bool) -> None:
        await self.client.call(
            "PATCH", self._at("pullrequests", pull.number), {"description": body, "isDraft": draft}
        )

    async def _reviews(self, number: int) -> AsyncIterator[Review]:
        pull = await self.client.get(self._at("pullrequests", number))
        # A vote has no time of its own: only the note that Azure writes about it has.
        notes = [
            thread
            for thread in await self._values(number, "threads")
            if "CodeReviewVoteResult" in (thread.get("properties") or {})
        ]
        for reviewer in pull.get("reviewers", ()):
            if reviewer.get("vote") and not reviewer.get("isContainer"):
                own = [
                    note
                    for note in notes
                    if reviewer["id"] in str((note["properties"], note.get("identities")))
                ]
                yield Review(
                    id=f"{reviewer['id']}:{reviewer['vote']}:{len(own)}",
                    author=person(reviewer),
                    body="",
                    created=own[-1]["publishedDate"] if own else pull["creationDate"],
                    verdict="approved" if reviewer["vote"] > 0 else "changes_requested",
                )

    async def _threads(self, number: int) -> AsyncIterator[Thread]:
        for thread in await self._values(number, "threads"):
            posts = tuple(
                Post(
                    id=f"{thread['id']}.{comment['id']}",
                    author=person(comment["author"]),
                    body=comment.get("content") or "",
                    created=comment["publishedDate"],
                    edited=comment.get("lastContentUpdatedDate"),
                )
                for comment in thread["comments"]
                if comment.get("commentType") != "system" and not comment.get("isDeleted")
            )
            where = thread.get("threadContext") or {}
            if posts and not thread.get("isDeleted"):
                yield Thread(
                    id=str(thread["id"]),
                    posts=posts,
                    path=(where.get("filePath") or "").lstrip("/") or None,
                    line=(where.get("rightFileStart") or where.get("leftFileStart") or {}).get("line"),
                    is_resolved=thread.get("status") in ("fixed", "wontFix", "closed", "byDesign"),
                )

    async def _reply(self, number: int, thread: Thread | None, text: str, landed: Landed) -> None:
        path, comment = self._at("pullRequests", number, "threads"), {"content": text, "commentType": "text"}
        if thread:
            await self.client.create(
                f"{path}/{thread.id}/comments", {**comment, "parentCommentId": 1}, landed
            )
        else:  # An active thread would block the merge where a policy wants every one resolved.
            await self.client.create(path, {"comments": [comment], "status": "closed"}, landed)

    async def _checks(self, pull: PullRequest) -> AsyncIterator[Check]:
        iteration = len(await self._values(pull.number, "iterations"))
        latest = {
            "/".join(filter(None, (status["context"].get("genre"), status["context"]["name"]))): status
            for status in sorted(await self._values(pull.number, "statuses"), key=lambda status: status["id"])
            if status.get("iterationId", iteration) == iteration
        }
        for name, status in latest.items():
            state = _RESULTS.get(status.get("state"), "pending")
            log = status.get("description", "") if state == "failed" else ""
            yield Check(name=name, state=state, url=status.get("targetUrl"), log=log)
        project = (await self.client.get(self._at()))["project"]["id"]
        wanted = {
            "artifactId": f"vstfs:///CodeReview/CodeReviewId/{project}/{pull.number}",
            **self.connection.preview(1),
        }
        async for evaluation in self.connection.pages(f"{self.connection.apis}/policy/evaluations", wanted):
            if evaluation["configuration"]["type"]["id"] == _BUILD_POLICY:
                yield await self._build(evaluation)

    async def _build(self, evaluation: Json) -> Check:
        context, state = evaluation.get("context") or {}, _RESULTS.get(evaluation["status"], "pending")
        name, id = context.get("buildDefinitionName") or "build", context.get("buildId")
        if not id:
            return Check(name=name, state=state)
        build = f"{self.connection.apis}/build/builds/{id}"
        timeline = await self.client.find(f"{build}/timeline") if state == "failed" else None
        logs = [
            await self.client.log(f"{build}/logs/{record['log']['id']}")
            for record in (timeline or {}).get("records", ())
            if record["type"] == "Task" and record.get("result") == "failed" and record.get("log")
        ]
        url = f"{self.connection.url.partition('/_git/')[0]}/_build/results?buildId={id}"
        return Check(name=name, state=state, url=url, log="\n".join(logs))
