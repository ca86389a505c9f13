"""Writes a file that is handed to a person, without overwriting work that they have put in it."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory

from evaluation_harness.errors import EvhError
from evaluation_harness.store.site_folder import refuse_inside_site
from evaluation_harness.store.writing import write_durably


def write_whole(path: Path, data: bytes, force: bool) -> None:
    """Write the file atomically. A file with other content is replaced only with `force`."""
    refuse_inside_site(path)
    if path.is_dir():
        raise EvhError("this is a folder", "Name a file with --out.", file=str(path))
    if path.exists() and not force and path.read_bytes() != data:
        raise EvhError(
            "this file already exists, and may hold someone's labels",
            "Name another with --out, or pass --force to replace it.",
            file=str(path),
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".evh-") as folder:
        write_durably(Path(folder, "file"), data)
        Path(folder, "file").replace(path)
