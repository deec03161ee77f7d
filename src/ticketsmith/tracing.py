"""OpenTelemetry spans. Until `start_tracing` is given a destination, nothing is imported or recorded."""

import logging
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SpanExporter
    from opentelemetry.trace import Span

    from ticketsmith.config.settings import Settings
    from ticketsmith.config.tracing import TracingSettings

Attributes = Mapping[str, str | int | float | bool | None]

LONGEST_TEXT = 32_000


@dataclass(frozen=True)
class _Tracing:
    provider: "TracerProvider"
    settings: "TracingSettings"
    mask: Callable[[str], str]


_active: list[_Tracing] = []
"""One to a process, so that no layer has to pass a tracer to the next."""


@dataclass(frozen=True)
class Traced:
    _span: "Span | None" = None

    def note(self, attributes: Attributes) -> None:
        """Facts that hold none of the user's or the model's words."""
        if self._span:
            self._span.set_attributes({key: value for key, value in attributes.items() if value is not None})

    def quote(self, key: str, text: Callable[[], str]) -> None:
        """Words, which are left out unless the operator asked for them."""
        if self._span and _active and _active[0].settings.prompts:
            self._span.set_attribute(key, _active[0].mask(text())[-LONGEST_TEXT:])


@contextmanager
def span(name: str, attributes: Attributes) -> Iterator[Traced]:
    if not _active:
        yield Traced()
        return
    from opentelemetry.trace import StatusCode

    tracer = _active[0].provider.get_tracer("ticketsmith")
    # An error's message may quote a prompt, so only its type is recorded.
    with tracer.start_as_current_span(name, record_exception=False, set_status_on_exception=False) as current:
        traced = Traced(current)
        traced.note(attributes)
        try:
            yield traced
        except Exception as error:
            current.set_status(StatusCode.ERROR)
            traced.note({"error.type": type(error).__name__})
            raise


def start_tracing(tracing: "TracingSettings", settings: "Settings") -> None:
    """Send spans where `tracing` says, in place of wherever they went. What is pending is sent at exit."""
    if not tracing.to or (_active and _active[0].settings == tracing):
        return
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    stop_tracing()
    provider = TracerProvider(resource=Resource({"service.name": "ticketsmith"}))
    provider.add_span_processor(BatchSpanProcessor(_exporter(tracing, settings), schedule_delay_millis=1000))
    _active.append(_Tracing(provider, tracing, settings.masker))


def stop_tracing() -> None:
    while _active:
        _active.pop().provider.shutdown()


def destination() -> str | None:
    return _active[0].settings.to if _active else None


def _exporter(tracing: "TracingSettings", settings: "Settings") -> "SpanExporter":
    if tracing.to == "console":
        from opentelemetry.sdk.trace.export import ConsoleSpanExporter

        return ConsoleSpanExporter(out=sys.stderr, formatter=lambda ended: ended.to_json(indent=None) + "\n")
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

    # One line when a batch is given up is enough; each retry need not be announced.
    logging.getLogger("opentelemetry.exporter").setLevel(logging.ERROR)
    base = str(tracing.to).rstrip("/")
    return OTLPSpanExporter(
        endpoint=base if urlsplit(base).path.endswith("/v1/traces") else f"{base}/v1/traces",
        headers=dict(tracing.headers),
        certificate_file=settings.environment.ca_bundle,
        timeout=3,
    )
