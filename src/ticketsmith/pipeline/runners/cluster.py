"""Reaching a Kubernetes cluster."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from kubernetes import client, config
from urllib3.exceptions import HTTPError

from ticketsmith.config.environment import Environment
from ticketsmith.errors import SmithError, Unavailable, UsageError

MANAGED_BY = {"app.kubernetes.io/managed-by": "smith-sync-secret"}
OWN_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


class Missing(SmithError):
    """The cluster has no such object."""


def connect(environment: Environment) -> tuple[client.ApiClient, str]:
    """A client for the cluster that KUBECONFIG names, else the one we are in, and its namespace."""
    configuration, file = client.Configuration(), environment.get("KUBECONFIG")
    try:
        if environment.get("KUBERNETES_SERVICE_HOST") and not file:
            config.load_incluster_config(configuration)
            return client.ApiClient(configuration), OWN_NAMESPACE.read_text().strip()
        file = file or f"{environment.get('HOME')}/.kube/config"
        config.load_kube_config(file, client_configuration=configuration, persist_config=False)
        _, current = config.list_kube_config_contexts(file)
    except config.ConfigException as error:
        raise UsageError(f"There is no way to reach Kubernetes ({error}). Set KUBECONFIG.") from None
    return client.ApiClient(configuration), current["context"].get("namespace", "default")


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except client.ApiException as error:
        said = error.reason
        with suppress(ValueError, TypeError, KeyError):
            said = json.loads(error.body or "")["message"]
        status = error.status or 500
        kind = Missing if status == 404 else Unavailable if status == 429 or status >= 500 else SmithError
        raise kind(f"Kubernetes refused: {said}") from error
    except HTTPError as error:
        raise Unavailable(f"Kubernetes did not answer: {error}") from error


def put_secret(api: client.ApiClient, namespace: str, name: str, values: dict[str, str]) -> list[str]:
    """Gives the keys that the Secret has lost."""
    core, where = client.CoreV1Api(api), dict[str, Any](namespace=namespace, _request_timeout=20)
    secret = client.V1Secret(metadata=client.V1ObjectMeta(name=name, labels=MANAGED_BY))
    try:
        with explained():
            secret = core.read_namespaced_secret(name, **where)
    except Missing:
        with explained():
            secret = core.create_namespaced_secret(body=secret, **where)
    if not (secret.metadata and MANAGED_BY.items() <= (secret.metadata.labels or {}).items()):
        raise UsageError(
            f"Something else made the Secret {namespace}/{name}. Delete it, or give another --name."
        )
    removed = sorted({*(secret.data or ())} - {*values})
    secret.data, secret.string_data = None, values
    with explained():
        core.replace_namespaced_secret(name, body=secret, **where)
    return removed
