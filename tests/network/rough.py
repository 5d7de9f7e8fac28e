"""Servers that break HTTP itself, which tests.serving cannot."""

import datetime
import socket
import socketserver
import ssl
import struct
import threading
import time
from contextlib import contextmanager, suppress
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

HEAD = b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: %s\r\n\r\n"


class Rough(socketserver.StreamRequestHandler):
    def handle(self):
        with suppress(OSError, IndexError):
            path = self.rfile.readline().split()[1].decode()
            while self.rfile.readline().strip():
                pass
            self.answer(path, self.connection.sendall)

    def answer(self, path, send):
        if path == "/reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
        elif path == "/garbage":
            send(b"not a status line\r\n\r\n")
        elif path == "/short":
            send(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n<p>")
        else:
            send(HEAD % (b"video/mp4" if path == "/film" else b"text/html") + b"fine")
        while path in ("/endless", "/film", "/drip"):
            send(b"." if path == "/drip" else b"." * 65536)
            time.sleep(0.01)


@contextmanager
def rough_site(certificate=None):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Rough) as server:
        server.daemon_threads = True
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"{'https' if certificate else 'http'}://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


@contextmanager
def closed_port():
    """A port of our own on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def self_signed(path, address="127.0.0.1"):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string(f"CN={path.stem}")
    day, now = datetime.timedelta(1), datetime.datetime.now(datetime.UTC)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address(address))]), False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + secret)
    return path
