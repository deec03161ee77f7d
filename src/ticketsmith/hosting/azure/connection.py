"""Signing in to Azure DevOps."""

import re
from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import quote, unquote

from ticketsmith.errors import UsageError
from ticketsmith.hosting import addresses
from ticketsmith.hosting.answers import Refused
from ticketsmith.hosting.client import Json
from ticketsmith.hosting.connection import Connection, basic
from ticketsmith.hosting.posts import NOBODY, Person

HOMES = ("dev.azure.com", "ssh.dev.azure.com", "*.visualstudio.com")
_BOT_KINDS = ("svc.", "aadsp.", "s2s.")
_PAGE = 100


def person(identity: Json) -> Person:
    if not identity:
        return NOBODY
    if isinstance(identity, str):  # Service hooks give "Name <address>".
        name, _, address = identity.removesuffix(">").rpartition(" <")
        return Person(id=address if name else "", name=name or address, email=address if name else None)
    return Person(
        id=identity["id"],
        name=identity.get("displayName") or identity["id"],
        email=identity.get("uniqueName"),
        is_bot=(identity.get("descriptor") or "").startswith(_BOT_KINDS),
    )


class AzureConnection(Connection):
    name = "Azure DevOps"
    comment_limit = 100_000
    project: str
    repository: str
    apis: str
    """The path of the project's APIs."""
    _members: set[str] | None = None

    def _locate(self) -> None:
        written = self.settings.url or f"https://dev.azure.com/{getattr(self.settings, 'organization', '')}"
        page = re.sub(
            r"https://(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com/v3/(.+)/(.+)",
            r"https://dev.azure.com/\1/_git/\2",
            unquote(addresses.page(written)),
        )
        page = re.sub(
            r"https://([\w-]+)\.visualstudio\.com(?:/DefaultCollection)?", r"https://dev.azure.com/\1", page
        )
        page, _, self.repository = page.partition("/_git/")
        is_organisation = addresses.split(page)[1].count("/") == 0
        # An address may leave out a project that is named like its repository.
        project = getattr(self.settings, "project", None) or (self.repository if is_organisation else None)
        if not project and is_organisation:
            raise UsageError(f'{written} names no project. Add "project" to it in smith.yml.')
        self.project = project or page.rpartition("/")[2]
        collection = page if is_organisation else re.sub(f"(?i)/{re.escape(self.project)}$", "", page)
        self.api = self.settings.api_url or collection
        self.apis = f"/{quote(self.project)}/_apis"
        self.url, self.place = f"{collection}/{quote(self.project)}", self.project
        if self.settings.type == "azurerepos":
            if not self.repository:
                raise UsageError(f"{written} is not a repository. Give it as {self.url}/_git/NAME.")
            self.url, self.place = (
                f"{self.url}/_git/{quote(self.repository)}",
                f"{self.project}/{self.repository}",
            )

    def _client_options(self) -> dict[str, Any]:
        version = self.settings.api_version or "7.1"
        return {"headers": {"X-TFS-FedAuthRedirect": "Suppress"}, "query": {"api-version": version}}

    def preview(self, revision: int) -> dict[str, str]:
        version = self.settings.api_version
        return {"api-version": f"{version}-preview" if version else f"7.1-preview.{revision}"}

    def pages(self, path: str, query: dict[str, str] | None = None) -> AsyncIterator[Json]:
        return self.client.pages(
            path,
            {"$top": _PAGE, "$skip": 0, **(query or {})},
            items="value",
            turn=lambda _, query, count: (
                {**query, "$skip": query["$skip"] + count} if count >= _PAGE else None
            ),
        )

    async def authorization(self) -> str | None:
        token = self.token.value
        is_from_entra = token and token.startswith("eyJ")
        return token and (f"Bearer {token}" if is_from_entra else basic("", token))

    async def git_authorization(self) -> str | None:
        return await self.authorization()

    async def _identify(self) -> Person:
        user = (await self.client.get("/_apis/connectionData", self.preview(1)))["authenticatedUser"]
        return Person(id=user["id"], name=user["providerDisplayName"])

    async def may_write(self, person: Person) -> bool:
        """Those listed, and on Repos the project's teams, which are its contributors by default."""
        if self.is_listed(person) or self.settings.type != "azurerepos":
            return self.is_listed(person)
        if self._members is None:
            teams = f"/_apis/projects/{quote(self.project)}/teams"
            try:
                self._members = {
                    member["identity"]["id"].lower()
                    async for team in self.pages(teams)
                    async for member in self.pages(f"{teams}/{team['id']}/members")
                }
            except Refused:
                if not self.settings.allowed_users:
                    raise UsageError(
                        f"The teams of {self.project} cannot be read. Give the token the scope "
                        '"Project and Team (read)", or list reviewers in source.allowed_users.'
                    ) from None
                self._members = set()
        return person.id.lower() in self._members
