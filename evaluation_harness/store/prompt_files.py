"""Reads prompts and rubrics that are kept in files of their own, such as `prompt_file`."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from evaluation_harness.errors import EvhError
from evaluation_harness.limits import MAX_PROMPT_BYTES, MIB
from evaluation_harness.store.project import Project

M = TypeVar("M", bound=BaseModel)

Blame = Callable[..., EvhError]
"""A function that takes an error and a key, and points the error at that key's line.

`AuthoredFolder.blame` does this.
"""

_FROM_ROOT = "Write its path from the project's root, as in `prompts/short.txt`."
_TEXT_OF = {f"{key}_file": key for key in ("prompt", "system_prompt", "rubric")}


def with_prompt_files(project: Project, model: M, blame: Blame, *at: str) -> M:
    """Return the model with each `KEY_file` in it read into `KEY`, and its path normalized."""
    update: dict[str, object] = {}
    for key, value in model:
        if key in _TEXT_OF and value is not None:
            text = _TEXT_OF[key]
            try:
                if text in model.model_fields_set and getattr(model, text) is not None:
                    raise EvhError(f"both `{text}` and `{key}` are given", "Keep one.")
                update[key], update[text] = _read(project, key, value)
            except EvhError as error:
                raise blame(error, *at, key) from None
        elif isinstance(value, BaseModel):
            if (inner := with_prompt_files(project, value, blame, *at, key)) is not value:
                update[key] = inner
        elif key == "measures":
            update[key] = {
                name: with_prompt_files(project, one, blame, *at, key, name)
                for name, one in value.items()
            }
    return model.model_copy(update=update) if update else model


def place_in(file: str | None, text: str, part: str, error: EvhError) -> EvhError:
    """Point `error` at the line of `part` in `file`, if `text` came from a file, and return it."""
    if file:
        error.file = file
        if found := re.search(rf"(?<!\\){re.escape(part)}", text):
            error.line = text.count("\n", 0, found.start()) + 1
    return error


def _read(project: Project, key: str, written: str) -> tuple[str, str]:
    """Return a prompt file's path and its text, with LF line ends and no byte order mark."""
    path = project.root / written.replace("\\", "/")
    try:
        name = project.relative(project.inside(path))
        is_outside = Path(written).is_absolute() or name.startswith("../")
    except (EvhError, ValueError):
        is_outside = True
    if is_outside:
        problem = f"`{key}` must be a path inside the project, and no link out of it"
        raise EvhError(problem, _FROM_ROOT, detail=written)

    def fault(problem: str, remedy: str) -> EvhError:
        # What stands here may be the prompt itself, written under the wrong key.
        return EvhError(f"the file that `{key}` names {problem}", remedy, detail=written)

    if Path(name).name == ".env":
        raise fault("is where keys are kept", "Name a file that holds only the text to send.")
    try:
        if not path.is_file():
            raise fault("is a folder" if path.is_dir() else "is missing", _FROM_ROOT)
        if path.stat().st_size > MAX_PROMPT_BYTES:
            raise fault(f"is past the limit of {MAX_PROMPT_BYTES // MIB} MiB", "Shorten it.")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise fault(f"cannot be read: {error.strerror}", _FROM_ROOT) from None
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise fault("is not UTF-8 text", "Save it as UTF-8.")
    if not text.strip():
        raise fault("is empty", f"Write the text there, or remove `{key}`.")
    return name, text
