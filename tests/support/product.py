"""Ticketsmith as users meet it: the `smith` command, with a clean environment and a home of its own."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.support.ports import unreachable


@dataclass
class Smith:
    folder: Path
    variables: dict

    @classmethod
    def in_folder(cls, folder, **variables):
        (folder / "user").mkdir(exist_ok=True)
        clean = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "HOME": str(folder / "user")}
        # Were nothing scripted, no real Ollama on this machine may answer in its place.
        closed = {"OLLAMA_HOST": unreachable()}
        return cls(folder, {**clean, **closed, "SMITH_HOME": str(folder / "smith"), **variables})

    @property
    def home(self):
        return Path(self.variables["SMITH_HOME"])

    def configure(self, text):
        self.home.mkdir(exist_ok=True)
        (self.home / "smith.yml").write_text(text)

    def start(self, *arguments, **options):
        command = [sys.executable, "-m", "ticketsmith", *map(str, arguments)]
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            command, env=self.variables, text=True, **{"cwd": self.folder, **streams, **options}
        )

    def __call__(self, *arguments, **options):
        with self.start(*arguments, **options) as process:
            out, err = process.communicate(timeout=150)
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)

    def json(self, *arguments, code=0):
        done = self(*arguments, "--json")
        assert done.returncode == code, done.stderr
        return json.loads(done.stdout)
