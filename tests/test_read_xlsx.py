import datetime
import zipfile

import openpyxl
import pytest
import xlsxwriter

from emotools.errors import DataError
from tests.cli_helpers import get_error_message, run_shell
from tests.read_helpers import read_path


def save_workbook(rows, **cells):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    for reference, value in cells.items():
        workbook.active[reference] = value
    workbook.save("book.xlsx")
    return "book.xlsx"


@pytest.fixture
def mixed_workbook():
    with xlsxwriter.Workbook("book.xlsx") as workbook:
        chart_sheet = workbook.add_chartsheet("Chart")
        for name in ("Lookup", "Empty", "Answers"):
            sheet = workbook.add_worksheet(name)
            sheet.write_column(0, 0, [] if name == "Empty" else ["text", name])
        sheet.activate()
        workbook.get_worksheet_by_name("Lookup").hide()
        chart = workbook.add_chart({"type": "bar"})
        chart.add_series({"values": "=Answers!$A$1:$A$2"})
        chart_sheet.set_chart(chart)
    return "book.xlsx"


def test_cells_become_strings():
    rows = [["Title"], [], ["id", "n", "day"], ["007", 7, datetime.date(2027, 1, 5)], ["8", 0.1, None]]
    assert read_path(save_workbook(rows)) == [
        {"id": "007", "n": "7", "day": "2027-01-05"},
        {"id": "8", "n": "0.1", "day": ""},
    ]


def test_rows_and_columns_are_numbered_as_in_the_sheet():
    path = save_workbook([], C3="Title", C5="text", C6="good", D6="note")
    assert read_path(path, header_row=5) == [{"text": "good", "column_4": "note"}]


def test_first_visible_worksheet_with_data_is_read(mixed_workbook):
    warnings = []
    assert (read_path(mixed_workbook, warn=warnings.append), warnings) == ([{"text": "Answers"}], [])


def test_warning_about_other_sheets_names_the_flag():
    with xlsxwriter.Workbook("book.xlsx") as workbook:
        for name in ("First", "Second"):
            workbook.add_worksheet(name).write_column(0, 0, ["text", name])
    assert b"--sheet chooses among: First, Second" in run_shell("emo-read book.xlsx").stderr


def test_hidden_sheet_is_read_by_name(mixed_workbook):
    assert read_path(mixed_workbook, sheet="lookup") == [{"text": "Lookup"}]


@pytest.mark.parametrize("sheet", ["other", "Chart"])
def test_wrong_sheet_lists_the_sheets(mixed_workbook, sheet):
    with pytest.raises(DataError, match="Answers"):
        read_path(mixed_workbook, sheet=sheet)


def test_error_cells_keep_their_text():
    errors = ["#NAME?", "#N/A", "#DIV/0!", "#REF!"]
    assert [row["text"] for row in read_path(save_workbook([["text"], *zip(errors)]))] == errors


@pytest.mark.parametrize("reference", ["Y900000", "XFD1048576"])
def test_far_cell_is_refused_under_a_memory_limit(reference):
    path = save_workbook([["text"], ["good"]], **{reference: "x"})
    assert "stray cells" in get_error_message(f"ulimit -v 1000000; emo-read {path}")


def test_far_cell_without_a_value_is_ignored():
    workbook = openpyxl.load_workbook(save_workbook([["text"], ["good"]]))
    workbook.active["XFD1048576"].number_format = "0.00"
    workbook.save("book.xlsx")
    assert read_path("book.xlsx") == [{"text": "good"}]


def test_zip_bomb_is_refused():
    with zipfile.ZipFile(save_workbook([["text"]]), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", b" " * (130 << 20))
    with pytest.raises(DataError, match="expands to 130 MiB"):
        read_path("book.xlsx")


def test_repeated_long_string_is_refused():
    with xlsxwriter.Workbook("book.xlsx") as workbook:
        workbook.add_worksheet().write_column(0, 0, ["x" * 32_000] * 5000)
    with pytest.raises(DataError, match="expands to 153 MiB"):
        read_path("book.xlsx")
