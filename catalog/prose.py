"""Render authors' Markdown as HTML for a page."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

# An image would be a request to another host.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")


def markdown(text: str, dead_links: Container[str] = ()) -> Markup:
    """Render Markdown as HTML. A link in `dead_links` becomes plain text, with its address."""
    tokens = _MARKDOWN.parse(text)
    for token in tokens:
        token.attrs.pop("style", None)
        # An author's headings are no part of the page's outline.
        if token.type.startswith("heading_"):
            token.tag, token.attrs = "p", {"class": "heading"} if token.nesting > 0 else {}
        if token.level == 0 and token.nesting > 0:
            token.attrs["dir"] = "auto"
        if token.children:
            token.children = list(_unlinked(token.children, dead_links))
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def links_in(text: str) -> list[str]:
    tokens = (one for block in _MARKDOWN.parse(text) for one in block.children or ())
    return [str(token.attrs["href"]) for token in tokens if token.type == "link_open"]


def _unlinked(tokens: Sequence[Token], dead_links: Container[str]) -> Iterator[Token]:
    address = None
    for token in tokens:
        if token.type == "link_open" and str(token.attrs["href"]) in dead_links:
            address = _MARKDOWN.normalizeLinkText(str(token.attrs["href"]))
        elif token.type == "link_close" and address is not None:
            yield Token("text", "", 0, content=f" ({address})")
            address = None
        else:
            yield token
