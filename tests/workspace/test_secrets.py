import pytest

from ticketsmith.masking import Masker
from ticketsmith.workspace.secrets import find_secrets

NOISE = "q7Zp2Lm9Xc4Vb8Nn1Kd5Hs3Gf6Jw0RtYu2Ie8Oa4Pl7Mk1Bz"


def found_in(text):
    added = "".join(f"+{line}\n" for line in text.split("\n"))
    diff = f"diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -6,2 +6,2 @@\n same\n-ghp_{NOISE[:36]}\n{added}"
    return find_secrets(diff, Masker(["our-own-value"]))


@pytest.mark.parametrize(
    "text",
    [
        f"token = 'ghp_{NOISE[:36]}'",
        f"sk-ant-api03-{NOISE}",
        f"AKIA{NOISE[:16].upper()}",
        f"glpat-{NOISE[:20]}",
        "++ our-own-value",
        f"-----BEGIN RSA {'PRIVATE'} KEY-----\n{NOISE}",
    ],
)
def test_secret_is_located_but_not_repeated(text):
    (finding,) = found_in(text)
    assert finding.startswith("a line 7: ")
    assert NOISE[:10] not in finding


@pytest.mark.parametrize(
    "text",
    [
        "password = 'hunter2'",
        f"digest = '{NOISE}'",
        "postgres://user:password@localhost/db",
        "AKIAIOSFODNN7EXAMPLE",
        "ghp_" + "x" * 36,
        "//registry.example.com/:_authToken=${NPM_TOKEN}",
        "if text.startswith('-----BEGIN PRIVATE KEY-----'):",
    ],
)
def test_ordinary_code_raises_no_alarm(text):
    assert found_in(text) == []
