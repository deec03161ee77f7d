"""Checks every claim that can be checked with no model."""

import asyncio
import posixpath
from collections.abc import Mapping

from ticketsmith.agent.tools.web import Web
from ticketsmith.learning.audit.checkout import Checkout
from ticketsmith.learning.audit.claims import Mention, mentions_in
from ticketsmith.learning.audit.outside import Programs, check_url
from ticketsmith.learning.audit.rules import CURRENT, Finding, Rules, last_name, places_of
from ticketsmith.learning.records import Claim

REQUESTS_AT_ONCE = 6
_CERTAINTY = ("unknown", "current", "changed", "dead")


async def check_claims(
    checkout: Checkout, texts: Mapping[str, str], programs: Programs | None = None, web: Web | None = None
) -> list[Claim]:
    """Each claim once for each file that makes it. With no `programs` or `web`, theirs stay unknown."""
    mentions = [(file, mention) for file, text in texts.items() for mention in mentions_in(text)]
    paths = [(file, each) for file, each in mentions if each.kind == "path"]
    symbols = {last_name(each.text) for _, each in mentions if each.kind == "symbol"}
    flags = {each.text.split()[-1] for _, each in mentions if each.kind == "flag"}
    places = {place for file, path in paths for place in places_of(file, path.text)}
    checkout.audited = texts
    await checkout.look_up(
        words=symbols | flags | {posixpath.basename(path.text.rstrip("/")) for _, path in paths},
        symbols=symbols,
        places=places,
    )
    pages = await _visit(web, {each.text for _, each in mentions if each.kind == "url"}) if web else {}

    rules, claims = Rules(checkout, paths), dict[tuple[str, str, str], Claim]()
    for file, mention in mentions:
        if not (finding := pages.get(mention.text) or rules.judge(file, mention)):
            continue
        if finding[0] == "unknown" and programs:
            finding = await _ask(programs, mention) or finding
        claim = Claim(
            file=file,
            line=mention.line,
            kind=mention.kind,
            claim=mention.text,
            context=mention.context[:400],
            verdict=finding[0],
            reason=finding[1],
        )
        claims[claim.key] = max(
            claims.get(claim.key, claim), claim, key=lambda each: _CERTAINTY.index(each.verdict)
        )
    return list(claims.values())


async def _ask(programs: Programs, mention: Mention) -> Finding | None:
    if mention.kind == "program":
        return await programs.installed(mention.text)
    return CURRENT if mention.kind == "flag" and await programs.knows_flag(mention.text) else None


async def _visit(web: Web, urls: set[str]) -> dict[str, Finding]:
    slots = asyncio.Semaphore(REQUESTS_AT_ONCE)

    async def visit(url: str) -> tuple[str, Finding]:
        async with slots:
            return url, await check_url(web, url)

    return dict(await asyncio.gather(*map(visit, urls)))
