"""The real coding CLIs, as install-coding-clis.sh leaves them, pointed at the scripted model."""

import json
import os
from pathlib import Path

from tests.support.model_server import say
from tests.support.programs import missing

PREFIX = Path(os.environ.get("SMITH_TEST_CLIS", "/opt/ticketsmith-ci/clis"))
PROGRAMS = {"claude-code": "claude", "codex": "codex", "gemini-cli": "gemini", "aider": "aider"}
MODELS = {"codex": "gpt-5.1", "gemini-cli": "gemini-3.1-pro-preview", "aider": "anthropic/claude-sonnet-4-5"}


def path_with(program):
    """Never this machine's own PATH, where someone's own agent may be."""
    if not (PREFIX / program / "bin" / program).exists():
        missing(f"{program} is not installed; run tests/support/install-coding-clis.sh")
    return f"{PREFIX / program / 'bin'}:{PREFIX / 'node/bin'}:/usr/local/bin:/usr/bin:/bin"


def use_cli(smith, provider, server):
    """Every slot is the CLI's. The scripted server is its proxy too, so that nothing leaves the machine."""
    smith.variables |= {
        "PATH": path_with(PROGRAMS[provider]),
        "SMITH_PROVIDER": provider,
        "SMITH_MODEL": MODELS.get(provider, ""),
        "SMITH_BASE_URL": server.url if provider == "codex" else server.origin,
        "HTTPS_PROXY": server.origin,
        "HTTP_PROXY": server.origin,
    }


def as_text(call):
    return f"```json\n{json.dumps({'call': call.name, 'arguments': json.loads(call.arguments)})}\n```"


def typed(call, before="Here it is."):
    """A reply that ends in a typed call, as a CLI is told to write one."""
    return say(f"{before}\n\n{as_text(call)}")
