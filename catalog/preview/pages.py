"""Add the reload script to the pages that the preview sends, and a notice if a build failed."""

from __future__ import annotations

import html
import re

from .live_site import State

OWN_FOLDER = ".preview/"
"""The path under which the preview's own files are served. No site has a folder of this name."""

_POLICY = re.compile(r"<meta\b[^>]*\bhttp-equiv=[\"']?Content-Security-Policy[^>]*>", re.IGNORECASE)
_CONTENT = re.compile(r"""(?<=\s)content=(["'])(.*?)\1""", re.IGNORECASE | re.DOTALL)
_NEEDED = ("script-src", "style-src", "connect-src")
_END_OF_HEAD = re.compile(r"</head\s*>|\Z", re.IGNORECASE)
_START_OF_CONTENT = re.compile(r"<body\b[^>]*>|\Z", re.IGNORECASE)
_NO_SITE = """<!doctype html>
<html lang="en" class="preview-has-no-site">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:">
<link rel="icon" href="data:,">
<title>The build failed</title>
</head>
<body><main><h1>The build failed</h1></main></body>
</html>
"""


def live_page(page: bytes | None, state: State) -> bytes:
    """Return a page with the preview's additions, or a stand-in for the site if `page` is None."""
    text = _POLICY.sub(_allowing_preview, _NO_SITE if page is None else page.decode())
    tags = (
        f'<link rel="stylesheet" href="/{OWN_FOLDER}reload.css">\n'
        f'<script src="/{OWN_FOLDER}reload.js" data-version="{state.version}"></script>\n'
    )
    text = _END_OF_HEAD.sub(lambda end: tags + end[0], text, count=1)
    if state.failure:
        outcome = "there is no site to show" if page is None else "this page is out of date"
        notice = (
            '<div id="preview-failure" role="alert" tabindex="0">'
            f"<strong>The build failed, so {outcome}.</strong>"
            f"<pre>{html.escape(state.failure.reason)}</pre>"
            "Mend it and save, and this page will reload.</div>"
        )
        text = _START_OF_CONTENT.sub(lambda start: start[0] + notice, text, count=1)
    return text.encode(errors="backslashreplace")


def _allowing_preview(tag: re.Match[str]) -> str:
    """Widen a page's Content Security Policy, which may be a theme's own, to allow this server."""

    def widened(content: re.Match[str]) -> str:
        directives = filter(None, map(str.split, html.unescape(content[2]).split(";")))
        policy = {name.lower(): sources for name, *sources in directives}
        for name in _NEEDED:
            if (sources := policy.get(name, policy.get("default-src"))) is not None:
                policy[name] = [*(s for s in sources if s not in ("'none'", "'self'")), "'self'"]
        text = "; ".join(" ".join([name, *sources]) for name, sources in policy.items())
        return f'content="{html.escape(text)}"'

    return _CONTENT.sub(widened, tag[0])
