"""Render pages from Jinja templates. A project's template replaces the built-in one of its name."""

from __future__ import annotations

import base64
import hashlib
import re
import shlex
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from importlib.resources import files
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from evaluation_harness.errors import EvhError
from evaluation_harness.export.breakdown_figures import arm_slice
from evaluation_harness.export.site_files import arm_key, run_figure_key
from evaluation_harness.store.hashing import digest, short
from evaluation_harness.store.theme import THEME_FOLDER
from evaluation_harness.text import figures
from evaluation_harness.text.phrasing import count, evh_command, listed, some_of
from evaluation_harness.text.short_names import middle_cut, short_names
from evaluation_harness.text.terms import TERMS
from evaluation_harness.views import listing
from evaluation_harness.views.privacy.text import Shown, WithheldAs, shown_or

from . import paths, run_words
from .bulk import cut, is_cut
from .files import Page
from .origins import origin_parts
from .paging import Macros
from .prose import markdown
from .site import Site
from .terms import explained, term_link
from .theme import MACROS, OWN_STYLE, Theme, data_address, inline_style, with_our_macros

_INDENT = re.compile("^ +", re.MULTILINE)
_CODE = re.compile(r"`([^`]+)`")
_WEB_ADDRESS = re.compile(r"https?://\S+\Z", re.IGNORECASE)
_BREAKS = re.compile(r"(?<=[_/])(?=[^_/])")
_CATEGORIES: dict[WithheldAs, str] = {
    "raw_inputs": "inputs and labels",
    "raw_outputs": "outputs",
    "judge_rationales": "judges’ reasons",
    "artifacts": "artifacts",
    "error_detail": "error messages",
    "system_config": "settings",
    "label_notes": "notes on labels",
    "span_names": "span names",
    "private_field": "private fields",
    "hidden_item": "hidden items",
    "silver_label": "silver labels, and notes that may quote them",
    "not_in_copy": "what this copy was made without: make the copy again",
}


def packaged(package: str) -> dict[str, bytes]:
    """Return the files of `static` or `templates`, with subfolders, by their paths within it."""
    folder = Path(str(files(f"evaluation_harness.{package}")))
    found = (one for one in sorted(folder.rglob("[!.]*.*")) if one.suffix not in (".py", ".pyc"))
    return {one.relative_to(folder).as_posix(): one.read_bytes() for one in found}


class Renderer:
    """Renders a site's pages and macros, with the globals and filters that templates use."""

    def __init__(
        self, site: Site, theme: Theme, base_url: str | None, hashes: dict[str, str]
    ) -> None:
        """Set up Jinja. `hashes` grows as the site is written, and supplies assets' versions."""

        @cache
        def static_version() -> str:
            """Return a version that changes with any asset, for a script that loads others."""
            return short(digest([h for path, h in hashes.items() if path.startswith("static/")]), 8)

        def asset(name: str) -> str:
            return f"static/{name}?v={short(hashes[f'static/{name}'], 8)}"

        def embedded(name: str) -> str:
            return data_address(name, (packaged("static") | theme.assets)[name])

        def whole_style() -> Markup:
            own = theme.assets.get(OWN_STYLE, b"")
            return Markup(inline_style(packaged("static")["style.css"], own))

        # Indentation is for whoever reads our templates, and would only weigh on every page.
        ours = {n: _INDENT.sub("", data.decode()) for n, data in packaged("templates").items()}
        self._own, self._base_url = theme.templates, base_url
        sources = ours | {f"default/{name}": text for name, text in ours.items()} | self._own
        if MACROS in self._own:
            sources[MACROS] = with_our_macros(self._own[MACROS], ours[MACROS])
        self._jinja = jinja2.Environment(
            loader=jinja2.FunctionLoader(lambda n: (sources[n], n, None) if n in sources else None),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._module = cache(
            lambda name, root: self._jinja.get_template(name).make_module({"root": root})
        )
        self._jinja.globals.update(
            project=site.project,
            datasets=site.datasets,
            captures=site.captures,
            arm_names={arm.arm for arm in site.arms},
            arm_kinds=site.arm_kinds(),
            base_url=base_url,
            has_own_style=OWN_STYLE in theme.assets,
            theme=theme,
            embedded=embedded,
            whole_style=whole_style,
            asset=asset,
            static_version=static_version,
            withheld_sentences=_withheld_sentences,
            paths=paths,
            listing=listing,
            run_words=run_words,
            origin_parts=origin_parts,
            capture_path=site.capture_path,
            arm_key=arm_key,
            arm_slice=arm_slice,
            run_figure_key=run_figure_key,
            count=count,
            terms=TERMS,
            term_link=term_link,
            set=set,
            evh_command=evh_command,
        )
        self._jinja.tests.update(cut=is_cut, shown=lambda value: isinstance(value, Shown))
        self._jinja.tests.update(hidden=lambda one: site.project.public and one.text == "hidden")
        self._jinja.tests.update(web_address=lambda text: bool(_WEB_ADDRESS.match(text)))
        self._jinja.filters.update(
            markdown=markdown,
            phrase=_phrase,
            explained=explained,
            shell_word=shlex.quote,
            breakable=_breakable,
            moment=_moment,
            csp_hash=_csp_hash,
            listed=listed,
            some_of=some_of,
            shorten=middle_cut,
            short_names=short_names,
            cut=cut,
            category_words=_category_words,
            shown_or=shown_or,
            n="{:,}".format,
            number=figures.number,
            dollars=figures.dollars,
            percent=figures.percent,
        )

    def render(self, page: Page) -> str:
        root = (self._base_url or "") if page.path == paths.NOT_FOUND else paths.root_of(page.path)
        with self._blaming_the_theme(page.path):
            template = self._jinja.get_template(page.template or page.path)
            return template.render(vars(page), page=page, root=root)

    def macros_of(self, template: str, page: str) -> Macros:
        """Return a function that calls a template's macros, with links relative to `page`."""

        def write(macro: str, /, *arguments: object) -> Markup:
            with self._blaming_the_theme(page):
                module = self._module(template, paths.root_of(page))
                return Markup(getattr(module, macro)(*arguments))

        return write

    @contextmanager
    def _blaming_the_theme(self, path: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self._own:
                raise
            # Jinja gives each template a frame. The last of the theme's own is nearest the fault.
            frames = [
                f for f in traceback.extract_tb(error.__traceback__) if f.filename in self._own
            ]
            raise EvhError(
                f"a template failed on {path}, with {type(error).__name__}"
                + (f": {error}" if isinstance(error, jinja2.TemplateError) else ""),
                "Correct it, or remove it to get the usual one.",
                file=f"{THEME_FOLDER}/{frames[-1].filename}" if frames else THEME_FOLDER,
                line=frames[-1].lineno if frames else None,
            ) from None


def _phrase(text: str) -> Markup:
    return Markup(_CODE.sub(r"<code>\1</code>", str(escape(text))))


def _breakable(name: str) -> Markup:
    """Return a long name with line-break opportunities after its underscores and slashes."""
    return Markup("<wbr>").join(_BREAKS.split(name)) if len(name) > 16 else escape(name)


def _category_words(category: WithheldAs) -> str:
    return f"{_CATEGORIES[category]} ({category})"


def _withheld_sentences(is_hidden: bool) -> dict[WithheldAs, dict[str, str]]:
    """Return the sentences that the item view shows for each category of withheld text.

    `instead` replaces a withheld part, and `atEnd` follows the item. The view fills in the
    placeholders of `atEnd`, once for all the categories that share the sentence.
    """
    unpublished = "This site does not publish {parts}, if there are any ({categories})."
    at_end = {
        "private_field": "This site does not publish {parts} ({categories}).",
        "hidden_item": "This item is hidden, so the site does not publish {parts} ({categories}).",
        "not_in_copy": "This copy lacks {parts}, if there are any: make it again ({categories}).",
    }
    said = {
        one: {
            "instead": f"Withheld: {_category_words(one)}.",
            "atEnd": at_end.get(one, unpublished),
        }
        for one in _CATEGORIES
    }
    # These two categories are withheld for other reasons than that the dataset is hidden.
    hidden = [one for one in said if is_hidden and one not in ("system_config", "not_in_copy")]
    hiding = {
        "instead": "The dataset is hidden.",
        "atEnd": "The dataset is hidden, so this site does not publish {parts}, if there are any.",
    }
    return said | dict.fromkeys(hidden, hiding)


def _moment(time: datetime | None) -> str:
    return f"{time:%Y-%m-%d %H:%M}" if time else ""


def _csp_hash(text: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}"
