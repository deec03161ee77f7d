"""What every stand-in for a hosting service has: HTTP on loopback, real git, token checks and faults."""

import base64
import json
import re
import subprocess
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode

from tests.support.hosts.description import descriptions
from tests.support.hosts.project import Project
from tests.support.repos import GIT_ENVIRONMENT


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    content: bytes
    user: str | None = None

    @property
    def body(self):
        return json.loads(self.content) if self.content else None


@dataclass
class Answer(Exception):
    """Return one, or raise it."""

    status: int
    body: object = None
    headers: dict = field(default_factory=dict)


@dataclass
class Fault:
    pattern: str
    answer: Answer | None
    after_acting: bool


def route(method, pattern):
    def register(handler):
        handler.route = (method, pattern.replace("{}", "([^/]+)").replace("{n}", r"(\d+)"))
        return handler

    return register


class StandIn(Project):
    """One project on one server. `smith` is the account behind `.token`; `stranger` may only read."""

    api_root = ""
    description_files = "none"
    undescribed = "$^"
    git_path = "/owner/shop.git"

    def __init__(self, folder):
        super().__init__(folder)
        self.tokens = {"smith": "smith-token-0123456789", "stranger": "stranger-token-0123456789"}
        self.token = self.tokens["smith"]
        self.requests, self.violations, self._faults = [], [], []
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        self._routes = [
            getattr(self, name) for name in dir(type(self)) if hasattr(getattr(type(self), name), "route")
        ]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        assert not self.violations, "\n".join(self.violations)

    def fail(self, pattern, answer=None, after_acting=False, times=1):
        """Answer the next request that matches `METHOD /path` like this; with no answer, hang up."""
        self._faults += [Fault(pattern, answer, after_acting) for _ in range(times)]

    def sent(self, pattern):
        return [
            request for request in self.requests if re.search(pattern, f"{request.method} {request.path}")
        ]

    def handle(self, request):
        with self._lock:
            self.requests.append(request)
            line = f"{request.method} {request.path}"
            if fault := next((fault for fault in self._faults if re.search(fault.pattern, line)), None):
                self._faults.remove(fault)
            if fault and not fault.after_acting:
                return fault.answer
            is_git = re.fullmatch(re.escape(self.git_path) + "/(info/refs|git-.*-pack)", request.path)
            answer = self._git(request) if is_git else self._api(request)
            return fault.answer if fault else answer

    def user_of(self, authorization):
        return self.owner_of(authorization.removeprefix("Bearer "))

    def owner_of(self, token):
        return next((user for user, own in self.tokens.items() if own == token), None)

    def admit(self, request):
        """Raise the service's answer to a request that it does not let in."""
        raise NotImplementedError

    def not_found(self):
        return Answer(404, {"message": "Not Found"})

    def found(self, things, key):
        if int(key) not in things:
            raise self.not_found()
        return things[int(key)]

    def linked_page(self, request, items, default, wrap=lambda page: page):
        size, number = (
            min(int(request.query.get("per_page", default)), 100),
            int(request.query.get("page", 1)),
        )
        following = f"{self.origin}{request.path}?{urlencode(request.query | {'page': number + 1})}"
        headers = {"Link": f'<{following}>; rel="next"'} if len(items) > number * size else {}
        return Answer(200, wrap(items[(number - 1) * size : number * size]), headers)

    def _api(self, request):
        request.user = self.user_of(request.headers.get("authorization", ""))
        path = request.path.removeprefix(self.api_root)
        try:
            self.admit(request)
            for handler in self._routes:
                method, pattern = handler.route
                if method == request.method and (found := re.fullmatch(pattern, path, re.IGNORECASE)):
                    answer = handler(request, *(unquote(group) for group in found.groups()))
                    return self._checked(
                        request, path, answer if isinstance(answer, Answer) else Answer(200, answer)
                    )
            return self.not_found()
        except Answer as refusal:
            return refusal

    def _checked(self, request, path, answer):
        known = descriptions(self.description_files)
        if not known or re.search(self.undescribed, path):
            return answer
        operations = ((each, each.operation(request.method, path, request.query)) for each in known)
        description, operation = next((pair for pair in operations if pair[1]), (None, None))
        if not operation:
            faults = ["no such operation"]
        else:
            faults = description.request_faults(operation, request.query, request.body)
            schema = description.response_schema(operation, answer.status)
            if schema is None:
                faults.append(f"status {answer.status} is not described")
            elif schema and isinstance(answer.body, dict | list):
                # Azure wraps each list in {count, value}, and does not say so.
                is_wrapped = schema.get("type") == "array" and isinstance(answer.body, dict)
                body = answer.body["value"] if is_wrapped else answer.body
                # The items of a list are all made alike, so a few stand for the rest.
                sample = body[:3] if isinstance(body, list) else body
                faults += description.faults(schema, description.completed(schema, sample))
        self.violations += [f"{request.method} {path}: {fault}" for fault in dict.fromkeys(faults)]
        return answer

    def _git(self, request):
        credentials = base64.b64decode(
            request.headers.get("authorization", "").removeprefix("Basic ")
        ).decode()
        name, _, token = credentials.partition(":")
        if name != self.git_user or not (user := self.owner_of(token)):
            return Answer(401, b"", {"WWW-Authenticate": 'Basic realm="git"'})
        if "git-receive-pack" in (request.path + str(request.query)) and user not in self.writers:
            return Answer(403, b"Write access to repository not granted.")
        variables = {
            "GIT_PROJECT_ROOT": str(self.bare),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": request.path.removeprefix(self.git_path),
            "REQUEST_METHOD": request.method,
            "QUERY_STRING": urlencode(request.query),
            "CONTENT_TYPE": request.headers.get("content-type", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("content-encoding", ""),
            "GIT_PROTOCOL": request.headers.get("git-protocol", ""),
            "REMOTE_USER": user,
        }
        done = subprocess.run(
            ["git", "http-backend"],
            input=request.content,
            env=GIT_ENVIRONMENT | variables,
            capture_output=True,
        )
        head, _, content = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Answer(int(headers.pop("Status", "200")[:3]), content, headers)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        path, _, query = self.path.partition("?")
        headers = {name.lower(): value for name, value in self.headers.items()}
        answer = self.server.stand_in.handle(
            Request(self.command, path, dict(parse_qsl(query)), headers, self._content())
        )
        if answer is None:
            self.close_connection = True
            return
        is_json = isinstance(answer.body, dict | list)
        content = json.dumps(answer.body).encode() if is_json else answer.body or b""
        self.send_response(answer.status)
        for name, value in (
            {"Content-Type": "application/json" if is_json else "text/plain"} | answer.headers
        ).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer  # noqa: N815

    def _content(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while not chunks or chunks[-1]:
            chunks.append(self.rfile.read(int(self.rfile.readline(), 16)))
            self.rfile.readline()
        return b"".join(chunks)

    def log_message(self, *_):
        pass
