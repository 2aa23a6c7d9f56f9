"""Tables as CSV, Markdown, LaTeX and HTML, and figures' captions. Text stays text in all."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape as escape_html
from pathlib import Path
from typing import Any

import pandas as pd
from tabulate import tabulate

from shuffled_sgd.atomic import atomic
from shuffled_sgd.paper.report.markup import as_latex, as_markdown, with_definitions
from shuffled_sgd.tidy import write_csv

# A frame with one of these columns says so in a note, unless the table shows the column.
_SETTINGS = {"seed": "Seed", "permutations": "Random orders", "runs": "Runs"}
_ROWS_IN_A_PIECE = 25  # LaTeX breaks no page inside a tabular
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
    format: str | Callable[[Any], str] | None = None  # None for text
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


def write_caption(path: str | Path, caption: str, *notes: str) -> None:
    """A figure's caption in Markdown. Snakemake's report reads the same text as reST."""
    paragraphs = [caption.strip(), *(as_markdown(note) for note in notes if note)]
    _write(path, "\n\n".join(paragraphs) + "\n")


def markdown(frame: pd.DataFrame, columns: Sequence[Column], note: str = "") -> str:
    columns, cells, notes = _shown(frame, columns, note, as_markdown)
    titles = [column.title for column in columns]
    sides = ["right" if column.format else "left" for column in columns] if cells else None
    table = tabulate(cells, titles, "pipe", disable_numparse=True, colalign=sides)
    return "\n\n".join([table, *notes]) + "\n"


def latex(frame: pd.DataFrame, columns: Sequence[Column], note: str = "") -> str:
    """Tabulars for the booktabs package, which fit a line of 5.5 inches."""

    def broken(text: str, column: Column) -> str:
        if column.share is None:
            return text
        text = re.sub(r"[0-9a-f]{8}(?=[0-9a-f]{8})", r"\g<0>\\allowbreak{}", text)  # checksums
        return rf"\parbox[t]{{{column.share}\linewidth}}{{\raggedright {text}\strut}}"

    columns, cells, notes = _shown(frame, columns, note, as_latex)
    sides = "".join("r" if column.format else "l" for column in columns)
    titles = [column.latex or as_latex(column.title) for column in columns]
    head = " & ".join(
        rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{title}\end{{tabular}}"
        if r"\\" in title
        else title
        for title, side in zip(titles, sides, strict=True)
    )
    body = [" & ".join(map(broken, row, columns)) + r" \\" for row in cells]
    lines = [r"{\footnotesize\setlength{\tabcolsep}{4pt}%"]
    for first in range(0, max(len(body), 1), _ROWS_IN_A_PIECE):
        lines += [r"\par\medskip\noindent"] if first else [r"\noindent"]
        lines += [rf"\begin{{tabular}}{{{sides}}}", r"\toprule", head + r" \\", r"\midrule"]
        lines += [*body[first : first + _ROWS_IN_A_PIECE], r"\bottomrule", r"\end{tabular}%"]
    lines += [rf"\par\smallskip\noindent {' '.join(notes)}\par"] if notes else []
    return with_definitions("\n".join([*lines, "}", ""]))


def html(frame: pd.DataFrame, columns: Sequence[Column], note: str = "") -> str:
    """A page for Snakemake's report."""
    columns, cells, notes = _shown(frame, columns, note, escape_html)
    titles = [escape_html(column.title) for column in columns]
    sides = ["right" if column.format else "left" for column in columns] if cells else None
    table = tabulate(cells, titles, "unsafehtml", disable_numparse=True, colalign=sides)
    return _PAGE + table + "".join(f"\n<p>{note}</p>" for note in notes)


def _write(path: str | Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")


def _shown(
    frame: pd.DataFrame, columns: Sequence[Column], note: str, escape: Callable[[str], str]
) -> tuple[list[Column], list[list[str]], list[str]]:
    """The columns that appear, their cells, and the notes."""
    kept = [c for c in columns if not (c.optional and frame[c.key].isna().all())]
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

    def safe(text: str) -> str:
        return escape(" ".join(text.split()))

    cells = [[safe(cell(row, column)) for column in kept] for row in frame.to_dict("records")]
    settings = [
        f"{words}: {', '.join(map(str, sorted(frame[key].unique())))}."
        for key, words in _SETTINGS.items()
        if key in frame and len(frame) and key not in [column.key for column in kept]
    ]
    every = dict.fromkeys([*notes, " ".join(settings), note])
    return kept, cells, [safe(text) for text in every if text]
