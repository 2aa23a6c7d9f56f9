"""Tables as CSV, Markdown, LaTeX and HTML. Text stays text in all."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape as escape_html
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from tabulate import tabulate

from shuffled_sgd.atomic import atomic
from shuffled_sgd.paper.report.markup import as_latex, as_markdown, one_line, with_definitions
from shuffled_sgd.tidy import write_csv

# Columns of a frame whose values are stated under the table, unless the table shows them.
_SETTINGS = {"seed": "Seed", "permutations": "Random orders", "runs": "Runs"}
_ROWS_IN_A_TABULAR = 25  # LaTeX breaks no page inside one, so a long table has several
_PAGE = """<!doctype html><meta charset="utf-8"><title>Table</title><style>
table {border-collapse: collapse; font: 15px sans-serif; margin: 1em}
p {font: 13px sans-serif; margin: .5em 1.2em}
th, td {border-bottom: 1px solid #ccc; padding: .35em .8em; text-align: left}
</style>
"""


@dataclass(frozen=True)
class Column:
    """A column of the frame as a reader sees it."""

    key: str
    title: str
    latex: str | None = None  # the title in LaTeX, where it has symbols
    format: str | Callable[[Any], str] | None = None  # of a number; None for text
    note: str | None = None  # printed under the table
    optional: bool = False  # left out, with its note, if it has no values
    share: float | None = None  # of the line's width in LaTeX, for text that must be broken
    remark: str | None = None  # a column of the frame whose texts become notes on this one
    missing: str = "–"  # in a cell without a value


def write_table(
    frame: pd.DataFrame, columns: Sequence[Column], *paths: str | Path, note: str = ""
) -> None:
    """Write each path by its ending: the whole frame as .csv, `columns` as the others."""
    for path in map(Path, paths):
        if path.suffix == ".csv":
            write_csv(frame, path)
        else:
            form = {".md": markdown, ".tex": latex, ".html": html}[path.suffix]
            _write(path, form(frame, columns, note))


def markdown(frame: pd.DataFrame, columns: Sequence[Column], note: str = "") -> str:
    shown = _shown(frame, columns, note, as_markdown)
    titles = [column.title for column in shown.columns]
    table = tabulate(shown.rows, titles, "pipe", disable_numparse=True, colalign=shown.alignment)
    return "\n\n".join([table, *shown.notes]) + "\n"


def html(frame: pd.DataFrame, columns: Sequence[Column], note: str = "") -> str:
    """A page for Snakemake's report."""
    shown = _shown(frame, columns, note, escape_html)
    titles = [escape_html(column.title) for column in shown.columns]
    table = tabulate(
        shown.rows, titles, "unsafehtml", disable_numparse=True, colalign=shown.alignment
    )
    return _PAGE + table + "".join(f"\n<p>{note}</p>" for note in shown.notes)


def latex(frame: pd.DataFrame, columns: Sequence[Column], note: str = "") -> str:
    """Tabulars for the booktabs package, which fit a line of 5.5 inches."""
    shown = _shown(frame, columns, note, as_latex)
    sides = "".join(map(_latex_side, shown.columns))
    head = " & ".join(map(_latex_title, shown.columns)) + r" \\"
    rows = [" & ".join(map(_latex_cell, row, shown.columns)) + r" \\" for row in shown.rows]
    lines = [r"{\footnotesize\setlength{\tabcolsep}{4pt}%"]
    for first in range(0, max(len(rows), 1), _ROWS_IN_A_TABULAR):
        lines.append(r"\par\medskip\noindent" if first else r"\noindent")
        lines += [rf"\begin{{tabular}}{{{sides}}}", r"\toprule", head, r"\midrule"]
        lines += rows[first : first + _ROWS_IN_A_TABULAR]
        lines += [r"\bottomrule", r"\end{tabular}%"]
    if shown.notes:
        lines.append(rf"\par\smallskip\noindent {' '.join(shown.notes)}\par")
    return with_definitions("\n".join([*lines, "}", ""]))


def _latex_side(column: Column) -> str:
    return "r" if column.format else "l"


def _latex_title(column: Column) -> str:
    """A title of several lines is a small tabular of its own."""
    title = column.latex or as_latex(column.title)
    if r"\\" not in title:
        return title
    return rf"\begin{{tabular}}[b]{{@{{}}{_latex_side(column)}@{{}}}}{title}\end{{tabular}}"


def _latex_cell(text: str, column: Column) -> str:
    """In a column of fixed width, text is wrapped, and a checksum may break every 8 digits."""
    if column.share is None:
        return text
    text = re.sub(r"[0-9a-f]{8}(?=[0-9a-f]{8})", r"\g<0>\\allowbreak{}", text)
    return rf"\parbox[t]{{{column.share}\linewidth}}{{\raggedright {text}\strut}}"


def _write(path: str | Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")


class _Shown(NamedTuple):
    """A table as it is printed. Its cells and notes are escaped for one format."""

    columns: list[Column]
    rows: list[list[str]]
    notes: list[str]

    @property
    def alignment(self) -> list[str] | None:
        """For tabulate, which refuses one for a table without rows."""
        sides = ["right" if column.format else "left" for column in self.columns]
        return sides if self.rows else None


def _shown(
    frame: pd.DataFrame, columns: Sequence[Column], note: str, escape: Callable[[str], str]
) -> _Shown:
    kept = [column for column in columns if not column.optional or frame[column.key].notna().any()]
    notes = [column.note for column in kept if column.note]

    def cell(row: dict[str, Any], column: Column) -> str:
        value, how = row[column.key], column.format
        if pd.isna(value):
            return column.missing
        text = how(value) if callable(how) else format(value, how or "")
        if column.remark and pd.notna(remark := row[column.remark]):
            text += f" ({column.remark})"
            notes.append(f"{text}: {remark.rstrip('. ')}.")
        return text

    rows = [[escape(one_line(cell(row, c))) for c in kept] for row in frame.to_dict("records")]
    notes += [_settings_note(frame.drop(columns=[column.key for column in kept])), note]
    return _Shown(kept, rows, [escape(one_line(text)) for text in dict.fromkeys(notes) if text])


def _settings_note(frame: pd.DataFrame) -> str:
    return " ".join(
        f"{words}: {', '.join(map(str, sorted(frame[key].unique())))}."
        for key, words in _SETTINGS.items()
        if key in frame and len(frame)
    )
