"""Reads `data/theme/`: a project's own templates, style sheet, images and fonts for its catalog."""

from __future__ import annotations

from evaluation_harness.store.project import Project
from evaluation_harness.store.stored import entries_of, read_bytes

THEME_FOLDER = "data/theme"
STYLE_SHEET = "style.css"
IMAGE_TYPES = {
    ".svg": "image/svg+xml",
    ".png": "image/png",
    ".webp": "image/webp",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
}
_SUFFIXES = (".html", ".woff2", *IMAGE_TYPES)


def theme_files(project: Project) -> dict[str, bytes]:
    paths = entries_of(project.root / THEME_FOLDER)
    used = (one for one in paths if one.name == STYLE_SHEET or one.suffix.lower() in _SUFFIXES)
    return {path.name: read_bytes(project, path) for path in used}
