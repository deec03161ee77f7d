"""A real Kubernetes API server with its real Job controller and garbage collector, and a stand-in kubelet."""

import base64
import json
import os
import ssl
import subprocess
import threading
from contextlib import ExitStack, suppress

import httpx2
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.containers import IMAGE, Process
from tests.support.postgres import free_port
from tests.support.programs import require
from tests.support.workers import until

ADMIN = "admin-token-for-tests"
CONTROLLERS = "job-controller,garbage-collector-controller,serviceaccount-controller"


class Cluster(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self._port = folder, free_port()
        self.url, self._authority = f"https://127.0.0.1:{self._port}", folder / "apiserver.crt"
        self.admin = self.kubeconfig("admin", ADMIN)
        self.variables = {"PATH": os.environ["PATH"], "HOME": str(folder), "KUBECONFIG": self.admin}

    def start(self):
        key = ec.generate_private_key(ec.SECP256R1())
        pem = (serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL)
        (self.folder / "accounts.key").write_bytes(key.private_bytes(*pem, serialization.NoEncryption()))
        (self.folder / "tokens.csv").write_text(f"{ADMIN},admin,1,system:masters\n")
        etcd, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        self._start(
            "etcd",
            f"--unsafe-no-fsync --listen-client-urls {etcd} --advertise-client-urls {etcd} "
            f"--listen-peer-urls {peer} --initial-advertise-peer-urls {peer} "
            f"--initial-cluster default={peer}",
        )
        self._start(
            "kube-apiserver",
            f"--etcd-servers {etcd} --bind-address 127.0.0.1 --advertise-address 127.0.0.1 "
            f"--secure-port {self._port} --cert-dir . --endpoint-reconciler-type none "
            "--authorization-mode RBAC --token-auth-file tokens.csv "
            "--service-account-issuer tests --service-cluster-ip-range 10.0.0.0/24 "
            "--service-account-key-file accounts.key --service-account-signing-key-file accounts.key "
            "--enable-admission-plugins OwnerReferencesPermissionEnforcement",
        )
        until((self.folder / "apiserver.key").exists)
        self._http = self.enter_context(
            httpx2.Client(
                base_url=self.url,
                verify=ssl.create_default_context(cafile=self._authority),
                headers={"Authorization": f"Bearer {ADMIN}"},
                trust_env=False,
                timeout=60,
            )
        )
        until(self._is_ready)
        self._start(
            "kube-controller-manager",
            f"--kubeconfig {self.admin} --controllers {CONTROLLERS} --leader-elect=false --secure-port 0",
        )

    def kubeconfig(self, name, token, namespace="default"):
        server = {"server": self.url, "certificate-authority": str(self._authority)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "tests", "cluster": server}],
            "users": [{"name": name, "user": {"token": token}}],
            "contexts": [
                {"name": name, "context": {"cluster": "tests", "user": name, "namespace": namespace}}
            ],
            "current-context": name,
        }
        path = self.folder / f"{name}.kubeconfig"
        path.touch(0o600)
        path.write_text(json.dumps(config))
        return str(path)

    def api(self, method, path, body=None):
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        answer = self._http.request(method, path, json=body, headers={"Content-Type": kind})
        answer.raise_for_status()
        return answer.json()

    def items(self, namespace, kind):
        group = "/apis/batch/v1" if kind == "jobs" else "/api/v1"
        return self.api("GET", f"{group}/namespaces/{namespace}/{kind}")["items"]

    def add_namespace(self, name):
        """It admits only pods that meet Kubernetes' strictest standard."""
        labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
        self.api("POST", "/api/v1/namespaces", {"metadata": {"name": name, "labels": labels}})
        until(lambda: self.items(name, "serviceaccounts"))

    def run(self, program, *arguments):
        command = [require(program), *map(str, arguments)]
        return subprocess.run(command, env=self.variables, capture_output=True, text=True)

    def _start(self, program, arguments):
        with (self.folder / f"{program}.log").open("w") as log:
            command = [require(program), *arguments.split()]
            process = subprocess.Popen(command, cwd=self.folder, env=self.variables, stdout=log, stderr=log)
        self.callback(process.wait)
        self.callback(process.kill)

    def _is_ready(self):
        with suppress(httpx2.TransportError):
            return self._http.get("/readyz").is_success


class Kubelet:
    """Runs each pod's command, and reports on it as a kubelet would."""

    def __init__(self, cluster, namespace):
        self.pods, self.processes = {}, {}
        self._cluster, self._root = cluster, f"/api/v1/namespaces/{namespace}"
        self._stopping, self._thread = threading.Event(), threading.Thread(target=self._watch)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._thread.join()
        for process in self.processes.values():
            process.close()

    def _watch(self):
        while not self._stopping.wait(0.3):
            pods = {
                pod["metadata"]["name"]: pod
                for pod in self._cluster.api("GET", f"{self._root}/pods")["items"]
            }
            for name in self.processes.keys() - pods.keys():
                self.processes[name].popen.terminate()
            for name, pod in pods.items():
                with suppress(httpx2.HTTPStatusError):  # Its Secret is not there yet, or it has just gone.
                    self._tend(name, pod)

    def _tend(self, name, pod):
        (container,) = pod["spec"]["containers"]
        self.pods[name] = pod
        if container["image"] != IMAGE:
            waiting = {"reason": "ErrImagePull", "message": f"no image {container['image']}"}
            self._report(pod, "Pending", {"waiting": waiting})
        elif not (process := self.processes.get(name)):
            variables = {variable["name"]: self._value(variable) for variable in container["env"]}
            self.processes[name] = Process(container["command"], variables)
        elif (code := process.exit_code) is None:
            self._report(pod, "Running", {"running": {}})
        else:
            ended = {
                "exitCode": code,
                "reason": "OOMKilled" if code == 137 else "Error" if code else "Completed",
            }
            self._report(pod, "Failed" if code else "Succeeded", {"terminated": ended})

    def _value(self, variable):
        reference = variable["valueFrom"]["secretKeyRef"]
        secret = self._cluster.api("GET", f"{self._root}/secrets/{reference['name']}")
        return base64.b64decode(secret["data"][reference["key"]]).decode()

    def _report(self, pod, phase, state):
        status = {
            "name": "run",
            "state": state,
            "image": IMAGE,
            "imageID": "",
            "ready": False,
            "restartCount": 0,
        }
        if pod["status"]["phase"] != phase or "containerStatuses" not in pod["status"]:
            change = {"status": {"phase": phase, "containerStatuses": [status]}}
            self._cluster.api("PATCH", f"{self._root}/pods/{pod['metadata']['name']}/status", change)


@pytest.fixture
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as started:
        started.start()
        yield started
