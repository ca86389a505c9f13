"""`data/theme/`: a project's own templates and style sheet for its catalog."""

from __future__ import annotations

from evaluation_harness.store.project import Project
from evaluation_harness.store.stored import entries_of, read_bytes

THEME_FOLDER = "data/theme"
STYLE_SHEET = "style.css"


def theme_files(project: Project) -> dict[str, bytes]:
    folder = project.root / THEME_FOLDER
    paths = [*entries_of(folder, "*.html"), *entries_of(folder, STYLE_SHEET)]
    return {path.name: read_bytes(project, path) for path in paths}
