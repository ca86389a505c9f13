"""Assembles the labelling page's markup, script and style from the files under `static/`."""

from __future__ import annotations

import base64
import hashlib
import html
import re
from importlib.resources import files
from string import Template

_RENDERERS = ("code", "markdown", "json", "values", "transcript", "cells")
_OWN = ("storage", "work", "file", "choices", "ask", "view", "main")
_SCRIPTS = (
    "explorer/parts.js",
    "labelling/task.js",
    *(f"explorer/{name}.js" for name in _RENDERERS),
    *(f"labelling/{name}.js" for name in _OWN),
)
# Before this line, the site's style sheet has its colours and its rules for text.
_END_OF_SHARED_STYLE = "/* Frame */"
_COMMENTS_AND_INDENTS = re.compile(r"^ *(?://.*|/\*.*\*/)?\n|^ +", re.MULTILINE)


def page_html(dataset: str, task_json: str) -> str:
    """Return the whole labelling page.

    Its content security policy lets only this script and this style run, and lets nothing load.
    """
    script = _lean('"use strict";\nconst evh = {};\n', *map(_read, _SCRIPTS))
    shared = _read("style.css")
    style = _lean(
        shared[: shared.index(_END_OF_SHARED_STYLE)],
        _read("explorer/values.css"),
        _read("labelling/page.css"),
    )
    return Template(_read("labelling/page.html")).substitute(
        dataset=html.escape(dataset),
        task=task_json,
        script=script,
        script_hash=_policy_hash(script),
        style=style,
        style_hash=_policy_hash(style),
    )


def _read(name: str) -> str:
    return files("evaluation_harness.static").joinpath(name).read_text("utf-8")


def _lean(*sources: str) -> str:
    """Join sources without comments and indents.

    Someone who reads a blind page's source could mistake a comment's words for a hint.
    """
    return _COMMENTS_AND_INDENTS.sub("", "".join(sources))


def _policy_hash(text: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}"
