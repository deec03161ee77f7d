"""A run in a Kubernetes Job, with a Secret that goes when the Job does."""

from contextlib import suppress
from typing import Any

from kubernetes import client

from ticketsmith.config.environment import Environment
from ticketsmith.config.workers import RunnerSettings
from ticketsmith.errors import SmithError
from ticketsmith.pipeline.runners.cluster import Missing, connect, explained
from ticketsmith.pipeline.runners.containers import (
    COMMAND,
    GONE,
    LABEL,
    ORDER_VARIABLE,
    STOP_SECONDS,
    USER,
    Container,
    lifetime,
)


class Kubernetes:
    def __init__(self, settings: RunnerSettings, environment: Environment) -> None:
        self._settings = settings
        self._api, own = connect(environment)
        self._batch, self._core = client.BatchV1Api(self._api), client.CoreV1Api(self._api)
        namespace = settings.namespace or environment.get("SMITH_RUNNER_NAMESPACE") or own
        self._where: dict[str, Any] = {"namespace": namespace, "_request_timeout": 20}

    def start(self, name: str, run_id: str, image: str, order: str) -> None:
        with explained():
            job = self._batch.create_namespaced_job(
                body=_job(name, run_id, image, self._settings), **self._where
            )
            # Made second, so that it has an owner from the start. The pod waits for it.
            owner = {"apiVersion": "batch/v1", "kind": "Job", "name": name, "uid": job.metadata.uid}
            metadata = {"name": name, "labels": {LABEL: run_id}, "ownerReferences": [owner]}
            secret = {"metadata": metadata, "immutable": True, "stringData": {"order": order}}
            self._core.create_namespaced_secret(body=secret, **self._where)

    def look(self, name: str) -> Container:
        with suppress(Missing), explained():
            conditions = self._batch.read_namespaced_job(name, **self._where).status.conditions or []
            endings = [c for c in conditions if c.type in ("Complete", "Failed") and c.status == "True"]
            details = [*map(_trouble, self._pods(name)), *(c.message or c.type for c in endings)]
            detail = next(filter(None, details), f"`kubectl describe job {name}` may say more")
            return Container(has_ended=bool(endings), detail=detail)
        return GONE

    def last_words(self, name: str) -> str:
        with suppress(SmithError), explained():
            for pod in self._pods(name):
                for status in pod.status.container_statuses or []:
                    if ended := status.state.terminated:
                        return str(ended.message or "").strip().rpartition("\n")[2][:500]
        return ""

    def remove(self, name: str) -> None:
        with suppress(Missing), explained():
            self._batch.delete_namespaced_job(name, propagation_policy="Background", **self._where)

    def names(self) -> list[str]:
        with explained():
            jobs = self._batch.list_namespaced_job(label_selector=LABEL, **self._where)
        return [job.metadata.name for job in jobs.items]

    def close(self) -> None:
        self._api.close()

    def _pods(self, name: str) -> list[Any]:
        selector = f"batch.kubernetes.io/job-name={name}"
        return list(self._core.list_namespaced_pod(label_selector=selector, **self._where).items)


def _trouble(pod: Any) -> str | None:
    for status in pod.status.container_statuses or []:
        if waiting := status.state.waiting:
            return f"{waiting.reason}: {waiting.message}" if waiting.message else str(waiting.reason)
        if ended := status.state.terminated:
            is_memory = ended.reason == "OOMKilled"
            return "out of memory; raise runner.memory" if is_memory else f"exit code {ended.exit_code}"
    unmet = (c.message for c in pod.status.conditions or [] if c.status == "False")
    return pod.status.message or next(unmet, None)


def _job(name: str, run_id: str, image: str, settings: RunnerSettings) -> dict[str, Any]:
    size = {"cpu": f"{round(settings.cpus * 1000)}m", "memory": str(int(settings.memory))}
    container = {
        "name": "run",
        "image": image,
        "command": COMMAND,
        "env": [{"name": ORDER_VARIABLE, "valueFrom": {"secretKeyRef": {"name": name, "key": "order"}}}],
        "resources": {"requests": size, "limits": size},
        "volumeMounts": [{"name": "tmp", "mountPath": "/tmp"}],
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
    }
    pod = {
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "terminationGracePeriodSeconds": STOP_SECONDS,
        "containers": [container],
        "volumes": [{"name": "tmp", "emptyDir": {}}],
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": USER,
            "runAsGroup": USER,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
    }
    labels = {LABEL: run_id}
    return {
        "metadata": {"name": name, "labels": labels},
        "spec": {
            "backoffLimit": 0,
            "activeDeadlineSeconds": lifetime(settings),
            "ttlSecondsAfterFinished": 3600,
            "template": {"metadata": {"labels": labels}, "spec": pod},
        },
    }
