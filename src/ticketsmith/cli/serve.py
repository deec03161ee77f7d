"""`smith serve`."""

import logging
import signal
import socket
from contextlib import suppress
from typing import Annotated

import typer
import uvicorn

from ticketsmith.cli.options import current_settings, stderr
from ticketsmith.cli.stored_runs import open_store
from ticketsmith.cli.worker import report
from ticketsmith.errors import UsageError
from ticketsmith.pipeline.engine import Engine, launch
from ticketsmith.web.app import build_app
from ticketsmith.web.server import Server


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 for all.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    concurrency: Annotated[
        int, typer.Option(min=0, help="Runs to work on at once; 0 leaves them to `smith worker`.")
    ] = 2,
) -> None:
    """Take webhooks, follow pull requests and work on queued runs, until stopped."""
    engine = Engine(current_settings(), open_store(), report)
    _log_to_stderr(engine)
    app = build_app(Server(engine))
    config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=5)
    # Uvicorn passes the signal on once it has stopped, and the default would end us before the engine has.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Launched outside the server's event loop, runs get a loop of their own and hold up no request.
    with (
        _listen(host, port) as listener,
        suppress(KeyboardInterrupt),
        launch(engine, concurrency=concurrency),
    ):
        stderr.print(
            f"Listening on http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        )
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise UsageError(
            f"Cannot listen on {host}:{port} ({error.strerror}). Check --host and --port."
        ) from None
    # Connections inherit this. Without it, each answer on a kept connection waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _log_to_stderr(engine: Engine) -> None:
    class Masked(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            return engine.settings.masker(super().format(record))

    handler = logging.StreamHandler()
    handler.setFormatter(Masked("%(asctime)s %(message)s"))
    logging.basicConfig(handlers=[handler], force=True)
    ours = logging.getLogger("ticketsmith")
    ours.setLevel(ours.level or logging.INFO)
