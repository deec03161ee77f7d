import base64
import json
import random
import string
from urllib.parse import quote

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from hypothesis import given
from hypothesis import strategies as st

from ticketsmith.masking import MARK, Masker, secrets_in

SECRET = "n4Zq/9+x@Lm2&Vb7"


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


TOKENS = [
    "ghp_" + noise(36),
    f"ghs_12345_{noise(36)}.{noise(130)}-{noise(9)}.{noise(340)}",
    f"github_pat_{noise(22)}_{noise(59)}",
    f"glpat-{noise(27)}.01.{noise(9)}",
    f"sk-ant-api03-{noise(40)}_{noise(50)}",
    f"sk-proj-{noise(100)}",
    "sk-" + noise(48),
    "xai-" + noise(80),
    "AIza" + noise(35),
    "AKIA" + noise(16, string.ascii_uppercase),
    f"xoxb-1234567890-{noise(24)}",
]


def pem(key, form=serialization.PrivateFormat.PKCS8):
    return key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()).decode()


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:7])
def test_a_token_we_were_never_given_is_masked_whole(token):
    assert Masker()(f"use {token}. Then") == "use [masked]. Then"
    assert json.loads(Masker()(json.dumps(f"key:\n{token}\n"))) == "key:\n[masked]\n"


@pytest.mark.parametrize("user", ["", "a", "ab", "x-access-token"])
def test_a_basic_header_is_masked_whatever_the_user_name(user):
    header = base64.b64encode(f"{user}:{SECRET}".encode()).decode()
    masked = Masker([SECRET])(f"Basic {header}")
    assert masked.endswith(MARK)
    assert len(masked.removeprefix("Basic ").removesuffix(MARK)) <= (len(user) + 1) * 4 // 3 + 1


def test_a_secret_in_an_address_is_masked():
    assert Masker([SECRET])(f"https://me:{quote(SECRET, safe='')}@host") == "https://me:[masked]@host"


def test_a_token_minted_later_is_masked():
    masker = Masker()
    masker.add(SECRET)
    assert masker(f"<{SECRET}>") == "<[masked]>"
    assert masker.knows(f"<{SECRET}>")
    assert not masker.knows(TOKENS[0])


def test_overlapping_secrets_leave_nothing():
    assert Masker(["abc123def456", "def456ghi789"])("abc123def456ghi789") == MARK


@pytest.mark.parametrize(
    "value",
    ["", "test", "true", "dummy", "password", "postgres", "not-needed", "your_api_key_here", "12345678",
     "/home/me/.ssh/id_ed25519", "~/keys/app.pem", "sk-xxxxxxxxxxxx", MARK],
)  # fmt: skip
def test_an_ordinary_value_does_not_corrupt_source_code(value):
    source = f'key = "{value}"'
    assert Masker([value])(source) == source


@pytest.mark.parametrize(
    "source",
    [
        "the-task-" + noise(40),
        "AKIAIOSFODNN7EXAMPLE",
        "ghp_" + "x" * 36,
        'START = "-----BEGIN PRIVATE KEY-----"\nEND = "-----END PRIVATE KEY-----"\n',
        f"-----BEGIN CERTIFICATE-----\n{noise(64)}\n-----END CERTIFICATE-----",
    ],
)
def test_what_only_resembles_a_secret_is_left(source):
    assert Masker()(source) == source


def test_secrets_are_picked_out_of_variables():
    secret_names = ["GITHUB_TOKEN", "OPENAI_API_KEY", "PGPASSWORD", "AWS_SECRET_ACCESS_KEY", "GITEA_TOKEN_2"]
    plain_names = ["GIT_AUTHOR_NAME", "SSH_AUTH_SOCK", "TOKEN_FILE", "KEYBOARD", "PATH", "TOKENIZERS_MODE"]
    variables = {name: f"{name}-9z" for name in secret_names + plain_names}
    masker = Masker(secrets_in(variables))
    assert [name for name, value in variables.items() if masker(value) == MARK] == secret_names


def test_passwords_in_addresses_are_known():
    variables = {"A": "postgresql://smith:Xy7%40kq92Lp@db/smith", "B": "http://joanna:pw42@proxy:3128"}
    masker = Masker(secrets_in(variables | {"C": "postgresql://postgres:postgres@db"}))
    assert masker("Xy7@kq92Lp http://joanna:pw42@proxy") == "[masked] http://[masked]@proxy"
    assert masker("pw42 postgres:postgres") == "pw42 postgres:postgres"


def test_a_secret_that_starts_with_a_slash_is_not_taken_for_a_path():
    secret = "/" + noise(39)
    assert Masker([secret])(secret) == MARK


@pytest.mark.parametrize(
    "show",
    [
        str,
        json.dumps,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "".join(f"{number}\t{line}\n" for number, line in enumerate(text.splitlines(), 1)),
        lambda text: "".join(f"-{line}\n" for line in text.splitlines()),
    ],
    ids=["plain", "json", "crlf", "numbered", "diff"],
)
def test_a_private_key_is_masked_and_its_lines_are_kept(show):
    keys = [pem(rsa.generate_private_key(65537, 2048)), pem(ec.generate_private_key(ec.SECP256R1()))]
    keys.append(pem(ed25519.Ed25519PrivateKey.generate(), serialization.PrivateFormat.OpenSSH))
    for key in keys:
        masked = Masker()(show(key))
        assert not any(line.strip("+=") in masked for line in key.splitlines()[1:-1] if len(line) > 8)
        assert masked.count("\n") == show(key).count("\n")
        assert Masker()(masked) == masked


def test_a_private_key_that_was_cut_short_is_masked():
    assert Masker()(f"-----BEGIN RSA PRIVATE KEY-----\n{noise(64)}\nand so on").endswith(
        "\n[masked]\nand so on"
    )


KNOWN = [SECRET, 'q"uo\\te-12345', "e9abcdef01", "pässwörd-99\nline2"]
PIECES = [*KNOWN, *TOKENS, SECRET[1:], "abcdef01", "\n", "\\", '"', "é", MARK, "-----BEGIN PRIVATE KEY-----"]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8).map("".join)


@given(texts)
def test_masking_leaves_no_secret_and_a_second_pass_changes_nothing(text):
    masked = Masker(KNOWN)(text)
    assert not any(secret in masked for secret in KNOWN)
    assert Masker(KNOWN)(masked) == masked


@given(st.lists(texts, max_size=3), st.booleans())
def test_masked_json_is_still_json(values, ensure_ascii):
    masked = json.loads(Masker(KNOWN)(json.dumps(values, ensure_ascii=ensure_ascii)))
    assert len(masked) == len(values)
    assert not any(secret in value for secret in KNOWN for value in masked)
