"""Python: pip, uv, Poetry and Pipenv; pytest, unittest and Django's runner."""

import posixpath
import re
import shlex

from ticketsmith.languages.toolchains.toolchain import Project, Toolchain

TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests?)\.py$")
REQUIREMENTS = re.compile(
    r"(?i)((dev|tests?)[-_])?requirements([-_.](dev|tests?|testing))?\.txt"
    r"|requirements/(base|common|dev|tests?|testing)\.txt|tests?/requirements\.txt"
)
PYTEST_STYLE = re.compile(r"^(import pytest|from pytest\b|(async )?def test_|class Test\w*(\(\))?:)", re.M)
SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini")
LARGE_SUITE = 200
SAMPLE = 40


def detect(project: Project) -> Toolchain | None:
    if not project.find("*.py"):
        return None
    test = _test(project)
    return Toolchain("python", ("py",), _installs(project, test), test, _lint(project))


def _installs(project: Project, test: str | None) -> tuple[str, ...]:
    """A locked project falls back on pip, which needs no further tool."""
    with_pip = _with_pip(project, test)
    if project.has("uv.lock"):
        extras = [f"--extra {name}" for name in _for_tests(_extras(project))]
        groups = [
            f"--group {name}" for name in _for_tests(project.toml("pyproject.toml", "dependency-groups"))
        ]
        return (" ".join(["uv sync --frozen", *extras, *groups]), *with_pip)
    if project.has("poetry.lock") or _poetry(project, "dependencies") or _poetry(project, "group"):
        groups = [f"--with {name}" for name in _for_tests(_poetry(project, "group"))]
        command = " ".join(["poetry install --no-interaction", *groups])
        return (command, f"{command} --no-root", *with_pip)
    if project.has("Pipfile"):
        return ("pipenv install --dev", *with_pip)
    return with_pip


def _with_pip(project: Project, test: str | None) -> tuple[str, ...]:
    """With all that the tests ask for, then without: a tool that will not build should not end the run."""
    files = [
        path for path in project.files if REQUIREMENTS.fullmatch(path) and _lists_packages(project, path)
    ]
    lists = [word for path in files for word in ("-r", path)]
    basic = [word for path in files if not re.search("dev|test", path) for word in ("-r", path)]
    groups = project.toml("pyproject.toml", "dependency-groups")
    wanted = [*lists, *(name for group in _for_tests(groups) for name in _group(groups, group))]
    extras = _for_tests(_extras(project))
    declared = project.toml("pyproject.toml", "project").get("dependencies")
    needs = [str(name) for name in declared] if isinstance(declared, list) else []
    if _needs_installing(project, has_needs=bool(needs or extras), test=test):
        ways = [["-e", f".[{extras[0]}]" if extras else ".", *wanted], ["-e", ".", *basic], [*needs, *lists]]
    else:
        ways = [wanted, basic]
    return tuple(dict.fromkeys(f"pip install {shlex.join(way)}" for way in ways if way))


def _needs_installing(project: Project, *, has_needs: bool, test: str | None) -> bool:
    """A package with no dependencies, entry points or compiled parts runs straight from its folder."""
    described = project.toml("pyproject.toml", "project")
    classic = project.text("setup.py", "setup.cfg")
    if has_needs or _poetry(project, "dependencies") or described.keys() & {"dynamic", "entry-points"}:
        return True
    if project.has("setup.py", "setup.cfg") and re.search(
        r"install_requires|ext_modules|use_scm|pbr", classic
    ):
        return True
    if not (test and (described or project.has("setup.py"))):
        return False
    sources = project.text(*project.find("*/__init__.py")[:SAMPLE], *_test_files(project)[:SAMPLE])
    runs_scripts = ("scripts" in described or "console_scripts" in classic) and "subprocess" in sources
    return runs_scripts or bool(re.search(r"importlib[._]metadata|import metadata|pkg_resources", sources))


def _lists_packages(project: Project, path: str) -> bool:
    return bool(re.search(r"^\s*[^#\s]", project.text(path), re.M))


def _poetry(project: Project, key: str) -> dict[str, object]:
    table = project.toml("pyproject.toml", "tool", "poetry", key)
    return {name: value for name, value in table.items() if name != "python"}


def _extras(project: Project) -> list[str]:
    classic = project.text("setup.py", "setup.cfg").partition("extras_require")[2]
    named = re.findall(r"""(?m)(?:^|["'])(tests?|testing|dev)["']? *[:=]""", classic)
    return [*project.toml("pyproject.toml", "project", "optional-dependencies"), *named]


def _for_tests(names: list[str] | dict[str, object]) -> list[str]:
    return [name for name in ("test", "tests", "testing", "dev") if name in names][:1]


def _group(groups: dict[str, object], name: str) -> list[str]:
    """A dependency group's packages, spelled out for the versions of pip that do not know groups."""
    others = {other: entries for other, entries in groups.items() if other != name}
    entries = groups.get(name)
    packages = []
    for entry in entries if isinstance(entries, list) else []:
        packages += (
            _group(others, str(entry.get("include-group"))) if isinstance(entry, dict) else [str(entry)]
        )
    return packages


def _test_files(project: Project) -> list[str]:
    return [path for path in project.files if TEST_FILE.search(path)]


def _test(project: Project) -> str | None:
    tests = _test_files(project)
    if "--parallel" in project.text("tests/runtests.py"):
        return "python tests/runtests.py"
    sample = project.text(*tests[:: len(tests) // SAMPLE + 1])
    configured = project.has("pytest.ini", "conftest.py") or re.search(r"\bpytest\b", project.text(*SETTINGS))
    if configured or PYTEST_STYLE.search(sample):
        has_slow_tests = len(tests) > LARGE_SUITE and re.search(r"^ *@(pytest\.mark\.)?slow\b", sample, re.M)
        return "python -m pytest" + (' -m "not slow"' if has_slow_tests else "")
    if project.has("manage.py"):
        return "python manage.py test"
    return _with_unittest(project, tests) if tests else None


def _with_unittest(project: Project, tests: list[str]) -> str:
    """Discovery enters only packages, and looks only for `test*.py`, unless it is told more."""
    folder = posixpath.dirname(min(tests, key=lambda path: path.count("/")))
    start, top = folder, folder.partition("/")[0]
    if top == "src" and project.has(f"{folder}/__init__.py"):
        start = top
    options = ["-s", start] if start and not project.has(f"{top}/__init__.py") else []
    if all(path.endswith("_test.py") for path in tests):
        options += ["-p", "*_test.py"]
    return f"python -m unittest discover {shlex.join(options)}" if options else "python -m unittest"


def _lint(project: Project) -> str | None:
    settings = project.text(*SETTINGS)
    if project.has("ruff.toml", ".ruff.toml") or "[tool.ruff" in settings:
        return "ruff check ."
    return "flake8" if project.has(".flake8") or "[flake8]" in settings else None
