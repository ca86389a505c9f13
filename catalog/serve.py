"""A preview on loopback, rebuilt when a page is asked for and a file has changed."""

from __future__ import annotations

import mimetypes
import os
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

from evaluation_harness.export.site_files import is_site

HOST = "127.0.0.1"
# Records and caches do not change a page unless something else does too.
_PASSED_OVER = ("records", "__pycache__", "node_modules")


class Preview(ThreadingHTTPServer):
    def __init__(self, port: int, root: Path, site: Path, rebuild: Callable[[], object]) -> None:
        super().__init__((HOST, port), _Handler)
        self.site, self._root, self._rebuild = site, root, rebuild
        self._lock = threading.Lock()
        self._built_from = _state(root)

    def refresh(self) -> None:
        with self._lock:
            if (state := _state(self._root)) != self._built_from:
                self._built_from = state
                self._rebuild()


class _Handler(BaseHTTPRequestHandler):
    server: Preview

    def do_GET(self) -> None:
        # Another name that leads here is some web page's way to read a private preview.
        if self.headers.get("Host", HOST).partition(":")[0] not in (HOST, "localhost"):
            self.send_error(HTTPStatus.FORBIDDEN)
            return
        name = unquote(urlsplit(self.path).path).replace("\0", "?").lstrip("/")
        name += "index.html" * (not name or name.endswith("/"))
        if name.endswith((".html", ".json")):
            self.server.refresh()
        site, status = self.server.site, HTTPStatus.OK
        path = Path(os.path.realpath(site / name))
        if not path.is_relative_to(site) or not os.path.isfile(path):  # noqa: PTH113
            path, status = site / "404.html", HTTPStatus.NOT_FOUND
        data = path.read_bytes()
        self.send_response(status)
        kind = mimetypes.guess_type(path.name)[0] or "text/plain"
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(data if self.command == "GET" else b"")

    do_HEAD = do_GET  # noqa: N815

    def log_message(self, format: str, *args: object) -> None:
        pass


def _state(root: Path) -> list[tuple[str, int, int]]:
    found = []
    for folder, folders, files in os.walk(root):
        if Path(folder) != root and ("pyvenv.cfg" in files or is_site(Path(folder))):
            folders.clear()
            continue
        folders[:] = sorted(n for n in folders if not n.startswith(".") and n not in _PASSED_OVER)
        for path in (Path(folder, name) for name in sorted(files)):
            try:
                status = path.lstat()
            except FileNotFoundError:
                continue
            found.append((str(path), status.st_mtime_ns, status.st_size))
    return found
