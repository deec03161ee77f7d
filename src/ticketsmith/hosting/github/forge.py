"""GitHub pull requests."""

from collections.abc import AsyncIterator

from ticketsmith.hosting.answers import Refused
from ticketsmith.hosting.client import Json
from ticketsmith.hosting.forge import ForgeOn, without_draft_prefix
from ticketsmith.hosting.github.connection import GitHubConnection, person, post
from ticketsmith.hosting.github.tracker import R
from ticketsmith.hosting.posts import Post
from ticketsmith.hosting.pulls import Check, CheckState, PullRequest, Review, Thread, Verdict
from ticketsmith.hosting.tracker import Landed

_VERDICTS: dict[str, Verdict] = {
    "APPROVED": "approved",
    "CHANGES_REQUESTED": "changes_requested",
    "REQUEST_CHANGES": "changes_requested",
    "COMMENTED": "commented",
    "COMMENT": "commented",
}
_RESULTS: dict[str | None, CheckState] = {
    None: "pending",
    "pending": "pending",
    "action_required": "pending",
    "success": "passed",
    "warning": "passed",
    "neutral": "skipped",
    "skipped": "skipped",
    "cancelled": "skipped",
    "stale": "skipped",
}
_NO_DRAFTS = "draft pull requests are not supported"


def check_state(result: str | None) -> CheckState:
    return _RESULTS.get(result, "failed")


class Pulls(ForgeOn[R]):
    """What GitHub shares with Gitea."""

    def _at(self, *parts: object) -> str:
        return "/".join(map(str, (self.connection.repo, *parts)))

    def _pages(self, *parts: object, items: str | None = None, **query: str) -> AsyncIterator[Json]:
        return self.client.pages(self._at(*parts), {**query, **self.connection.page_size}, items=items)

    def _read(self, pull: Json) -> PullRequest:
        title = without_draft_prefix(pull["title"])
        return PullRequest(
            number=pull["number"],
            url=pull["html_url"],
            title=title,
            state="merged" if pull.get("merged_at") else pull["state"],
            is_draft=pull.get("draft") or title != pull["title"],
            branch=pull["head"]["ref"],
            base=pull["base"]["ref"],
            head=pull["head"]["sha"],
            has_conflicts=self._has_conflicts(pull),
        )

    def _has_conflicts(self, pull: Json) -> bool | None:
        return None if pull.get("mergeable") is None else not pull["mergeable"]

    async def _pull(self, number: int) -> PullRequest:
        return self._read(await self.client.get(self._at("pulls", number)))

    async def _own_open_pulls(self, **query: str) -> AsyncIterator[PullRequest]:
        async for pull in self._pages("pulls", state="open", **query):
            if (pull["head"]["repo"] or {}).get("id") == pull["base"]["repo"]["id"]:
                yield self._read(pull)

    async def _create(self, landed: Landed, **fields: object) -> int | None:
        pull = await self.client.create(self._at("pulls"), fields, landed)
        return int(pull["number"]) if pull else None

    def _raw_reviews(self, number: int) -> AsyncIterator[Json]:
        return self._pages("pulls", number, "reviews")

    async def _reviews(self, number: int) -> AsyncIterator[Review]:
        async for review in self._raw_reviews(number):
            if review["state"] in _VERDICTS and not review.get("dismissed"):
                yield Review(
                    id=str(review["id"]),
                    author=person(review["user"]),
                    body=review["body"] or "",
                    created=review["submitted_at"],
                    edited=review.get("updated_at"),
                    verdict=_VERDICTS[review["state"]],
                )

    async def _conversation(self, number: int) -> AsyncIterator[Thread]:
        async for comment in self._pages("issues", number, "comments"):
            yield Thread(id=f"comment-{comment['id']}", posts=(post(comment),))

    async def _comment(self, number: int, text: str, landed: Landed) -> None:
        await self.client.create(self._at("issues", number, "comments"), {"body": text}, landed)

    async def _statuses(self, pull: PullRequest) -> AsyncIterator[Check]:
        # The combined state is passed over: it says "pending" of a commit that has no statuses at all.
        async for status in self._pages("commits", pull.head, "status", items="statuses"):
            state = check_state(status.get("state") or status["status"])
            log = status["description"] if state == "failed" else ""
            yield Check(name=status["context"], state=state, url=status["target_url"] or None, log=log or "")


class GitHubForge(Pulls[GitHubConnection]):
    body_limit = 65_000

    async def _may_push(self) -> bool:
        # Its `permissions` are the account's, and say nothing true of an App's or a fine-grained token.
        return not (await self.client.get(self._at()))["archived"]

    def _open_pulls(self, branch: str) -> AsyncIterator[PullRequest]:
        return self._own_open_pulls(head=f"{self.place.partition('/')[0]}:{branch}")

    async def _open(
        self, branch: str, base: str, title: str, body: str, draft: bool, landed: Landed
    ) -> int | None:
        try:
            return await self._create(landed, head=branch, base=base, title=title, body=body, draft=draft)
        except Refused as refusal:
            if _NO_DRAFTS not in refusal.detail.lower():
                raise
        return await self._create(landed, head=branch, base=base, title=f"Draft: {title}", body=body)

    async def _update(self, pull: PullRequest, body: str, draft: bool) -> None:
        path = self._at("pulls", pull.number)
        now = await self.client.call("PATCH", path, {"body": body})
        if draft == pull.is_draft:
            return
        if not draft and now["title"] != pull.title:
            await self.client.call("PATCH", path, {"title": pull.title})
        if draft != now.get("draft", False):
            change = "convertPullRequestToDraft" if draft else "markPullRequestReadyForReview"
            mutation = (
                f"mutation($id: ID!) {{ {change}(input: {{pullRequestId: $id}}) {{ clientMutationId }} }}"
            )
            try:
                await self.connection.graphql(mutation, id=now["node_id"])
            except Refused:
                if not draft:
                    raise
                await self.client.call("PATCH", path, {"title": f"Draft: {pull.title}"})

    async def _nodes(self, number: int, field: str, selection: str) -> AsyncIterator[Json]:
        contents = f"nodes {{ {selection} }} pageInfo {{ hasNextPage endCursor }}"
        page = f"{field}(first: 100, after: $after) {{ {contents} }}"
        after = None
        while True:
            pull = await self.connection.about(
                number, f"pullRequest(number: $number) {{ {page} }}", after=after
            )
            for node in pull[field]["nodes"]:
                yield node
            if not pull[field]["pageInfo"]["hasNextPage"]:
                return
            after = pull[field]["pageInfo"]["endCursor"]

    async def _raw_reviews(self, number: int) -> AsyncIterator[Json]:
        edits = {
            node["id"]: node["lastEditedAt"]
            async for node in self._nodes(number, "reviews", "id lastEditedAt")
        }
        async for review in super()._raw_reviews(number):
            yield {**review, "updated_at": edits.get(review["node_id"])}

    async def _threads(self, number: int) -> AsyncIterator[Thread]:
        nodes = self._nodes(number, "reviewThreads", "isResolved comments(first: 1) { nodes { id } }")
        resolved = {
            first["id"] async for node in nodes if node["isResolved"] for first in node["comments"]["nodes"]
        }
        threads: dict[int, tuple[Json, list[Post]]] = {}
        async for comment in self._pages("pulls", number, "comments"):
            threads.setdefault(comment.get("in_reply_to_id") or comment["id"], (comment, []))[1].append(
                post(comment)
            )
        for first, posts in threads.values():
            yield Thread(
                id=str(first["id"]),
                posts=tuple(posts),
                path=first["path"],
                line=first.get("line") or first.get("original_line"),
                is_resolved=first["node_id"] in resolved,
            )
        async for thread in self._conversation(number):
            yield thread

    async def _reply(self, number: int, thread: Thread | None, text: str, landed: Landed) -> None:
        if thread and thread.path:
            await self.client.create(
                self._at("pulls", number, "comments", thread.id, "replies"), {"body": text}, landed
            )
        else:
            await self._comment(number, text, landed)

    async def _checks(self, pull: PullRequest) -> AsyncIterator[Check]:
        async for run in self._pages("commits", pull.head, "check-runs", items="check_runs"):
            state = check_state(run["conclusion"])
            log = await self._log(run) if state == "failed" else ""
            yield Check(name=run["name"], state=state, url=run["html_url"], log=log)
        async for check in self._statuses(pull):
            yield check

    async def _log(self, run: Json) -> str:
        is_job = (run["app"] or {}).get("slug") == "github-actions"
        log = await self.client.log(self._at("actions/jobs", run["id"], "logs")) if is_job else ""
        return log or "\n".join(filter(None, (run["output"][part] for part in ("title", "summary", "text"))))
