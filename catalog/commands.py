"""The commands that build and preview the catalog."""

from __future__ import annotations

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click

from evaluation_harness.cli.context import open_project
from evaluation_harness.cli.main import become_public
from evaluation_harness.cli.terminal import say, warn
from evaluation_harness.datasets.hide import PREVIEW
from evaluation_harness.errors import EvhError
from evaluation_harness.export.exposure import site_exposure
from evaluation_harness.store.project import Project
from evaluation_harness.store.site_folder import SITE
from evaluation_harness.store.writing import is_writable
from evaluation_harness.text.phrasing import count

from .reporting import build_and_report, check_audience

_BASE_URL = re.compile(r"(https?://[^\s/?#]+|(?=/(?!/)))[^\s?#\\]*", re.IGNORECASE)
_private = click.option(
    "--private",
    is_flag=True,
    help="Show all text, even what `egress` keeps off a public site. Never publish the result.",
)


def _base_url(_context: click.Context, _flag: click.Parameter, text: str | None) -> str | None:
    if text and not _BASE_URL.fullmatch(text):
        raise click.BadParameter("write it as https://example.org/evals/, or as /evals/")
    return text.rstrip("/") + "/" if text else None


@click.command()
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The folder to build the site in.  [default: site, or .evh/private with --private]",
)
@click.option(
    "--base-url",
    metavar="URL",
    callback=_base_url,
    help="Where the site will be, for the 404 page's links and canonical addresses.",
)
@_private
def catalog(out: Path | None, base_url: str | None, private: bool) -> None:
    """Build the static site. It holds only the text that `egress` in data/project.yaml allows."""
    project = _open(private)
    out = out or (project.scratch / "private" if private else project.root / SITE)
    if private and project.scratch not in out.resolve().parents:
        raise EvhError(
            "a private catalog is written only below .evh/, which is never published",
            "Leave out --out.",
        )
    try:
        report = build_and_report(project, out, base_url, private)
        report.print()
    finally:
        public = [project.root / SITE, project.scratch / PREVIEW, *[out.resolve()] * (not private)]
        for folder in dict.fromkeys(public):
            if exposure := site_exposure(project, folder):
                warn(exposure)
    # A public build's log should not tell of this machine's folders.
    page = (out / "index.html").resolve()
    place = (
        page.relative_to(Path.cwd()) if page.is_relative_to(Path.cwd()) else project.relative(page)
    )
    say(f"Built {count(len(report.files), 'file')}. Open {place}")


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="The port to listen on. With 0, the system picks a free one.",
)
@_private
def catalog_serve(port: int, private: bool) -> None:
    """Preview the site on this machine alone. Open pages reload when the project changes."""
    from .preview.building import Builder
    from .preview.live_site import LiveSite
    from .serve import HOST, PreviewServer

    project = _open(private)
    try:
        server = PreviewServer(port)
    except OSError as error:
        raise EvhError(f"port {port} cannot be used: {error.strerror}", "Pass --port.") from None
    address = f"http://{HOST}:{server.server_port}/"
    with _preview_folder(project, private) as out, suppress(KeyboardInterrupt):
        builder = Builder(project, out, address, private)
        server.site = LiveSite(project, out, builder.build, builder.announce)
        with server, suppress(KeyboardInterrupt):
            server.site.start()
            say(f"Serving {address} (Ctrl-C stops it)")
            server.serve_forever()
        server.site.stop()


@contextmanager
def _preview_folder(project: Project, private: bool) -> Iterator[Path]:
    """Provide a folder for the preview, and delete it afterwards."""
    if not is_writable(project):
        with tempfile.TemporaryDirectory(prefix="evh-") as elsewhere:
            yield Path(elsewhere).resolve() / PREVIEW
        return
    folder = project.inside(project.scratch / (f"private-{PREVIEW}" if private else PREVIEW))
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _open(private: bool) -> Project:
    project = open_project()
    check_audience(private)
    if not private:
        become_public()
    return project
