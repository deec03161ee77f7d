"""A run in a Docker container."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import docker
from docker.errors import APIError, DockerException, NotFound
from docker.types import Mount

from ticketsmith.config.environment import Environment
from ticketsmith.config.workers import RunnerSettings
from ticketsmith.errors import SmithError, Unavailable
from ticketsmith.pipeline.runners.containers import (
    COMMAND,
    GONE,
    LABEL,
    ORDER_VARIABLE,
    STOP_SECONDS,
    USER,
    Container,
)


class Docker:
    def __init__(self, settings: RunnerSettings, environment: Environment) -> None:
        self._settings = settings
        with _explained():
            self._client = docker.from_env(environment=dict(environment.variables))

    def start(self, name: str, run_id: str, image: str, order: str) -> None:
        with _explained():
            self._client.containers.run(
                image,
                entrypoint=COMMAND,
                name=name,
                detach=True,
                labels={LABEL: run_id},
                environment={ORDER_VARIABLE: order},
                network=self._settings.network,
                user=f"{USER}:{USER}",
                init=True,
                read_only=True,
                mounts=[Mount("/tmp", None)],
                cap_drop=["ALL"],
                security_opt=["no-new-privileges"],
                nano_cpus=int(self._settings.cpus * 1e9),
                mem_limit=int(self._settings.memory),
                pids_limit=4096,
                use_config_proxy=False,
            )

    def look(self, name: str) -> Container:
        with _explained(), suppress(NotFound):
            state = self._client.api.inspect_container(name)["State"]
            if state["Status"] not in ("exited", "dead"):
                return Container(has_ended=False, detail=state["Status"])
            cause = "out of memory; raise runner.memory" if state["OOMKilled"] else state["Error"]
            return Container(has_ended=True, detail=cause or f"exit code {state['ExitCode']}")
        return GONE

    def last_words(self, name: str) -> str:
        with suppress(DockerException, OSError):
            return self._client.api.logs(name, tail=1).decode(errors="replace").strip()[:500]
        return ""

    def remove(self, name: str) -> None:
        with _explained(), suppress(NotFound):
            self._client.api.stop(name, timeout=STOP_SECONDS)
            self._client.api.remove_container(name, v=True, force=True)

    def names(self) -> list[str]:
        with _explained():
            found = self._client.api.containers(all=True, filters={"label": LABEL})
        return [container["Names"][0].lstrip("/") for container in found]

    def close(self) -> None:
        self._client.close()


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (DockerException, OSError) as error:
        if isinstance(error, APIError) and error.is_client_error():
            raise SmithError(f"Docker refused: {error.explanation}") from error
        raise Unavailable(f"Docker failed ({error}). Check DOCKER_HOST and that the engine runs.") from error
