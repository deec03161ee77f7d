"""Django's runner: `manage.py test` in a site, `runtests.py` in Django itself and in many of its apps."""

import posixpath
from collections.abc import Sequence
from pathlib import Path

from ticketsmith.checks.runners.runner import Call, quoted, unquoted
from ticketsmith.checks.runners.unittest import Unittest, label


class Django(Unittest):
    program = r"(manage\.py|django-admin|-m django) test|runtests\.py"
    valued = (
        "-v -p -t --verbosity --settings --pythonpath --parallel --tag --exclude-tag --pattern --testrunner"
    )

    def aim(self, call: Call, files: Sequence[str]) -> Call | None:
        return Call(
            call.program, call.options, quoted([label(path, self.top_folder(call)) for path in files])
        )

    def top_folder(self, call: Call) -> str:
        script = next((word for word in map(unquoted, call.program) if word.endswith(".py")), "")
        return posixpath.normpath(posixpath.dirname(script))

    def holds_tests(self, path: str) -> bool:
        return super().holds_tests(path) and not path.endswith(("settings.py", "test_sqlite.py"))

    def reporting(self, call: Call, folder: Path) -> list[str]:
        # Without tblib, one failure in a parallel run ends it with no results.
        return [*(word for word in call.words if word != "--failfast"), "--verbosity=2", "--parallel=1"]
