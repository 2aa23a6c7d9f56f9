"""A run's README.md: a short report whose numbers all come from that run's tables."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

import pandas as pd

from shuffled_sgd.paper.report.columns import CLAIMS, TABLE2
from shuffled_sgd.paper.report.markup import as_markdown
from shuffled_sgd.paper.report.tables import markdown

_VERDICTS = {"agrees": "agreeing", "close": "close", "differs": "differing"}


@dataclass(frozen=True)
class RunTables:
    """The CSV files of one run. A figure that was skipped for lack of datasets has None."""

    table2: pd.DataFrame
    claims: pd.DataFrame
    triangle: pd.DataFrame
    figure1: pd.DataFrame | None
    stability: pd.DataFrame | None


def findings(tables: RunTables, papers_datasets: Collection[str]) -> str:
    """The report in Markdown. Its links are relative to the run's folder."""
    paragraphs = [
        "# What this run found",
        *_data(tables.table2, papers_datasets),
        "## Which of the paper's claims hold",
        *_claims(tables.claims),
        "## The paper's table and figures",
        *_table2(tables.table2),
        *_figures(tables.figure1),
        "## How far the paper's step is from practice",
        *_practice(tables.stability),
        "## What the triangle constant adds",
        *_triangle(tables.triangle, has_runs=tables.figure1 is not None),
        "## What was not run",
        *_not_run(tables, papers_datasets),
    ]
    return "\n\n".join(paragraph.strip() for paragraph in paragraphs) + "\n"


def _data(table2: pd.DataFrame, papers_datasets: Collection[str]) -> Iterator[str]:
    yield (
        'This run recomputes the experiments of "Tighter Convergence Bounds for Shuffled SGD via'
        ' Primal-Dual Perspective" (Cai, Lin and Diakonikolas, NeurIPS 2024). Earlier theory limits'
        " the step of shuffled SGD by L_max, the smoothness of the worst row. The paper replaces it"
        " by L̂ and L̃, which depend on the data and its order. A *cap* is the largest step that a"
        " theorem allows, and b is the batch size."
    )
    is_papers = table2.dataset.isin(list(papers_datasets))
    papers, others = table2.dataset[is_papers], table2.dataset[~is_papers]
    if papers.empty:
        yield (
            f"**This run's data is not the paper's.** It uses {_listed(others)}. Only the Gaussian"
            " matrices are made as in the paper."
        )
    else:
        also = f" It also uses {_listed(others)}, which the paper does not." if len(others) else ""
        share = f"{len(papers)} of the paper's {len(papers_datasets)} datasets"
        yield f"It uses {share}: {_listed(papers)}.{also}"
    yield (
        "[config.yaml](config.yaml) has the settings, and [provenance.md](provenance.md) the"
        " versions and checksums."
    )


def _claims(claims: pd.DataFrame) -> Iterator[str]:
    checked = claims[claims.verdict != "not run"]
    if checked.empty:
        yield "This run could check none of the paper's numerical claims."
        return
    counts = _listed(f"{(checked.verdict == key).sum()} {word}" for key, word in _VERDICTS.items())
    share = f"{len(checked)} of the {len(claims)} claims that we list"
    yield f"This run checks {share}, and finds {counts}."
    yield markdown(checked, CLAIMS)


def _table2(table2: pd.DataFrame) -> Iterator[str]:
    yield (
        f"**Table 2.** L_max is {_range(table2.ratio)} times the mean of L̂ over random orders. With"
        f" b = 1, the paper's cap is therefore {_range(table2.ratio**0.5)} times the earlier one."
    )
    yield markdown(table2, TABLE2)


def _figures(figure1: pd.DataFrame | None) -> Iterator[str]:
    if figure1 is not None:
        yield _figure("Figure 1", "figure1", "The loss above its lowest value, by epoch.")
    yield _figure("Figure 2", "figure2", "L_max / L̃ against the batch size, on Gaussian data.")
    yield _figure("Figure 3", "figure3", "How L_max / L̂ spreads over random orders.")


def _practice(stability: pd.DataFrame | None) -> Iterator[str]:
    if stability is None:
        yield "This run did not measure it."
        return
    rows = stability[stability.scheme == "rr"]
    single = rows[rows.batch_size == 1]
    names = [
        f"{row.n:,} random rows of {row.dataset}" if row.n < row.n_dataset else row.dataset
        for row in single.itertuples()
    ]
    yield (
        "Past the *divergence step*, two runs with the same orders drift apart exponentially. It"
        f" was measured for squared loss and random reshuffling, on {_listed(names)}."
    )
    over_cap = single.divergence_step / single.cap_paper
    points = [f"With b = 1, the divergence step is {_range(over_cap)} times the paper's cap."]
    if len(best := (single.step_best / single.cap_paper).dropna()):
        points.append(f"With b = 1, the best step of a sweep is {_range(best)} times that cap.")
    over_limit = rows.divergence_step * rows.l_tilde / 2
    points.append(f"Over all batch sizes, the divergence step is {_range(over_limit)} times 2/L̃.")
    yield "\n".join(f"- {point}" for point in points)
    yield "The cap and L̃ are sampled. [The table](beyond/stability.md) has each ratio."
    description = "The divergence step and the caps, against the batch size."
    yield _figure("Stability", "beyond/stability", description, "beyond/stability_figure.md")


def _triangle(triangle: pd.DataFrame, has_runs: bool) -> Iterator[str]:
    yield (
        "The paper's proof also works with a smaller constant of ours, L△, in place of √(L̂L̃)."
        " With b = 1, its cap is:"
    )
    proved, sampled = _range(triangle.step_ratio_proved), _range(triangle.step_ratio)
    yield (
        f"- {proved} times the paper's, when both are *proved* for every order."
        f" That is {_range(triangle.gain_triangle_proved)} times the earlier theory's.\n"
        f"- {sampled} times the paper's, when both are *sampled* over random orders."
    )
    yield "[The table](beyond/triangle.md) has each dataset."
    if has_runs:
        description = "Figure 1, with runs at the triangle caps added."
        caption = "beyond/triangle_runs.md"
        yield _figure("The triangle cap", "beyond/triangle", description, caption)


def _not_run(tables: RunTables, papers_datasets: Collection[str]) -> Iterator[str]:
    points = []
    if absent := [name for name in papers_datasets if name not in set(tables.table2.dataset)]:
        points.append(f"These datasets of the paper: {_listed(absent)}.")
    if len(copies := tables.table2.dropna(subset="copy").dataset):
        points.append(f"The original files of {_listed(copies)}. Table 2 describes the copies.")
    if len(unchecked := tables.claims.claim[tables.claims.verdict == "not run"]):
        points.append(f"The checks of these claims: {'; '.join(map(as_markdown, unchecked))}.")
    for title, table in (("Figure 1", tables.figure1), ("The divergence step", tables.stability)):
        if table is None:
            points.append(f"{title}, for which the run has no suitable dataset.")
    yield "\n".join(f"- {point}" for point in points) or "Every dataset of the paper was run."


def _figure(title: str, stem: str, description: str, caption: str | None = None) -> str:
    link = f"[Full caption]({caption or f'{stem}.md'})."
    return f"![{title}]({stem}.png)\n\n**{title}.** {description} {link}"


def _listed(texts: Iterable[str]) -> str:
    *others, last = map(as_markdown, texts)
    return f"{', '.join(others)} and {last}" if others else last


def _range(values: pd.Series) -> str:
    """The lowest and the highest value to two significant digits, or one if they look alike."""
    ends = [float(f"{value:.2g}") for value in (values.min(), values.max())]
    return " to ".join(dict.fromkeys(f"{end:,.0f}" if end >= 10 else f"{end:#.2g}" for end in ends))
