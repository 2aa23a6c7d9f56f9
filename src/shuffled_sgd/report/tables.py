"""Tables as CSV, Markdown and LaTeX. Text stays text in all three."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from tabulate import tabulate

from shuffled_sgd.atomic import atomic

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
}
# A spreadsheet runs a cell that starts so. An apostrophe in front makes it text.
_FORMULA = r"'*[=+\-@\t\r]"


@dataclass(frozen=True)
class Column:
    """A column of the frame as a reader sees it."""

    key: str
    title: str
    latex: str | None = None  # the title in LaTeX, where it has symbols
    format: str | Callable[[Any], str] | None = None  # None for text


def write_table(frame: pd.DataFrame, columns: Sequence[Column], *paths: str | Path) -> None:
    """Write each path by its ending: the whole frame as .csv, `columns` as .md or .tex."""
    for path in map(Path, paths):
        if path.suffix == ".csv":
            write_csv(frame, path)
        else:
            text = {".md": markdown, ".tex": latex}[path.suffix](frame, columns)
            with atomic(path) as partial:
                partial.write_text(text, encoding="utf-8")


def write_csv(frame: pd.DataFrame, path: str | Path) -> None:
    text = frame.select_dtypes(exclude=["number", "bool"]).columns
    guarded = frame.assign(**{name: frame[name].map(_guard) for name in text})
    with atomic(path) as partial:
        guarded.to_csv(partial, index=False, lineterminator="\n")


def read_csv(*paths: str | Path) -> pd.DataFrame:
    """What `write_csv` wrote, to the last digit. A dataset may be called 007 or NA."""
    options = {"keep_default_na": False, "na_values": [""], "float_precision": "round_trip"}
    parts = [pd.read_csv(path, dtype={"dataset": str}, **options) for path in paths]
    frame = pd.concat(parts, ignore_index=True)
    text = frame.select_dtypes(exclude=["number", "bool"]).columns
    return frame.assign(**{name: frame[name].map(_unguard) for name in text})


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


def _guard(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and re.match(_FORMULA, value) else value


def _unguard(value: Any) -> Any:
    return value[1:] if isinstance(value, str) and re.match(f"'{_FORMULA}", value) else value
