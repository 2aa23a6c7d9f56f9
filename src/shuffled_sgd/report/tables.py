"""Tables as CSV, Markdown, LaTeX and HTML. Text stays text in all four."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape as escape_html
from pathlib import Path
from typing import Any

import pandas as pd
from tabulate import tabulate

from shuffled_sgd.atomic import atomic
from shuffled_sgd.tidy import write_csv

_LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after \\, LaTeX takes these two for its arguments
    "*": "{*}",
    "±": r"$\pm$",
    "–": "--",
    "α": r"$\alpha$",
    "√": r"$\surd$",
}
_PAGE = """<!doctype html><meta charset="utf-8"><title>Table</title><style>
table {border-collapse: collapse; font: 15px sans-serif; margin: 1em}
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


def write_table(frame: pd.DataFrame, columns: Sequence[Column], *paths: str | Path) -> None:
    """Write each path by its ending: the whole frame as .csv, `columns` as the others."""
    for path in map(Path, paths):
        if path.suffix == ".csv":
            write_csv(frame, path)
        else:
            text = {".md": markdown, ".tex": latex, ".html": html}[path.suffix](frame, columns)
            with atomic(path) as partial:
                partial.write_text(text, encoding="utf-8")


def markdown(frame: pd.DataFrame, columns: Sequence[Column]) -> str:
    cells = _cells(frame, columns, lambda text: re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", text))
    titles = [column.title for column in columns]
    sides = ["right" if column.format else "left" for column in columns] if cells else None
    return tabulate(cells, titles, "pipe", disable_numparse=True, colalign=sides) + "\n"


def latex(frame: pd.DataFrame, columns: Sequence[Column]) -> str:
    """A tabular for the booktabs package."""

    def escape(text: str) -> str:
        return "".join(_LATEX.get(character, character) for character in text)

    titles = [column.latex or escape(column.title) for column in columns]
    head, *body = (" & ".join(row) + r" \\" for row in [titles, *_cells(frame, columns, escape)])
    sides = "".join("r" if column.format else "l" for column in columns)
    lines = [rf"\begin{{tabular}}{{{sides}}}", r"\toprule", head, r"\midrule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def html(frame: pd.DataFrame, columns: Sequence[Column]) -> str:
    """A page for Snakemake's report."""
    titles = [escape_html(column.title) for column in columns]
    cells = _cells(frame, columns, escape_html)
    sides = ["right" if column.format else "left" for column in columns] if cells else None
    return _PAGE + tabulate(cells, titles, "unsafehtml", disable_numparse=True, colalign=sides)


def _cells(
    frame: pd.DataFrame, columns: Sequence[Column], escape: Callable[[str], str]
) -> list[list[str]]:
    def show(value: Any, how: str | Callable[[Any], str] | None) -> str:
        if pd.isna(value):
            return "–"
        return how(value) if callable(how) else format(value, how or "")

    return [
        [escape(" ".join(show(row[column.key], column.format).split())) for column in columns]
        for row in frame.to_dict("records")
    ]
