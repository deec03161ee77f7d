"""A company's network on loopback: its own CA, a TLS front for any server, and a proxy.

Names under .test resolve nowhere, so a client reaches them only through the proxy. The proxy connects
only to the servers that were published on it.
"""

import base64
import contextlib
import datetime
import select
import socket
import socketserver
import ssl
import threading
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PROXY_LOGIN = "worker:pr0xy-pa55word"


def _certificate(name, key, issuer_key, extensions):
    def named(text):
        return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])

    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    serial = x509.random_serial_number()
    builder = x509.CertificateBuilder(
        named("Company CA"), named(name), key.public_key(), serial, now - day, now + day
    )
    identifiers = [
        x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer_key.public_key()),
    ]
    for extension in [*extensions, *identifiers]:
        builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
    return builder.sign(issuer_key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


def _relay(client, server):
    peers = {client: server, server: client}
    with contextlib.suppress(OSError):
        while ready := select.select(list(peers), [], [], 30)[0]:
            for source in ready:
                if not (data := source.recv(65536)):
                    return
                peers[source].sendall(data)


class _Tunnel(socketserver.StreamRequestHandler):
    def handle(self):
        network = self.server
        head = b"".join(iter(lambda: self.rfile.readline().strip(), b""))
        host = head.removeprefix(b"CONNECT ").partition(b":")[0].decode()
        if base64.b64encode(PROXY_LOGIN.encode()) not in head:
            self._answer("407 Login needed\r\nProxy-Authenticate: Basic\r\nConnection: close")
        elif host not in network.ports:
            self._answer("502 Unknown host")
        else:
            network.tunnels.append(host)
            self._answer("200 OK")
            with (
                contextlib.suppress(OSError),
                network.tls.wrap_socket(self.connection, server_side=True) as client,
                socket.create_connection(("127.0.0.1", network.ports[host])) as server,
            ):
                _relay(client, server)

    def _answer(self, status):
        self.wfile.write(f"HTTP/1.1 {status}\r\n\r\n".encode())


class CompanyNetwork(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Tunnel)
        self.ports, self.tunnels = {}, []
        self.proxy_url = f"http://{PROXY_LOGIN}@127.0.0.1:{self.server_address[1]}"
        self.ca_file, self.server_file = folder / "company-ca.pem", folder / "server.pem"
        self._make_certificates()
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(self.server_file)
        self.variables = {"HTTPS_PROXY": self.proxy_url, "SMITH_CA_BUNDLE": str(self.ca_file)}

    def _make_certificates(self):
        ca_key, key = ec.generate_private_key(ec.SECP256R1()), ec.generate_private_key(ec.SECP256R1())
        signs_certificates = x509.KeyUsage(*[False] * 5, True, *[False] * 3)
        authority = [x509.BasicConstraints(ca=True, path_length=None), signs_certificates]
        self.ca_file.write_bytes(_certificate("Company CA", ca_key, ca_key, authority))
        names = [x509.SubjectAlternativeName([x509.DNSName("*.company.test")])]
        private = key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        self.server_file.write_bytes(private + _certificate("server", key, ca_key, names))

    def publish(self, name, url):
        """The https address, behind the proxy, of a plain HTTP address on loopback."""
        address, host = urlsplit(url), f"{name}.company.test"
        self.ports[host] = address.port
        return address._replace(scheme="https", netloc=host).geturl()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()
