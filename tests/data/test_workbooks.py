"""Merged cells, hidden sheets and formulas, in each format of workbooks."""

import zipfile
from pathlib import Path

import numpy as np
import pytest
from data.said import read_file, refusal, said

openpyxl = pytest.importorskip("openpyxl")

CASES = Path(__file__).parent / "cases"


def xlsx(path, rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(path)
    return path


def edited(path, old, new):
    """The workbook with a text replaced in its XML."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    assert any(old in text for text in parts.values())
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text.replace(old, new))
    return path


def ods(path, rows):
    """A hidden sheet with a merged cell, and a sheet with empty rows, a header and `rows`."""
    pytest.importorskip("python_calamine")
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "style")
    )
    header = "".join(
        f'<table:table-cell office:value-type="string"><text:p>{name}</text:p></table:table-cell>'
        for name in "xy"
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in [header, *rows])
    content = (
        f"<office:document-content {spaces}><office:automatic-styles>"
        '<style:style style:name="hidden" style:family="table">'
        '<style:table-properties table:display="false"/></style:style></office:automatic-styles>'
        '<office:body><office:spreadsheet><table:table table:name="old" table:style-name="hidden">'
        f"<table:table-row>{cell(9, rows=9)}</table:table-row></table:table>"
        '<table:table table:name="data"><table:table-row table:number-rows-repeated="2">'
        f"<table:table-cell/></table:table-row>{body}</table:table>"
        "</office:spreadsheet></office:body></office:document-content>"
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", content)
    return path


def cell(value, rows=1):
    number = f'office:value-type="float" office:value="{value}"'
    return f'<table:table-cell {number} table:number-rows-spanned="{rows}"/>'


def linear_fit(dataset):
    """The slopes and R² of least squares."""
    matrix, labels = np.c_[dataset.matrix, np.ones(len(dataset.labels))], dataset.labels
    weights = np.linalg.lstsq(matrix, labels)[0]
    return weights[:-1], 1 - np.var(labels - matrix @ weights) / np.var(labels)


def test_a_merged_cell_holds_for_all_its_rows():
    assert linear_fit(read_file(CASES / "merged_num.xlsx", target="y"))[1] > 0.99


def test_merged_titles_headers_and_wide_columns_add_no_values(tmp_path):
    rows = [
        ["A title"],
        [],
        ["low", "high", "group", "y", None],
        [],
        [1.5, 2.5, "u", 0.1],
        [3.5, None, None, 0.2],
        [4.5, 5.5, "v", 0.3],
        [None, 6.5, None, 0.4],
    ]
    header = ["A3:A4", "B3:B4", "C3:C4", "D3:E4"]
    data = ["A6:B6", "A7:A8", "C5:C6", "C7:C8", "D5:E5", "G20:H30"]
    path = xlsx(tmp_path / "x.xlsx", rows, ["A1:E2", *header, *data])
    dataset = read_file(path, target="y", missing="refuse")
    assert dataset.columns == ("low", "high", "group=u", "group=v")
    assert dataset.matrix.tolist() == [
        [1.5, 2.5, 1, 0],
        [3.5, 3.5, 1, 0],
        [4.5, 5.5, 0, 1],
        [4.5, 6.5, 0, 1],
    ]


def test_the_first_visible_sheet_is_read():
    dataset = read_file(CASES / "hidden_sheet.xlsx", target="y")
    assert linear_fit(dataset)[0] == pytest.approx([2], abs=0.1)
    assert "first visible sheet" in said(dataset)
    hidden = read_file(CASES / "hidden_sheet.xlsx", target="y", sheet="1")
    assert linear_fit(hidden)[0] == pytest.approx([-2], abs=0.1)


@pytest.mark.parametrize("ending", ["xls", "ods"])
def test_a_merged_cell_on_the_first_visible_sheet_of_the_other_formats(tmp_path, ending):
    pytest.importorskip("python_calamine")
    path, covered = CASES / "merged-second-sheet.xls", "<table:covered-table-cell/>"
    if ending == "ods":
        rows = [cell(5, rows=3) + cell(0.5), covered + cell(1.5), covered + cell(2.5)]
        path = ods(tmp_path / "x.ods", [*rows, cell(7) + cell(3.5)])
    dataset = read_file(path, target="y", missing="refuse")
    assert dataset.matrix.ravel().tolist() == [5, 5, 5, 7]
    assert dataset.labels.tolist() == [0.5, 1.5, 2.5, 3.5]


def test_the_merged_index_that_pandas_writes_to_ods(tmp_path):
    """It gives each merged cell no columns, and too many rows."""
    empty = "<table:table-cell/>"
    index = [cell(5, rows=4), empty, cell(7, rows=6), empty, cell(8)]
    path = ods(tmp_path / "x.ods", [first + cell(k + 0.5) for k, first in enumerate(index)])
    edited(path, 'spanned="4"', 'spanned="4" table:number-columns-spanned="0"')
    assert read_file(path, target="y").matrix.ravel().tolist() == [5, 5, 7, 7, 8]


def test_formulas_without_saved_values_are_refused_where_they_are_used(tmp_path):
    with refusal("column 'area': formulas without saved values.*--drop area"):
        read_file(CASES / "formulas.xlsx", target="y")

    rows = [["x", "y", "z"], [0.5, 1.5, 2.5], [1.5, 2.5, 3.5]]
    with_z = read_file(xlsx(tmp_path / "whole.xlsx", rows), target="y")
    path = xlsx(tmp_path / "x.xlsx", [*rows, [2.5, 3.5, "=A4"]])
    with refusal("line 4, column 'z': formulas without saved values"):
        read_file(path, like=with_z)
    with refusal("and save it$"):
        read_file(path, target="z")
    without_z = read_file(path, target="y", drop="z")
    assert read_file(path, like=without_z).matrix.tolist() == [[0.5], [1.5], [2.5]]


def test_a_saved_result_is_read_but_not_the_zero_that_stands_for_none(tmp_path):
    def saved(first, second, kind=""):
        path = xlsx(tmp_path / "x.xlsx", [["x", "y"], ["=1", 1.5], ["=2", 2.5]])
        edited(path, "<f>1</f><v />", f"<f>1</f><v>{first}</v>")
        return edited(path, "><f>2</f><v />", f"{kind}><f>2</f><v>{second}</v>")

    assert read_file(saved(0.5, 0), target="y").matrix.tolist() == [[0.5], [0]]
    assert read_file(saved(0.5, "", ' t="str"'), target="y", missing="drop").matrix.shape == (1, 1)
    with refusal("formulas without saved values"):
        read_file(saved(0, 0), target="y")
    calculated = edited(saved(0, 0), ' fullCalcOnLoad="1"', "")
    assert read_file(calculated, no_target=True).matrix.tolist() == [[0, 1.5], [0, 2.5]]


def test_formulas_without_saved_values_in_ods(tmp_path):
    formula = '<table:table-cell table:formula="of:=1+1"/>'
    path = ods(tmp_path / "x.ods", [cell(0.5) + cell(1.5), formula + cell(2.5)])
    with refusal("line 5, column 'x': formulas without saved values"):
        read_file(path, target="y")
    edited(path, '1+1"', '1+1" office:value-type="float" office:value="2"')
    assert read_file(path, target="y").matrix.tolist() == [[0.5], [2]]
