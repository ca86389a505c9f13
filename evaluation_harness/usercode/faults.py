"""Describes where user code failed, without a traceback and without this machine's paths."""

from __future__ import annotations

import os
import traceback

from evaluation_harness.errors import EvhError
from evaluation_harness.store.project import Project
from evaluation_harness.usercode.paths import own_path

_LONGEST_MESSAGE = 2000


def describe(project: Project, error: BaseException) -> str:
    """Describe an exception in one line, such as `KeyError: 'x' (systems/a.py, line 3)`.

    The text may quote data, so it belongs to the category `error_detail`.
    """
    file, line = _place(project, error)
    return f"{_message(project, error)} ({file}, line {line})" if file else _message(project, error)


def blame(
    project: Project, error: BaseException, problem: str, remedy: str, *, file: str = ""
) -> EvhError:
    """Return an EvhError that points to the last project line in the traceback of `error`.

    If the traceback has no such line, the error points to `file`.
    """
    found, line = _place(project, error)
    return EvhError(problem, remedy, file=found or file, line=line, detail=_message(project, error))


def _place(project: Project, error: BaseException) -> tuple[str, int | None]:
    places: list[tuple[str, int | None]] = [
        (frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
    for file, line in reversed(places):
        if not file.startswith("<") and (own := own_path(project, file)):
            return own, line
    return "", None


def _message(project: Project, error: BaseException) -> str:
    try:
        text = str(error.msg if isinstance(error, SyntaxError) else error)
    except Exception:
        text = ""
    text = text.replace(f"{project.root}{os.sep}", "")[:_LONGEST_MESSAGE]
    return f"{type(error).__name__}: {text}".removesuffix(": ").encode(errors="replace").decode()
