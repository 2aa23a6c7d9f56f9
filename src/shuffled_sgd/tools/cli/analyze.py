"""shuffled-sgd analyze"""

import json
from pathlib import Path
from typing import Any

import click

from shuffled_sgd.tools.cli.flags import note_lines
from shuffled_sgd.tools.cli.options import (
    naming_in_errors,
    output_options,
    problem_options,
    step_options,
    what_was_read,
    whole_numbers,
)
from shuffled_sgd.tools.cli.reading import read


@click.command(
    short_help="Advise a step size for a data file.", context_settings={"show_default": True}
)
@problem_options
@click.option(
    "--batch-size",
    metavar="B[,B...]",
    multiple=True,
    default=["1"],
    callback=whole_numbers,
    help="Rows in a batch. With several sizes, the table has a column for each.",
)
@click.option(
    "--tune", is_flag=True, help="Also try many steps, and advise the one that does best."
)
@step_options
@output_options
def analyze(file: Path, as_json: bool, plot: Path | None, **options: Any) -> None:
    """Advise a step size for FILE, with what it rests on and the constants of the data."""
    from shuffled_sgd.tools.analysis import summary

    dataset = read(file, options)
    with naming_in_errors(file):
        found = summary.analyze(
            dataset.matrix, dataset.labels, columns=dataset.columns, progress=True, **options
        )
    if plot:
        from shuffled_sgd.paper.report.style import save_figure
        from shuffled_sgd.tools import figures

        parts = [(each.batches[0], each.samples, each.tuning) for each in (found, *found.others)]
        save_figure(figures.analysis(parts, file.name), plot)
    if as_json:
        notes = [*note_lines(dataset.notes), *found.notes]
        whole = {"file": str(file), **found.to_dict(), "notes": notes}
        click.echo(json.dumps(whole, indent=2, allow_nan=False))
    else:
        click.echo(f"{what_was_read(file, dataset)}\n{found}")
