"""Signing in to Gitea or Forgejo."""

from collections.abc import AsyncIterator

from ticketsmith.hosting.answers import Refused
from ticketsmith.hosting.client import Json
from ticketsmith.hosting.github.connection import RepositoryConnection
from ticketsmith.hosting.posts import Person


class GiteaConnection(RepositoryConnection):
    name = "Gitea"
    comment_limit = 1_000_000
    git_user = "ticketsmith"
    page_size = {"limit": 50}  # noqa: RUF012

    def _api_at(self, root: str) -> str:
        return f"{root}/api/v1"

    async def authorization(self) -> str | None:
        return self.token.value and f"token {self.token.value}"

    async def may_write(self, person: Person) -> bool:
        try:
            return await super().may_write(person)
        except Refused as refusal:
            if refusal.status != 403:
                raise
        # Only an admin may ask about others. Those who can be assigned are the people with write access.
        users = await self.client.get(f"{self.repo}/assignees")
        return any(user["login"].lower() == person.id.lower() for user in users)

    def unlinked_pages(self, path: str) -> AsyncIterator[Json]:
        """For the lists that are paged but name no next page."""
        return self.client.pages(
            path,
            {"page": 1, **self.page_size},
            turn=lambda _, query, count: {**query, "page": query["page"] + 1} if count else None,
        )
