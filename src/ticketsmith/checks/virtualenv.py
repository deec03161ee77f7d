"""The run's Python environment, in which tests import the run's code and no other copy of it."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from ticketsmith.checks.command import TestCommand
from ticketsmith.checks.installer import Installer, gist
from ticketsmith.errors import SmithError, UsageError
from ticketsmith.languages.roles import is_test

QUICK = 120
NAMED_ENVIRONMENT = re.compile(
    r"""(?:^|[\s=:'"])(/[^\s=:'"]+)/bin(?:/(?:python[\d.]*|pytest|activate|coverage)\b|:)"""
)
PACKAGE = re.compile(
    r"((?:[^/]+/){0,2}src/|lib/|python/|)([A-Za-z_]\w*)/__init__\.py|(src/)([A-Za-z_]\w*)\.py"
)
NOT_PRODUCT = frozenset({"doc", "docs", "examples", "scripts", "tools", "benchmarks", "__init__"})

# Run by the Python on the operator's PATH. Its packages go behind ours, and only if they suit our interpreter.
SHOW_OUTER_PACKAGES = """
import os, site, sys
ours = "%s/lib/python%d.%d/site-packages" % (sys.argv[1], *sys.version_info[:2])
if os.path.isdir(ours):
    with open(ours + "/outer.pth", "w") as file:
        for folder in site.getsitepackages():
            print("import site; site.addsitedir(%r)" % folder, file=file)
"""
FIND_MODULES = """
import importlib.util, os, sys
for name in sys.argv[2:]:
    spec = name not in sys.modules and importlib.util.find_spec(name)
    if spec and spec.has_location and not os.path.realpath(spec.origin).startswith(os.path.realpath(sys.argv[1]) + "/"):
        print("foreign:", name, "from", os.path.dirname(spec.origin))
"""
PYTEST_LAUNCHER = '#!/bin/sh\nexec python -m pytest "$@"\n'


class Virtualenv:
    def __init__(self, installer: Installer, test: TestCommand, files: Sequence[str]) -> None:
        self._installer, self._shell, self._test, self._files = installer, installer.shell, test, files
        self._folder = self._shell.scratch / "venv"
        self._operators = named_environment(test.text)

    @staticmethod
    def suits(setup_command: str | None) -> bool:
        return bool(re.search(r"\b(pip3?|uv|poetry|pipenv)\b", setup_command or ""))

    @property
    def is_operators(self) -> bool:
        """The test command names an environment that the operator built."""
        return self._operators is not None

    async def activate(self, *, create: bool, is_bare: bool) -> None:
        folder = shlex.quote(str(self._folder))
        if create and not (self._operators and is_bare):
            # The second try leaves the project, where .python-version may name a Python that pyenv lacks.
            make = f"python3 -m venv --clear --without-pip {folder}"
            done = await self._shell.run(f"{make} || (cd /; {make})", timeout=QUICK)
            if done.exit_code != 0:
                raise SmithError(f"Set-up could not make a virtualenv: {gist(done.output)}. Install python3.")
        self._use(self._folder)
        self._shell.variables |= {
            "UV_NO_SYNC": "1",
            "UV_LINK_MODE": "copy",  # A hard link would let the run write to the download cache.
            "UV_PYTHON_INSTALL_DIR": str(self._shell.scratch / "pythons"),
            "PIPENV_VERBOSITY": "-1",
        }

    async def complete(self, *, is_isolated: bool) -> None:
        """Unless isolated, the tools and packages on the operator's PATH stay within reach. Provides pytest."""
        if self._operators:
            return
        folder = shlex.quote(str(self._folder))
        if not is_isolated:
            outer = f'PATH="${{PATH#*{self._folder}/bin:}}" python3 -c {shlex.quote(SHOW_OUTER_PACKAGES)} {folder}'
            await self._shell.run(outer, timeout=QUICK)
        if "pytest" not in self._test.text and not any(path.endswith("conftest.py") for path in self._files):
            return
        # A `pytest` from elsewhere on PATH would not see what we installed.
        launcher = f"{folder}/bin/pytest"
        provide = f"[ -e {launcher} ] || {{ printf %s {shlex.quote(PYTEST_LAUNCHER)} >{launcher} && chmod +x {launcher}; }}"
        find = "python -c 'import importlib.util as u; exit(not u.find_spec(\"pytest\"))'"
        on_path = (
            " || command -v pytest"
            if self._test.call.program[-1:] == ("pytest",)
            and "-m" not in self._test.call.program
            and not is_isolated
            else ""
        )
        if (
            await self._shell.run(f"{{ {find} && {{ {provide}; }}; }}{on_path}", timeout=QUICK)
        ).exit_code != 0:
            await self._installer.install(["pip install pytest"])

    async def put_project_first(self, *, verify: bool) -> None:
        """PYTHONPATH comes before installed copies and before editable installs of another checkout."""
        if self._operators:
            self._use(self._operators)
        packages = self._packages()
        folders = sorted(
            {folder for folder in packages.values()} | {""}, key=lambda folder: (not folder, folder)
        )
        self._shell.variables["PYTHONPATH"] = ":".join(
            str(self._installer.project / folder) for folder in folders
        )
        if not verify or not packages:
            return
        program = self._test.call.program
        assignments = " ".join(takewhile(lambda word: re.match(r"\w+=|env$", word), program))
        steps = "".join(
            f"{step} && "
            for step in self._test.before.split(" && ")
            if re.match(r"(cd|export|source|\.) ", step)
        )
        arguments = shlex.join([FIND_MODULES, str(self._shell.root), *packages])
        done = await self._shell.run(f"{steps}{assignments} python -c {arguments}", timeout=QUICK)
        if foreign := re.search(r"^foreign: (.*)", done.output, re.M):
            raise UsageError(
                f"The tests would import {foreign[1]}, and not the run's own copy. "
                "Take PYTHONPATH and `cd` out of the test command, or make them relative to the repository."
            )

    def _use(self, environment: Path) -> None:
        self._installer.put_on_path(environment / "bin")
        self._shell.variables |= dict.fromkeys(("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"), str(environment))

    def _packages(self) -> dict[str, str]:
        """The project's top-level packages, each with the folder that it is imported from."""
        prefix = posixpath.relpath(self._installer.project, self._shell.root).removeprefix(".")
        inner = (path.removeprefix(prefix).lstrip("/") for path in self._files if path.startswith(prefix))
        matches = [match for path in inner if not is_test(path) and (match := PACKAGE.fullmatch(path))]
        found = {match[2] or match[4]: match[1] or match[3] or "" for match in matches}
        # Where `src` or `lib` is itself a package, its modules are not top-level names.
        return {
            name: folder
            for name, folder in found.items()
            if name not in NOT_PRODUCT and folder.rstrip("/") not in found
        }


def named_environment(test_command: str) -> Path | None:
    """The virtualenv or conda environment that a command names by its full path."""
    folders = map(Path, NAMED_ENVIRONMENT.findall(test_command))
    return next(
        (
            folder
            for folder in folders
            if (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()
        ),
        None,
    )
