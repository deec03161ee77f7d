import ssl
from pathlib import Path

import pytest

from tests.support.company_network import CompanyNetwork
from ticketsmith.config.environment import Environment
from ticketsmith.errors import UsageError

PROXY = "http://proxy.test:3128"


@pytest.fixture
def network(tmp_path):
    with CompanyNetwork(tmp_path) as network:
        yield network


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, None),
        ({"HTTPS_PROXY": PROXY}, PROXY),
        ({"https_proxy": "proxy.test:3128", "HTTPS_PROXY": "http://other.test"}, PROXY),
        ({"https_proxy": "", "ALL_PROXY": PROXY}, PROXY),
        ({"HTTP_PROXY": PROXY}, None),
    ],
)
def test_the_usual_variables_choose_the_proxy(variables, expected):
    assert Environment(variables).proxy_for("https://git.acme.test/api") == expected


@pytest.mark.parametrize(
    ("no_proxy", "url", "is_direct"),
    [
        ("acme.test", "https://git.acme.test", True),
        ("other.test, .ACME.test", "https://acme.test", True),
        ("*.acme.test", "https://git.acme.test", True),
        ("acme.test", "https://notacme.test", False),
        ("acme.test:443", "https://acme.test", True),
        ("acme.test:8443", "https://acme.test", False),
        ("192.0.2.0/24", "https://192.0.2.7", True),
        ("192.0.2.0/24", "https://198.51.100.7", False),
        ("[2001:db8::1]:443", "https://[2001:db8::1]", True),
        ("*", "https://acme.test", True),
        ("", "http://localhost:11434", True),
        ("", "http://127.0.0.2:1", True),
        ("", "http://[::1]:1", True),
        ("<-loopback>", "http://127.0.0.1:1", False),
    ],
)
def test_no_proxy_and_loopback_go_direct(no_proxy, url, is_direct):
    environment = Environment({"ALL_PROXY": PROXY, "NO_PROXY": no_proxy})
    assert environment.proxy_for(url) == (None if is_direct else PROXY)


def test_other_programs_get_both_spellings_and_spare_loopback():
    variables = Environment({"HTTP_PROXY": PROXY, "no_proxy": "*.acme.test"}).network_variables()
    assert variables["http_proxy"] == variables["HTTP_PROXY"] == PROXY
    assert variables["no_proxy"].startswith(".acme.test,localhost,127.0.0.1")
    assert Environment({"GITHUB_TOKEN": "x"}).network_variables() == {}


def test_a_bad_proxy_address_is_named_but_not_shown():
    with pytest.raises(UsageError, match="HTTPS_PROXY is not a proxy's address") as caught:
        Environment({"HTTPS_PROXY": "http://jo:s3cr3t/x@proxy.test"}).proxy_for("https://acme.test")
    assert "s3cr3t" not in str(caught.value)


@pytest.mark.parametrize("form", ["pem", "windows", "der", "with-key"])
def test_the_company_ca_is_added_to_the_systems(network, form):
    pem = network.ca_file.read_text()
    private_key = network.server_file.read_text().partition("-----BEGIN CERT")[0]
    content = {
        "pem": pem.encode(),
        "windows": pem.replace("\n", "\r\n").encode("utf-8-sig"),
        "der": ssl.PEM_cert_to_DER_cert(pem),
        "with-key": (private_key + pem).encode(),
    }
    network.ca_file.write_bytes(content[form])
    environment = Environment({"REQUESTS_CA_BUNDLE": str(network.ca_file)})
    system = Environment().ssl_context.cert_store_stats()["x509"]
    assert environment.ssl_context.cert_store_stats()["x509"] == system + 1 > 20
    combined = Path(environment.network_variables()["GIT_SSL_CAINFO"]).read_text()
    assert combined.count("BEGIN CERTIFICATE") == system + 1
    assert "PRIVATE" not in combined


@pytest.mark.parametrize(
    ("content", "problem"), [(None, "Cannot read"), (b"", "no valid"), (b"hi", "no valid")]
)
def test_a_missing_or_invalid_ca_file_is_one_clear_line(tmp_path, content, problem):
    if content is not None:
        (tmp_path / "ca.pem").write_bytes(content)
    with pytest.raises(UsageError, match=f"{problem}.*named by SSL_CERT_FILE"):
        Environment({"SSL_CERT_FILE": str(tmp_path / "ca.pem")}).network_variables()
