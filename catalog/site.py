"""The site in the making: it takes files, and checks every link between them."""

from __future__ import annotations

import html
import posixpath
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pydantic_core import to_json as encode

from evaluation_harness.errors import EvhError
from evaluation_harness.export.folder import write_into
from evaluation_harness.store.hashing import digest_bytes
from evaluation_harness.views.serial import to_json

from .render import Renderer

# Text is escaped, quotation marks included, so these match only real attributes.
_LINK = re.compile(rb' (?:href|src)="([^"]*)"')
_ID = re.compile(rb' id="([^"]*)"')
_ELSEWHERE = re.compile(r"[a-z][a-z0-9+.-]*:|/", re.IGNORECASE)


class Site:
    def __init__(self, folder: Path, renderer: Renderer) -> None:
        self._folder, self._renderer = folder, renderer
        self.hashes: dict[str, str] = {}
        self._links: dict[str, set[bytes]] = {}
        self._ids: dict[str, set[bytes]] = {}

    def file(self, path: str, data: bytes) -> None:
        write_into(self._folder, path, data)
        self.hashes[path] = digest_bytes(data)

    def page(self, template: str, path: str, **context: Any) -> None:
        data = self._renderer.render(template, path, **context)
        self._links[path], self._ids[path] = set(_LINK.findall(data)), set(_ID.findall(data))
        self.file(path, data)

    def json(self, path: str, view: object) -> None:
        self.file(path, encode(to_json(view)) + b"\n")

    def script(self, path: str, data: bytes) -> None:
        """JSON that a page loads through a script tag, since from disk it may not fetch."""
        self.file(path, b'evh.loaded("%s",%s);\n' % (path.encode(), data.replace(b"<", b"\\u003c")))

    def check_links(self) -> None:
        for page, links in self._links.items():
            for link in sorted(html.unescape(one.decode()) for one in links):
                if not _ELSEWHERE.match(link) and not self._leads_somewhere(page, link):
                    raise EvhError(
                        f"a link on {page} leads nowhere in the site: {link[:200]}",
                        "If it is in your Markdown or template, make it a full https:// address.",
                    )

    def _leads_somewhere(self, page: str, link: str) -> bool:
        address, _, fragment = link.partition("#")
        address = unquote(address.partition("?")[0])
        target = (
            posixpath.normpath(posixpath.join(posixpath.dirname(page), address))
            if address
            else page
        )
        # With `=`, a fragment is a script's state and not a place.
        is_place = fragment and "=" not in fragment and target in self._ids
        wanted = html.escape(unquote(fragment)).encode()
        return target in self.hashes and not (is_place and wanted not in self._ids[target])
