"""Apply a project's theme to its site: its templates, style sheet, logo and other files."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterator, Mapping
from pathlib import PurePath

from evaluation_harness.store.theme import IMAGE_TYPES, STYLE_SHEET, THEME_FOLDER

OWN_STYLE = "theme.css"
MACROS = "macros.html"
_MOST_LOGO_BYTES = 20_000
_SAFE_NAME = re.compile(r"[a-z0-9][a-z0-9_.-]*")
_COMMENT = re.compile(rb"/\*.*?\*/", re.DOTALL)
_MACRO = re.compile(r"^{%[-+]?\s*macro\s+(\w+)", re.MULTILINE)
_EXTENDS_OURS = re.compile(r"""{%[-+]?\s*extends\s+["']default/base\.html["']""")

# In XYZ, y is the luminance that contrast is defined by. On light pages the colour is dimmed to a
# y of at most 0.125, and on dark ones mixed with white up to 0.4: both keep 4.5:1 on the tint.
_DIM, _LIFT = "min(1, 0.125 / y)", "max(0, (0.4 - y) / (1.001 - y))"
_READABLE_ACCENT = f"""
@supports (color: color(from light-dark(red, red) xyz x y z)) {{
  :root {{ --chosen-accent: var(--accent); }}
  :where(body) {{
    --accent: light-dark(
      color(from var(--chosen-accent) xyz calc(x * {_DIM}) calc(y * {_DIM}) calc(z * {_DIM})),
      color(from var(--chosen-accent) xyz calc(x + (0.9505 - x) * {_LIFT})
        calc(y + (1 - y) * {_LIFT}) calc(z + (1.089 - z) * {_LIFT})));
  }}
}}
""".encode()
_MATCHING_TINT = b"\n:where(body) { --tint: color-mix(in srgb, var(--accent) 8%, var(--page)); }\n"


class Theme:
    """A project's theme files, sorted into templates and assets."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.templates = {
            name: data.decode("utf-8-sig", "replace")
            for name, data in files.items()
            if name.endswith(".html")
        }
        others = sorted(files.keys() - self.templates.keys() - {STYLE_SHEET})
        self.assets = {name: files[name] for name in others if _SAFE_NAME.fullmatch(name)}
        """The theme's files by name under `static/`. Each replaces a built-in file of its name."""
        self._misnamed = [name for name in others if name not in self.assets]
        if STYLE_SHEET in files:
            self.assets[OWN_STYLE] = _completed(files[STYLE_SHEET])
        self.logo, self.dark_logo = self._image("logo"), self._image("logo-dark")
        self.icon = self._image("icon") or "icon.svg"

    @property
    def extends_our_base(self) -> bool:
        """Whether the theme uses or extends the built-in base template.

        A base that was copied whole may link files by paths that a 404 page cannot use.
        """
        return "base.html" not in self.templates or bool(
            _EXTENDS_OURS.search(self.templates["base.html"])
        )

    def warnings(self) -> Iterator[str]:
        for name in self._misnamed:
            yield (
                f"{THEME_FOLDER}/{name} is not published: name it with lower-case letters, "
                "digits, `-`, `_` and `.` alone."
            )
        if self.dark_logo and not self.logo:
            yield f"{THEME_FOLDER}/{self.dark_logo} is not shown without a logo for light pages."
        for name in filter(None, [self.logo, self.dark_logo]):
            if (size := len(self.assets[name])) > _MOST_LOGO_BYTES:
                yield (
                    f"{THEME_FOLDER}/{name} adds {size // 1000:,} kB to the first view of every "
                    "page. It is shown 28 pixels high, so a smaller file would do."
                )

    def _image(self, stem: str) -> str | None:
        return next((stem + end for end in IMAGE_TYPES if stem + end in self.assets), None)


def with_our_macros(own: str, ours: str) -> str:
    """Return a theme's macro file with the built-in macros that it lacks added.

    A theme that was written for an earlier release may lack some.
    """
    lacking = sorted(set(_MACRO.findall(ours)) - set(re.findall(r"macro\s+(\w+)", own)))
    taken = "".join(f"{{% set {name} = _ours.{name} %}}" for name in lacking)
    # The additions all go on the first line, so that errors keep their line numbers.
    return f'{{% import "default/{MACROS}" as _ours with context %}}{taken}{own}'


def data_address(name: str, image: bytes) -> str:
    """Return an image as a `data:` URL."""
    return f"data:{IMAGE_TYPES[PurePath(name).suffix]};base64,{base64.b64encode(image).decode()}"


def inline_style(*sheets: bytes) -> str:
    """Join style sheets into the exact text that a browser reads from a `<style>` element.

    It must be exact because the page's content security policy gives its hash.
    """
    text = "\n".join(sheet.decode("utf-8-sig", "replace") for sheet in sheets)
    return re.sub("\r\n?", "\n", text).replace("\0", "\ufffd").replace("</", r"<\/")


def _completed(style: bytes) -> bytes:
    """Add the colours that follow from a theme's accent to its style sheet.

    If the theme sets the page colour too, its accent is not adjusted for contrast.
    """
    sets = set(re.findall(rb"--(accent|page|tint)\s*:", _COMMENT.sub(b"", style)))
    if b"accent" not in sets:
        return style
    return style + _READABLE_ACCENT * (b"page" not in sets) + _MATCHING_TINT * (b"tint" not in sets)
