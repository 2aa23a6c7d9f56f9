"""The cells of one sheet of a workbook, as a spreadsheet program shows them.

pandas reads the values. It leaves two kinds of cells empty that are not: those that a merged cell
covers, and formulas whose results were never saved. This module finds both in the file's XML.
"""

import posixpath
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from zipfile import ZipFile

import pandas as pd

UNSAVED = "=unsaved formula"  # stands in a cell whose formula has no saved result

_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"


class _Block(NamedTuple):
    """A rectangle of cells, counted from 0."""

    top: int
    left: int
    height: int = 1
    width: int = 1


@dataclass
class _Layout:
    """What pandas does not tell of a sheet."""

    merged: list[_Block] = field(default_factory=list)
    unsaved: list[_Block] = field(default_factory=list)


def engine_for(path: Path) -> str:
    return "openpyxl" if path.suffix.lower() in (".xlsx", ".xlsm") else "calamine"


def visible_sheets(book: pd.ExcelFile) -> list[str]:
    workbook: Any = book.book
    if book.engine == "openpyxl":
        return [sheet.title for sheet in workbook.worksheets if sheet.sheet_state == "visible"]

    from python_calamine import SheetVisibleEnum

    shown = {s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible}
    return [name for name in book.sheet_names if name in shown]


def read_cells(book: pd.ExcelFile, path: Path, sheet: str) -> pd.DataFrame:
    """The sheet from its cell A1 on. An empty cell holds the empty text."""
    cells = pd.read_excel(book, sheet, header=None, dtype=object, na_filter=False)
    if book.engine == "openpyxl":
        layout = _xlsx_layout(path, sheet)
    elif path.suffix.lower() == ".ods":
        layout = _ods_layout(path, sheet)
    else:
        layout = _xls_layout(book.book, sheet)
    return _fill_merged(_mark_unsaved(cells, layout.unsaved), layout.merged)


def _mark_unsaved(cells: pd.DataFrame, blocks: list[_Block]) -> pd.DataFrame:
    # pandas cuts off the last rows and columns if they hold nothing but such formulas.
    height = max([len(cells), *(block.top + block.height for block in blocks)])
    width = max([cells.shape[1], *(block.left + block.width for block in blocks)])
    cells = cells.reindex(index=range(height), columns=range(width), fill_value="")
    values = cells.to_numpy(object, copy=True)
    for top, left, height, width in blocks:
        values[top : top + height, left : left + width] = UNSAVED
    return pd.DataFrame(values, dtype=object)


def _fill_merged(cells: pd.DataFrame, blocks: list[_Block]) -> pd.DataFrame:
    """Repeat a merged cell's value in all its rows, and a number also in all its columns.

    Text across columns is a title or a heading. A row or column without any value of its own only
    makes its neighbour larger, and stays empty. No cell's own value is overwritten.
    """
    values = cells.to_numpy(object, copy=True)
    has_value = values != ""
    row_is_used, column_is_used = has_value.any(axis=1), has_value.any(axis=0)
    is_gap = ~has_value & row_is_used[:, None] & column_is_used
    for top, left, height, width in blocks:
        if top >= len(row_is_used) or left >= len(column_is_used):
            continue
        value = values[top, left]
        rows = slice(top, top + height)
        columns = slice(left, left + (width if isinstance(value, int | float) else 1))
        values[rows, columns][is_gap[rows, columns]] = value
    return pd.DataFrame(values, dtype=object)


def _xls_layout(workbook: Any, sheet: str) -> _Layout:
    """This format stores a result with every formula, and has no mark for a missing one."""
    corners = workbook.get_sheet_by_name(sheet).merged_cell_ranges or []
    return _Layout(
        merged=[
            _Block(top, left, height=bottom - top + 1, width=right - left + 1)
            for (top, left), (bottom, right) in corners
        ]
    )


def _xlsx_layout(path: Path, sheet: str) -> _Layout:
    layout, row = _Layout(), -1
    saved_as_zero, has_other_results = [], False
    with ZipFile(path) as archive:
        workbook_part = _xlsx_links(archive, "", by="Type")["officeDocument"]
        workbook = ElementTree.fromstring(archive.read(workbook_part))
        (entry,) = (each for each in workbook.iterfind("*/{*}sheet") if each.get("name") == sheet)
        (link,) = (value for key, value in entry.items() if key.endswith("}id"))
        with archive.open(_xlsx_links(archive, workbook_part, by="Id")[link]) as xml:
            for _, element in ElementTree.iterparse(xml):
                if element.tag.endswith("}mergeCell"):
                    layout.merged.append(_xlsx_block(element.attrib["ref"]))
                elif element.tag.endswith("}row"):
                    row = int(float(element.get("r", row + 2))) - 1
                    for block, result in _xlsx_formulas(element, row):
                        if result is None:
                            layout.unsaved.append(block)
                        elif result == "0":
                            saved_as_zero.append(block)
                        else:
                            has_other_results = True
                    element.clear()

    # XlsxWriter saves 0 for every formula, and asks the program that opens the file to calculate.
    calculation = workbook.find("{*}calcPr")
    asks = calculation is not None and calculation.get("fullCalcOnLoad") in ("1", "true")
    if asks and not has_other_results:
        layout.unsaved += saved_as_zero
    return layout


def _xlsx_formulas(cells: Element, row: int) -> list[tuple[_Block, str | None]]:
    """The cells of each formula in a row, and its saved result. An empty text is a result too."""
    formulas = []
    namespace = cells.tag.removesuffix("row")
    for position, cell in enumerate(cells):
        if (formula := cell.find(f"{namespace}f")) is None:
            continue
        # An array formula stands only in the first of its cells.
        reference = formula.get("ref") if formula.get("t") == "array" else cell.get("r")
        result = cell.findtext(f"{namespace}v")
        if cell.get("t") == "inlineStr":
            result = ""
        elif not result and cell.get("t") != "str":
            result = None
        formulas.append((_xlsx_block(reference) if reference else _Block(row, position), result))
    return formulas


def _xlsx_block(reference: str) -> _Block:
    """From a reference such as B2 or B2:C9."""
    from openpyxl.utils import range_boundaries

    left, top, right, bottom = range_boundaries(reference)
    return _Block(top - 1, left - 1, height=bottom - top + 1, width=right - left + 1)


def _xlsx_links(archive: ZipFile, part: str, by: str) -> dict[str, str]:
    """The files in the archive that `part` links to, by the last word of their Id or Type."""
    folder, name = posixpath.split(part)
    links = ElementTree.fromstring(archive.read(posixpath.join(folder, "_rels", f"{name}.rels")))
    targets = {link.attrib[by].rpartition("/")[2]: link.attrib["Target"] for link in links}
    return {
        key: posixpath.normpath(posixpath.join(folder, target)).lstrip("/")
        for key, target in targets.items()
    }


def _ods_layout(path: Path, sheet: str) -> _Layout:
    layout, row = _Layout(), 0
    with ZipFile(path) as archive, archive.open("content.xml") as xml:
        for _, element in ElementTree.iterparse(xml):
            if element.tag == f"{_ODS_TABLE}table-row":
                _add_ods_row(layout, element, row)
                row += _ods_count(element, "rows-repeated")
                element.clear()
            elif element.tag == f"{_ODS_TABLE}table":
                if element.get(f"{_ODS_TABLE}name") == sheet:
                    break
                layout, row = _Layout(), 0
    return layout


def _add_ods_row(layout: _Layout, cells: Element, row: int) -> None:
    column = 0
    for cell in cells:
        repeats = _ods_count(cell, "columns-repeated")
        height, width = _ods_count(cell, "rows-spanned"), _ods_count(cell, "columns-spanned")
        if height > 1 or width > 1:
            layout.merged += [_Block(row, column + k, height, width) for k in range(repeats)]
        # A result has a type, or at least a paragraph that shows it.
        has_result = f"{_ODS_OFFICE}value-type" in cell.attrib or len(cell)
        if f"{_ODS_TABLE}formula" in cell.attrib and not has_result:
            layout.unsaved.append(_Block(row, column, _ods_count(cells, "rows-repeated"), repeats))
        column += repeats


def _ods_count(element: Element, what: str) -> int:
    """At least 1, though pandas writes a merged cell as 0 columns wide."""
    return max(int(element.get(f"{_ODS_TABLE}number-{what}", 1)), 1)
