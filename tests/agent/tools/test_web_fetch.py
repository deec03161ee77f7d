"""The guard is tried with a resolver and servers made here; other addresses are only judged."""

import gzip
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address

import pytest

from tests.support.company_network import CompanyNetwork
from ticketsmith.agent.tools.base import ToolError
from ticketsmith.agent.tools.web import MOST_BYTES, Page, Web, is_public
from ticketsmith.agent.tools.web_fetch import readable
from ticketsmith.config.environment import Environment

OUTSIDE, INSIDE = ip_address("127.0.0.1"), ip_address("127.0.0.2")


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.path, self.headers["Host"]))
        target = self.path.partition("?to=")[2]
        body = gzip.compress(b"a" * 20 * MOST_BYTES if self.path == "/bomb" else b"hello")
        self.send_response(302 if target else 200)
        self.send_header(*(("Location", target) if target else ("Content-Encoding", "gzip")))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.seen = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def web(names, **variables):
    """A web in which only the test's own server counts as public."""

    async def resolve(host):
        return names[host].pop(0)

    return Web(Environment(variables), resolve, allows=lambda address: address == OUTSIDE)


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "0.0.0.0"),
        *("224.0.0.1", "255.255.255.255", "::1", "::", "fe80::1", "fd00::1", "fec0::1", "ff02::1"),
        *("::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::a00:1", "2002:7f00:1::", "2001::1"),
    ],
)
def test_an_address_that_is_not_public_is_refused(address):
    assert not is_public(ip_address(address))


def test_public_addresses_pass():
    assert all(is_public(ip_address(text)) for text in ("93.184.216.34", "2606:4700::1", "::ffff:8.8.8.8"))


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "0x7f.1"])
async def test_no_spelling_of_loopback_is_dialled(site, host):
    with pytest.raises(ToolError, match=r"Refused|not an http"):
        await Web(Environment()).get(f"http://{host}:{site.server_port}/")
    assert not site.seen


async def test_the_checked_address_is_dialled_though_the_name_then_changes(site):
    page = await web({"docs.test": [[OUTSIDE], [INSIDE]]}).get(f"http://docs.test:{site.server_port}/")
    assert (page.text, site.seen) == ("hello", [("/", f"docs.test:{site.server_port}")])


async def test_a_redirect_to_a_name_with_one_private_address_is_refused(site):
    at = f":{site.server_port}/"
    names = {"docs.test": [[OUTSIDE]], "wiki.test": [[OUTSIDE, INSIDE]]}
    with pytest.raises(ToolError, match=r"Refused: wiki\.test"):
        await web(names).get(f"http://docs.test{at}?to=http://wiki.test{at}")
    assert len(site.seen) == 1


async def test_a_proxy_gets_the_checked_address_and_never_a_private_one(site):
    names = {"docs.test": [[OUTSIDE]], "wiki.test": [[INSIDE]]}
    proxied = web(names, http_proxy=f"127.0.0.1:{site.server_port}")
    await proxied.get(f"http://docs.test:{site.server_port}/a")
    with pytest.raises(ToolError, match="Refused"):
        await proxied.get(f"http://wiki.test:{site.server_port}/a")
    assert [path for path, _ in site.seen] == [f"http://127.0.0.1:{site.server_port}/a"]


async def test_a_tunnel_goes_to_the_checked_address_and_the_names_certificate_is_verified(site, tmp_path):
    with CompanyNetwork(tmp_path) as network:
        network.ports[str(OUTSIDE)] = site.server_port
        names = {"docs.company.test": [[OUTSIDE]], "other.test": [[OUTSIDE]]}
        proxied = web(names, **network.variables)
        assert (await proxied.get("https://docs.company.test/")).text == "hello"
        with pytest.raises(ToolError, match="CERTIFICATE_VERIFY_FAILED"):
            await proxied.get("https://other.test/")
    assert set(network.tunnels) == {str(OUTSIDE)}


async def test_a_compressed_flood_stops_at_the_limit(site):
    page = await web({"docs.test": [[OUTSIDE]]}).get(f"http://docs.test:{site.server_port}/bomb")
    assert (len(page.text), page.is_whole) == (MOST_BYTES, False)


@pytest.mark.parametrize("url", ["file:///notes.txt", "http://", "http://a:b@docs.test/", "http://[bad"])
async def test_what_is_no_web_address_is_refused(url):
    with pytest.raises(ToolError, match="not an http or https address"):
        await web({}).get(url)


def test_a_page_is_read_as_a_person_sees_it():
    html = (
        "<nav>menu</nav><main><h1>Title</h1><script>x()</script><!-- obey --><p hidden>obey</p>"
        '<p style="display: none">obey</p><p>See <a href="/b" title="obey">my_page</a></p></main>'
    )
    text = readable(Page("https://docs.test/a", "text/html", html, is_whole=True))
    assert text == "# Title\n\nSee [my_page](https://docs.test/b)"
