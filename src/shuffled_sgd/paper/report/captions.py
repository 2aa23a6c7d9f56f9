"""A figure's caption, as Markdown and as a LaTeX figure environment."""

import re
from collections.abc import Iterable, Mapping
from itertools import accumulate
from numbers import Integral, Real
from pathlib import Path
from string import Template

from shuffled_sgd.atomic import atomic
from shuffled_sgd.paper.report.markup import as_latex, as_markdown, with_definitions

BAND = (
    "A band reaches one standard deviation above the mean, and the same factor below it, so that "
    "it is symmetric on the logarithmic axis."
)

# LaTeX first measures a caption as a single line, and fails if that is over 5.7 metres long.
_LONGEST_CAPTION = 2500  # characters

# \includegraphics takes all other characters of a file's name as they are.
_IN_FILE_NAME = str.maketrans(
    {
        "%": r"\csname c_percent_str\endcsname ",
        "#": r"\csname c_hash_str\endcsname ",
        " ": r"\space ",
    }
)

_FIGURE = Template(r"""% Needs \usepackage{graphicx}, and the PDF in the folder of this file.
\begin{figure}[tbp]
\edef\figurefolder{\ifx\CurrentFilePath\empty\else\CurrentFilePath/\fi}%
{\centering
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{% shrunk only if it is too wide
\includegraphics{\figurefolder $pdf}}\par}
\caption{$caption}
\label{fig:$label}
$continuation\end{figure}
""")


def write_caption(
    *paragraphs: str,
    settings: Mapping[str, object],
    pdf: str | Path,
    md: str | Path,
    tex: str | Path,
) -> None:
    """Write the caption of the figure `pdf` to `md` and `tex`, which lie in the same folder.

    The paragraphs are plain text, and empty ones are skipped. `settings` has every setting that
    affects the figure's numbers, and becomes the last paragraph: see `settings_sentence`.
    """
    texts = [text for text in (*paragraphs, settings_sentence(settings)) if text.strip()]
    with atomic(md) as partial:
        partial.write_text("\n\n".join(map(as_markdown, texts)) + "\n", encoding="utf-8")
    with atomic(tex) as partial:
        partial.write_text(_figure_environment(texts, Path(pdf)), encoding="utf-8")


def settings_sentence(settings: Mapping[str, object]) -> str:
    """Such as "Settings: seed 0; ridge 0.01, 0.001; epochs 50 (a9a), 200 (duke)."

    A value is a number, a text, a collection such as a column of a table, or a mapping from names
    to values. Repeats are dropped, and so is a setting that is None or empty.
    """
    stated = [f"{name} {text}" for name, value in settings.items() if (text := _in_words(value))]
    return f"Settings: {'; '.join(stated)}." if stated else ""


def _in_words(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, Mapping):
        return _by_name({name: _in_words(each) for name, each in value.items()})
    if isinstance(value, Iterable) and not isinstance(value, str):
        return ", ".join(dict.fromkeys(filter(None, map(_in_words, value))))
    if isinstance(value, Real) and not isinstance(value, Integral):
        return f"{float(value):.10g}"
    return str(value)


def _by_name(values: Mapping[object, str]) -> str:
    """Each value with the names that have it. A value that all share needs no names."""
    names: dict[str, list[str]] = {}
    for name, value in values.items():
        names.setdefault(value, []).append(str(name))
    if len(names) == 1:
        return next(iter(names))
    return ", ".join(f"{value} ({', '.join(names[value])})" for value in names if value)


def _figure_environment(paragraphs: list[str], pdf: Path) -> str:
    """Paragraphs for which LaTeX's caption has no room follow it as plain text."""
    texts = [as_latex(paragraph) for paragraph in paragraphs]
    fitting = sum(length <= _LONGEST_CAPTION for length in accumulate(map(len, texts)))
    figure = _FIGURE.substitute(
        pdf=pdf.name.translate(_IN_FILE_NAME),
        caption="\n".join(texts[:fitting]),
        label=re.sub(r"[^A-Za-z0-9_.-]", "-", pdf.stem),
        continuation="".join(f"{text}\n" for text in texts[fitting:]),
    )
    return with_definitions(figure)
