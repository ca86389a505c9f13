"""Read from a workbook's XML what calamine leaves out: number formats, errors and merged cells."""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass, field
from functools import lru_cache
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import ZipFile

Place = tuple[int, int]
"""A cell's row and column, each counted from 1."""

_WORKBOOK = "xl/workbook.xml"
_REFERENCE = re.compile(r"\$?([A-Za-z]{1,7})\$?(\d{1,10})")
# The formats that a file cites by number alone (ECMA-376, part 1, 18.8.30). Those of dates and
# currencies are left out, since each reader's language decides them.
_BUILT_IN = {
    "1": "0",
    "2": "0.00",
    "3": "#,##0",
    "4": "#,##0.00",
    "9": "0%",
    "10": "0.00%",
    "20": "h:mm",
    "21": "h:mm:ss",
    "46": "[h]:mm:ss",
}


@dataclass
class SheetMarkup:
    """One sheet's extent, number formats, errors, merged ranges and uncalculated formulas."""

    n_rows: int = 0
    n_columns: int = 0
    """The last column that has content. `n_rows` is the last such row."""
    formats: dict[Place, str] = field(default_factory=dict)
    errors: dict[Place, str] = field(default_factory=dict)
    """The error text of each cell whose formula failed, such as `#N/A`."""
    merges: list[tuple[Place, Place]] = field(default_factory=list)
    uncalculated: list[Place] = field(default_factory=list)
    """The cells with a formula whose result the file does not hold."""


class WorkbookMarkup:
    """Reads the `SheetMarkup` of each sheet from an .xlsx archive."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._parts = {name.lower(): name for name in archive.namelist()}
        book = self._tree(_WORKBOOK)
        targets = {
            link.get("Id"): posixpath.normpath(posixpath.join("/xl", link.get("Target", "")))[1:]
            for link in self._tree("xl/_rels/workbook.xml.rels")
        }
        self._sheets = {
            sheet.get("name"): targets[link]
            for sheet in book.iterfind("{*}sheets/{*}sheet")
            for key, link in sheet.items()
            if key.endswith("}id")
        }
        self._awaits_calculation = any(
            one.get("fullCalcOnLoad") in ("1", "true") for one in book.iterfind("{*}calcPr")
        )
        self._formats = self._formats_by_style() if "xl/styles.xml" in self._parts else {}

    def sheet(self, name: str) -> SheetMarkup:
        scan = _Scan(self._formats)
        with self._archive.open(self._parts[self._sheets[name].lower()]) as part:
            scan.parser.ParseFile(part)
        # XlsxWriter cannot calculate: it stores 0 for each formula, and asks the reader to.
        if self._awaits_calculation and not scan.has_results:
            scan.found.uncalculated += scan.zeros
        return scan.found

    def _tree(self, part: str) -> ElementTree.Element:
        with self._archive.open(self._parts[part]) as data:
            return ElementTree.parse(data).getroot()

    def _formats_by_style(self) -> dict[str, str]:
        styles = self._tree("xl/styles.xml")
        codes = _BUILT_IN | {
            one.get("numFmtId", ""): one.get("formatCode", "")
            for one in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        return {
            str(number): code
            for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
            if (code := codes.get(style.get("numFmtId", ""), "")).lower()
            not in ("", "general", "@")
        }


class _Scan:
    """One streaming pass over a sheet's XML. It sees every cell, so it keeps only unusual ones."""

    def __init__(self, formats: dict[str, str]) -> None:
        self.found = SheetMarkup()
        self.zeros: list[Place] = []
        self.has_results = False
        self._formats = formats
        self._row = self._column = 0
        self._cell: dict[str, str] = {}
        self._value: list[str] = []
        self._is_formula = False
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._start

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        tag = name.rpartition(":")[2]
        if tag == "c":
            self._cell = attributes
            reference = attributes.get("r")
            self._column = (
                _column(reference.rstrip("0123456789")) if reference else self._column + 1
            )
            if attributes.get("t") == "e":
                self._watch_cell()
        elif tag in ("v", "is"):
            self._note_content()
        elif tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 1)), 0
        elif tag == "f":
            self._is_formula = True
            self._watch_cell()
        elif tag == "mergeCell":
            corners = [(int(row), _column(c)) for c, row in _REFERENCE.findall(attributes["ref"])]
            self.found.merges.append((corners[0], corners[-1]))

    def _note_content(self) -> None:
        found = self.found
        found.n_rows = max(found.n_rows, self._row)
        found.n_columns = max(found.n_columns, self._column)
        if code := self._formats.get(self._cell.get("s", "0")):
            found.formats[self._row, self._column] = code
        if self.parser.EndElementHandler:
            self.parser.CharacterDataHandler = self._value.append

    def _watch_cell(self) -> None:
        self.parser.EndElementHandler = self._end

    def _end(self, name: str) -> None:
        if name.rpartition(":")[2] != "c":
            return
        place, value, kind = (self._row, self._column), "".join(self._value), self._cell.get("t")
        if kind == "e" and value:
            self.found.errors[place] = value
        if self._is_formula and not value and kind != "str":
            self.found.uncalculated.append(place)
        elif self._is_formula and value == "0" and kind in (None, "n"):
            self.zeros.append(place)
        elif self._is_formula:
            self.has_results = True
        self._value.clear()
        self._is_formula = False
        self.parser.EndElementHandler = self.parser.CharacterDataHandler = None


@lru_cache(maxsize=1024)
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(letters.upper()[::-1]))
