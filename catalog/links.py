"""Check that every link between the site's files leads somewhere."""

from __future__ import annotations

import html
import posixpath
import re
from collections.abc import Container, Iterable
from urllib.parse import unquote

from evaluation_harness.errors import EvhError

from .files import File

# Text is escaped, quotation marks included, so these match only real attributes.
# The links of a page's rows differ only in the item that they open, and are checked as one.
_LINK = re.compile(rb' (?:href|src)="([^"]*?)(?:#(?:item|row)=[^"]*)?"')
_ID = re.compile(rb' id="([^"]*)"')
_ELSEWHERE = re.compile(r"[a-z][a-z0-9+.-]*:|/", re.IGNORECASE)


class Links:
    """Collects each page's links and element ids, and checks them once all files are written."""

    def __init__(self) -> None:
        self._links: dict[str, set[bytes]] = {}
        self._ids: dict[str, set[bytes]] = {}

    def collect(self, page: File) -> None:
        self._links[page.path] = set(_LINK.findall(page.data))
        self._ids[page.path] = set(_ID.findall(page.data))

    def check(self, files: Container[str]) -> None:
        for page, links in self._links.items():
            if dead := self.dead(page, (html.unescape(one.decode()) for one in links), files):
                raise EvhError(
                    f"a link on {page} leads nowhere in the site: {dead[0][:200]}",
                    "If it is in your Markdown or template, make it a full https:// address.",
                )

    def dead(self, page: str, links: Iterable[str], files: Container[str]) -> list[str]:
        """Return a page's internal links whose target file or anchor does not exist."""
        within = (link for link in sorted(set(links)) if not _ELSEWHERE.match(link))
        return [link for link in within if not self._leads_somewhere(page, link, files)]

    def _leads_somewhere(self, page: str, link: str, files: Container[str]) -> bool:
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
        return target in files and not (is_place and wanted not in self._ids[target])
