"""A mirror on loopback that can misbehave. It also acts as a proxy that goes nowhere else."""

import base64
import shutil
import socket
import ssl
import subprocess
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit


@dataclass
class Request:
    method: str
    target: str
    offset: int
    proxy_login: str = ""


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_CONNECT(self):
        self.server.requests.append(Request("CONNECT", self.path, 0))
        self.send_error(403)

    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        server = self.server
        offset = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").split("-")[0])
        login = base64.b64decode(self.headers.get("Proxy-Authorization", "").removeprefix("Basic "))
        server.requests.append(Request(self.command, self.path, offset, login.decode()))
        path = server.root / unquote(urlsplit(self.path).path).lstrip("/")
        path = path / "index.html" if path.is_dir() else path
        fault = server.next_fault(path.name)
        if server.login and self.headers.get("Authorization") != server.authorization():
            self.send_error(401)
        elif isinstance(fault, int) or not path.is_file():
            self.send_error(fault or 404)
        elif fault == "loop":
            self.send_page(302, b"", Location=self.path)
        elif fault == "login":
            self.send_page(200, b"<html><form>Sign in to use this network</form></html>")
        elif fault == "flood":
            self.send_response(200)
            self.end_headers()
            while True:
                self.wfile.write(bytes(1 << 16))
        else:
            self.send_file(path, offset if server.has_ranges else 0, fault)

    def send_page(self, status, body, **headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def send_file(self, path, offset, fault):
        size = path.stat().st_size
        self.send_response(206 if offset else 200)
        self.send_header("Content-Length", str(size - offset))
        self.send_header("Content-Type", "text/html" if path.suffix == ".html" else "binary/data")
        if offset:
            self.send_header("Content-Range", f"bytes {offset}-{size - 1}/{size}")
        self.end_headers()
        if self.command == "HEAD":
            return
        with path.open("rb") as stream:
            stream.seek(offset)
            if fault in ("cut", "stall"):
                self.wfile.write(stream.read((size - offset) // 2))
            elif fault == "corrupt":
                self.wfile.write(stream.read()[::-1])
            else:
                shutil.copyfileobj(stream, self.wfile, 1 << 20)
        if fault == "stall":
            self.server.released.wait()


class Server(ThreadingHTTPServer):
    """`faults` maps a file's name to how its next requests go.

    Each is a status, or one of cut, stall, corrupt, loop, login and flood.
    """

    request_queue_size = 64

    def __init__(self, root, certificate=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root = Path(root)
        self.requests = []
        self.faults = {}
        self.has_ranges = True
        self.login = None
        self.released = threading.Event()
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Clients hang up whenever another download has failed."""

    def next_fault(self, name):
        queue = self.faults.get(name)
        return queue.pop(0) if queue else None

    def authorization(self):
        return "Basic " + base64.b64encode(self.login.encode()).decode()

    def offsets(self, file):
        return [request.offset for request in self.requests if request.target.endswith(file)]


def closed_port_url():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"http://127.0.0.1:{listener.getsockname()[1]}"


def make_certificate(folder):
    certificate = folder / "loopback.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=loopback".split()
    request += ["-addext", "subjectAltName=IP:127.0.0.1"]
    request += ["-out", certificate, "-keyout", certificate.with_suffix(".key")]
    subprocess.run(request, check=True, capture_output=True)
    return certificate
