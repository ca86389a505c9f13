"""The preview's web server, which answers only on loopback."""

from __future__ import annotations

import json
import mimetypes
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from urllib.parse import unquote, urlsplit

from . import preview
from .preview.live_site import LiveSite
from .preview.pages import OWN_FOLDER, live_page

HOST = "127.0.0.1"
_OWN_FILES = ("reload.js", "reload.css")


class PreviewServer(ThreadingHTTPServer):
    # Every open tab reloads at the same moment.
    request_queue_size = 128
    site: LiveSite

    def __init__(self, port: int) -> None:
        super().__init__((HOST, port), _Handler)

    def answer(self, name: str) -> tuple[HTTPStatus, str, bytes]:
        """Return the status, file name and bytes to send for a path."""
        if name == f"{OWN_FOLDER}status":
            return HTTPStatus.OK, "status.json", json.dumps(self.site.status()).encode()
        if own := next((one for one in _OWN_FILES if name == OWN_FOLDER + one), None):
            return HTTPStatus.OK, own, files(preview).joinpath(own).read_bytes()
        state, found, data = self.site.read(name)
        if data is None:
            return HTTPStatus.SERVICE_UNAVAILABLE, "failed.html", live_page(None, state)
        status = HTTPStatus.OK if found == name else HTTPStatus.NOT_FOUND
        return status, found, live_page(data, state) if found.endswith(".html") else data


class _Handler(BaseHTTPRequestHandler):
    server: PreviewServer

    def handle(self) -> None:
        # A tab that reloads or closes drops the requests that it had made.
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        # Refuse other host names: by DNS rebinding, a web page could read a private preview.
        if self.headers.get("Host", HOST).partition(":")[0] not in (HOST, "localhost"):
            self.send_error(HTTPStatus.FORBIDDEN)
            return
        name = unquote(urlsplit(self.path).path).lstrip("/")
        name += "index.html" * (not name or name.endswith("/"))
        status, file, data = self.server.answer(name)
        self.send_response(status)
        kind = mimetypes.guess_type(file)[0] or "text/plain"
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(data if self.command == "GET" else b"")

    do_HEAD = do_GET  # noqa: N815

    def log_message(self, format: str, *args: object) -> None:
        pass
