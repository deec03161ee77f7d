"""A small lending library with something for every view to find."""

FILES = {
    "README.md": (
        "# Lend\n\n[![CI](https://ci.test/a.svg)](https://ci.test)\n\n"
        "Lend keeps track of who borrowed each book. "
        "It is small.\n\n## Features\n\n- Reminders by **mail**\n\n## Licence\n\n- MIT\n"
    ),
    "pyproject.toml": (
        '[project]\nname = "lend"\nversion = "1.10"\ndependencies = ["flask>=3", "redis"]\n'
        '[project.scripts]\nlend = "lend.web.routes:main"\n[tool.ruff]\nline-length = 99\n'
    ),
    "lend/web/routes.py": (
        "import flask\n\nfrom lend.loans.rules import borrow\n\napp = flask.Flask(__name__)\n\n\n"
        '@app.post("/loans")\ndef create_loan():\n'
        '    """Not a route: app.get("/in-a-docstring")."""\n    return borrow(1)\n'
    ),
    "lend/loans/__init__.py": '"""Who has which book."""\n',
    "lend/loans/rules.py": (
        "from lend.storage.models import Loan\n\nMAX_LOANS = 5\n\n\ndef borrow(count):\n"
        '    if count > MAX_LOANS:\n        raise ValueError("A reader cannot have more than five loans")\n'
        "    return Loan()\n"
    ),
    "lend/storage/models.py": (
        'class Loan:\n    """A book in a reader\'s hands."""\n\n    __tablename__ = "loans"\n'
    ),
    "lend/storage/redis.py": 'import os\n\nimport redis\n\nURL = os.environ["REDIS_URL"]\n',
    "lend/mail/reminders.py": (
        "from lend.storage.models import Loan\n\n\n@shared_task\ndef remind():\n    Loan()\n"
    ),
    "tests/test_rules.py": (
        "from lend.loans.rules import borrow\n\n\ndef test_a_sixth_loan_is_refused():\n    pass\n"
    ),
    "dist/bundle.js": "class Loan {}\n",
    ".github/workflows/ci.yml": "name: Checks\non: [push]\njobs:\n  unit: {runs-on: any}\n",
}
