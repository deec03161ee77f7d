"""`smith locate`: the files that a ticket most likely needs, with no model."""

import asyncio
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ticketsmith.cli.index import RepoOption, RevOption, open_repository, printable
from ticketsmith.cli.options import JsonFlag, emit
from ticketsmith.cli.task_text import read_task
from ticketsmith.errors import UsageError
from ticketsmith.knowledge.search import Located


def locate(
    text: Annotated[list[str] | None, typer.Argument(help="The ticket, or a few words.")] = None,
    file: Annotated[Path | None, typer.Option("--file", help="Read the text from this file.")] = None,
    repo: RepoOption = ".",
    rev: RevOption = None,
    top: Annotated[int, typer.Option("--top", min=1, help="How many files to list.")] = 10,
    as_json: JsonFlag = False,
) -> None:
    """Rank a repository's files, and the definitions in them, against a ticket."""
    usage = 'Give one text to search for: smith locate "the total is wrong", or --file FILE.'
    ticket = read_task(text or [], file, usage=usage)
    if not ticket.strip():
        raise UsageError(f"The text is empty. {usage}")
    located = asyncio.run(_locate(ticket, repo, rev, top))
    if as_json:
        emit([asdict(hit) for hit in located.hits])
    elif not located.hits:
        typer.echo("No file shares a word with the text. Try a name or a message from the code.", err=True)
    for hit in [] if as_json else located.hits:
        symbols = ", ".join(f"{symbol.name} {symbol.start}-{symbol.end}" for symbol in hit.symbols)
        typer.secho(f"{hit.score:4.0%}  {printable(hit.path)}", bold=True)
        for detail in filter(None, [symbols, hit.reason]):
            typer.echo(f"      {printable(detail)}")


async def _locate(text: str, repo: str, rev: str | None, top: int) -> Located:
    return await (await open_repository(repo, rev)).locate(text, top)
