"""A preview on loopback, rebuilt when something is asked for and a file has changed."""

from __future__ import annotations

import html
import mimetypes
import os
import re
import shutil
import threading
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

from evaluation_harness.export.site_files import is_site

HOST = "127.0.0.1"
# Records and caches do not change a page unless something else does too.
_PASSED_OVER = ("records", "__pycache__", "node_modules")
_MAIN = re.compile(rb"<main[^>]*>")


@dataclass(frozen=True)
class Failure:
    """Why the last rebuild failed."""

    reason: str
    keeps_site: bool
    """False if the earlier site shows text that may no longer be published."""

    def notice(self) -> bytes:
        state = "this page is out of date" if self.keeps_site else "the earlier site is withdrawn"
        return (
            f'<p class="notice" role="alert"><strong>The rebuild failed, so {state}.</strong> '
            f"{html.escape(self.reason)}</p>"
        ).encode()


class Preview(ThreadingHTTPServer):
    def __init__(
        self, port: int, root: Path, site: Path, rebuild: Callable[[], Failure | None]
    ) -> None:
        super().__init__((HOST, port), _Handler)
        self._site, self._root, self._rebuild = site, root, rebuild
        self._lock = threading.Lock()
        self._built_from = _state(root)
        self._failure: Failure | None = None

    def answer(self, name: str) -> tuple[HTTPStatus, str, bytes]:
        """The status, file name and bytes to send for a path in the site."""
        with self._lock:
            self._refresh()
            if self._failure and not (self._failure.keeps_site and is_site(self._site)):
                return HTTPStatus.SERVICE_UNAVAILABLE, "failed.html", self._failure.notice()
            path, status = Path(os.path.realpath(self._site / name)), HTTPStatus.OK
            if not path.is_relative_to(self._site) or not os.path.isfile(path):  # noqa: PTH113
                path, status = self._site / "404.html", HTTPStatus.NOT_FOUND
            data = path.read_bytes()
            if self._failure and path.suffix == ".html":
                at = found.end() if (found := _MAIN.search(data)) else len(data)
                data = data[:at] + self._failure.notice() + data[at:]
            return status, path.name, data

    def _refresh(self) -> None:
        state = _state(self._root)
        if state != self._built_from or not (self._failure or is_site(self._site)):
            self._failure = self._rebuild()
            self._built_from = state
            if self._failure and not self._failure.keeps_site:
                shutil.rmtree(self._site, ignore_errors=True)


class _Handler(BaseHTTPRequestHandler):
    server: Preview

    def do_GET(self) -> None:
        # Another name that leads here is some web page's way to read a private preview.
        if self.headers.get("Host", HOST).partition(":")[0] not in (HOST, "localhost"):
            self.send_error(HTTPStatus.FORBIDDEN)
            return
        name = unquote(urlsplit(self.path).path).replace("\0", "?").lstrip("/")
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
