"""Stand-ins for what runs containers. Each runs a container's command as a plain process on this machine."""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

IMAGE = "shop-toolchain"
"""The only image that can be pulled."""


class Process:
    def __init__(self, command, variables):
        assert command[0] == "smith"
        self.variables = variables
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self.popen = subprocess.Popen(
            [sys.executable, "-m", "ticketsmith", *command[1:]],
            env={"PATH": os.environ["PATH"], "HOME": "/nonexistent", **variables},
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
            cwd="/",
        )

    @property
    def exit_code(self):
        code = self.popen.poll()
        return 128 - code if code and code < 0 else code

    def output(self):
        return os.pread(self._log.fileno(), 1_000_000, 0).decode()

    def close(self):
        self.popen.kill()
        self.popen.wait()
        print(self.output())
        self._log.close()


class DockerEngine:
    """The part of Docker's Engine API that the runner uses, on loopback."""

    def __init__(self):
        self.containers, self.requests, self.processes = {}, {}, {}
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), EngineHandler)
        self._http.engine = self
        self.variables = {"DOCKER_HOST": f"tcp://127.0.0.1:{self._http.server_port}"}

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()
        for process in self.processes.values():
            process.close()

    def answer(self, method, path, query, body):
        match method, path.strip("/").split("/"):
            case "GET", ["version"]:
                return 200, {"ApiVersion": "1.47"}
            case "GET", ["containers", "json"]:
                return 200, [{"Names": [f"/{name}"]} for name in self.containers]
            case "POST", ["containers", "create"] if body["Image"] == IMAGE:
                name = query["name"][0]
                self.containers[name] = self.requests[name] = body
                return 201, {"Id": name}
            case "POST", ["containers", "create"]:
                return 404, {"message": f"No such image: {body['Image']}"}
            case "POST", ["images", "create"]:
                return 404, {"message": f"pull access denied for {query['fromImage'][0]}"}
            case _, ["containers", name, *action] if name in self.containers:
                return self._act(name, *action)
        return 404, {"message": "No such container"}

    def _act(self, name, action="remove"):
        body, process = self.containers[name], self.processes.get(name)
        if action == "json":
            code = process and process.exit_code
            status = "exited" if code is not None else "running" if process else "created"
            state = {"Status": status, "ExitCode": code or 0, "OOMKilled": code == 137, "Error": ""}
            return 200, {"Id": name, "State": state, "Config": {"Tty": True}}
        if action == "logs":
            return 200, process.output().strip().rpartition("\n")[2]
        if action == "start":
            self.processes[name] = Process(body["Entrypoint"], dict(v.split("=", 1) for v in body["Env"]))
        elif action == "stop" and process:
            process.popen.terminate()
            process.popen.wait(60)
        elif action == "remove":
            del self.containers[name]
        return 204, ""


class EngineHandler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self):
        address = urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        path = re.sub(r"^/v[\d.]+", "", address.path)
        status, answer = self.server.engine.answer(self.command, path, parse_qs(address.query), body)
        content = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_DELETE = answer  # noqa: N815
