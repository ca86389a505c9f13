"""The commands that build and preview the catalog."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

import click

from evaluation_harness.cli.context import open_project
from evaluation_harness.cli.main import become_public, is_public
from evaluation_harness.cli.terminal import say, warn
from evaluation_harness.errors import EvhError
from evaluation_harness.phrasing import count
from evaluation_harness.store.project import Project
from evaluation_harness.views.facts import open_facts
from evaluation_harness.views.listing import publication

from .build import build_site

_BASE_URL = re.compile(r"(https?://[^\s/?#]+|(?=/(?!/)))[^\s?#\\]*", re.IGNORECASE)
_private = click.option("--private", is_flag=True, help="Show everything, for your eyes only.")


def _base_url(_context: click.Context, _flag: click.Parameter, text: str | None) -> str | None:
    if text and not _BASE_URL.fullmatch(text):
        raise click.BadParameter("write it as https://example.org/evals/, or as /evals/")
    return text.rstrip("/") + "/" if text else None


@click.command()
@click.option("--out", type=click.Path(path_type=Path), metavar="DIR", help="[default: site]")
@click.option(
    "--base-url",
    metavar="URL",
    callback=_base_url,
    help="Where the site will be, for the 404 page's links and canonical addresses.",
)
@_private
def catalog(out: Path | None, base_url: str | None, private: bool) -> None:
    """Build the static site. It holds only the text that `egress` allows."""
    project = _open(private)
    out = out or (project.scratch / "private" if private else project.root / "site")
    if private and project.scratch not in out.resolve().parents:
        raise EvhError(
            "a private catalog is written only below .evh/, which is never published",
            "Leave out --out.",
        )
    n_files = _build(project, out, base_url, private)
    # A public build's log should not tell of this machine's folders.
    page = (out / "index.html").resolve()
    place = (
        page.relative_to(Path.cwd()) if page.is_relative_to(Path.cwd()) else project.relative(page)
    )
    say(f"Built {count(n_files, 'file')}. Open {place}")


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@_private
def catalog_serve(port: int, private: bool) -> None:
    """Preview the site on this machine alone. Reload a page to see what has changed."""
    from .serve import HOST, Preview

    project = _open(private)
    out = project.inside(project.scratch / ("private-preview" if private else "preview"))

    def rebuild() -> None:
        try:
            _build(project, out, address, private)
        except EvhError as error:
            warn(f"Still showing the earlier site. {error.describe(with_detail=private)}")

    try:
        server = Preview(port, project.root, out, rebuild)
    except OSError as error:
        raise EvhError(f"port {port} cannot be used: {error.strerror}", "Pass --port.") from None
    with server, suppress(KeyboardInterrupt):
        address = f"http://{HOST}:{server.server_port}/"
        _build(project, out, address, private)
        say(f"Serving {address} (Ctrl-C stops it)")
        server.serve_forever()


def _open(private: bool) -> Project:
    project = open_project()
    if private and is_public():
        raise EvhError("--private is refused under EVH_PUBLIC", "Run it where that is not set.")
    if not private:
        become_public()
    return project


def _build(project: Project, out: Path, base_url: str | None, private: bool) -> int:
    facts = open_facts(project, public=not private)
    n_files = build_site(project, facts, out, base_url)
    for line in (
        ["PRIVATE: this site holds all text. Do not publish it."] if private else publication(facts)
    ):
        say(line)
    return n_files
