from contextlib import contextmanager
from datetime import date, datetime, time, timedelta

import pytest
import xlsxwriter

from evaluation_harness.errors import EvhError
from evaluation_harness.tables.reading import open_table

DAY, MOMENT = date(2024, 3, 4), datetime(2024, 3, 4, 19, 30)


@contextmanager
def workbook(path, *names):
    """A workbook and its sheets, each with the header `id`, `text`, `field`."""
    with xlsxwriter.Workbook(path) as book:
        sheets = [book.add_worksheet(name) for name in names or ["data"]]
        for sheet in sheets:
            sheet.write_row(0, 0, ["id", "text", "field"])
        yield book, *sheets


def read(path, **options):
    with open_table(path, required=["id", "text"], texts=["text"], **options) as table:
        return [list(row.values()) for _, row in table]


@pytest.mark.parametrize(
    ("value", "code", "as_text", "as_field"),
    [
        (True, "General", "TRUE", "TRUE"),
        (2134, "00000", "02134", "02134"),
        (21341234, "00000-0000", "02134-1234", "02134-1234"),
        (7, '"T-"000', "T-007", "T-007"),
        (0.5, "0%", "50%", "50%"),
        (0.857, "0%", "86%", "0.857"),
        (0.5, "0.00", "0.50", "0.50"),
        (-3.5, "0.00;(0.00)", "(3.50)", "-3.5"),
        (1234.5, '"$"#,##0.00', "$1,234.50", "1234.5"),
        (1e-5, "General", "0.00001", "0.00001"),
        (12345, "0.00E+00", "12345", "12345"),
        (5551234, "[<=9999999]###-####;(###) ###-####", "5551234", "5551234"),
        (2500000, '0.0,,"M"', "2500000", "2500000"),
        (0, '0.0;-0.0;"-"', "0", "0"),
        (DAY, "yyyy-mm-dd", "2024-03-04", "2024-03-04"),
        (DAY, "dd/mm/yyyy", "04/03/2024", "2024-03-04"),
        (DAY, "d mmm yy", "4 Mar 24", "2024-03-04"),
        (DAY, 14, "2024-03-04", "2024-03-04"),
        (DAY, "yyyy-mm-dd hh:mm", "2024-03-04 00:00", "2024-03-04 00:00"),
        (MOMENT, "yyyy-mm-dd h:mm AM/PM", "2024-03-04 7:30 PM", "2024-03-04 19:30:00"),
        (time(9, 30), "hh:mm", "09:30", "09:30"),
        (timedelta(hours=30), "[h]:mm:ss", "30:00:00", "30:00:00"),
        ("a\r\nb", "@", "a\nb", "a\nb"),
    ],
)
def test_a_cell_reads_as_displayed_and_a_field_loses_nothing(
    tmp_path, value, code, as_text, as_field
):
    with workbook(tmp_path / "t.xlsx") as (book, sheet):
        sheet.write_row(1, 1, [value, value], book.add_format({"num_format": code}))
    assert read(tmp_path / "t.xlsx") == [["", as_text, as_field]]


def test_a_number_is_exact_whatever_its_format_and_the_text_beside_it(tmp_path):
    with workbook(tmp_path / "t.xlsx") as (book, sheet):
        sheet.write_row(1, 0, ["a", "x", 1.255], book.add_format({"num_format": "#,##0"}))
    assert read(tmp_path / "t.xlsx", numbers=["field"]) == [["a", "x", "1.255"]]
    with workbook(tmp_path / "t.xlsx") as (book, sheet):
        sheet.write_column(1, 2, [1.255, "0,5"])
    with pytest.raises(EvhError, match="ambiguous"):
        read(tmp_path / "t.xlsx", numbers=["field"])


def test_an_error_is_its_text_and_a_formula_is_its_result(tmp_path):
    with workbook(tmp_path / "t.xlsx") as (_, sheet):
        sheet.write_formula("A2", "=1-1", None, 0)
        sheet.write_formula("B2", "=NA()", None, "#N/A")
        sheet.write_formula("C2", "=1/0", None, "#DIV/0!")
    assert read(tmp_path / "t.xlsx") == [["0", "#N/A", "#DIV/0!"]]


def test_a_formula_that_was_never_calculated_is_refused(tmp_path):
    with workbook(tmp_path / "t.xlsx") as (_, sheet):
        sheet.write_row(1, 0, ["a", "x", "=1+1"])
    with pytest.raises(EvhError, match=r"line 2: .* without its result"):
        read(tmp_path / "t.xlsx")


def test_a_merged_cell_is_each_rows_and_a_merged_title_is_passed_over(tmp_path):
    said = []
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("B2:D2", "Tickets")
        sheet.write_row("B3", ["id", "text", "field"])
        sheet.write_column("B4", "abc")
        sheet.write_column("C4", "xy")
        sheet.merge_range("D4:D5", "billing")
        sheet.merge_range("C6:D6", "wide")
    rows = read(tmp_path / "t.xlsx", warn=said.append)
    assert rows == [["a", "x", "billing"], ["b", "y", "billing"], ["c", "wide", ""]]
    assert "line 6" in said[0]


def test_two_sheets_that_fit_are_refused_until_one_is_named(tmp_path):
    with workbook(tmp_path / "t.xlsx", "May", "June", "blank") as (_, may, june, _):
        may.write_row(1, 0, ["a", "x"])
        june.write_row(1, 0, ["b", "y"])
        june.write(0, 2, "label")
    with pytest.raises(EvhError, match=r"(?s)`May` and `June` each.*--sheet"):
        read(tmp_path / "t.xlsx", optional=["label"])
    assert read(tmp_path / "t.xlsx", sheet="june") == [["b", "y", ""]]
    with pytest.raises(EvhError, match="no sheet `July`"):
        read(tmp_path / "t.xlsx", sheet="July")


def test_a_hidden_sheet_is_passed_over_by_name(tmp_path):
    said = []
    with workbook(tmp_path / "t.xlsx", "new", "old") as (_, new, old):
        new.write_row(1, 0, ["a", "x"])
        old.write_row(1, 0, ["b", "y"])
        old.hide()
    assert read(tmp_path / "t.xlsx", warn=said.append) == [["a", "x", ""]]
    assert "`old` (hidden)" in said[0]
    assert read(tmp_path / "t.xlsx", sheet="old") == [["b", "y", ""]]


def test_two_far_cells_are_refused_before_the_sheet_is_loaded(tmp_path):
    with workbook(tmp_path / "t.xlsx") as (_, sheet):
        sheet.write(1_000_000, 16_000, "far")
    with pytest.raises(EvhError, match="over the limit"):
        read(tmp_path / "t.xlsx")
