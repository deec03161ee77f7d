import pytest

from ticketsmith.languages.roles import holds_secrets, is_ci, is_documentation, is_generated, is_test

CASES = [
    (
        is_test,
        "a/test_b.py a_test.go a.spec.ts src/test/java/A.java CartTest.kt Shop.Tests/A.cs conftest.py",
        "contest.py latest.go src/testament.rs Latest.java src/pkg/testing/tools.py",
    ),
    (is_documentation, "README a/b.md docs/a.txt", "docs/conf.py docs/requirements.txt a.txt history.py"),
    (
        is_ci,
        ".github/workflows/a.yml .gitlab-ci.yml ci/Jenkinsfile azure-pipelines.yml",
        ".github/A.md ci.py",
    ),
    (holds_secrets, ".env a/.env.prod a/id_rsa tls.KEY secrets.yml", ".env.example secrets.py id_rsa.pub"),
    (is_generated, "a.min.js a/node_modules/b.js Cargo.lock a.pb.go", "lock.py admin.js"),
]


@pytest.mark.parametrize(("role", "matching", "others"), CASES)
def test_lookalike_names_do_not_share_a_role(role, matching, others):
    assert [path for path in matching.split() if not role(path)] == []
    assert [path for path in others.split() if role(path)] == []
