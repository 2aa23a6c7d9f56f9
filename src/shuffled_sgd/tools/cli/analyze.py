"""shuffled-sgd analyze"""

import json
import shlex
from pathlib import Path
from typing import Any

import click

from shuffled_sgd.errors import InputError
from shuffled_sgd.messages import Option
from shuffled_sgd.readers.formats import OPTIONS
from shuffled_sgd.tools.cli.flags import as_flag, note_lines
from shuffled_sgd.tools.cli.options import (
    COUNT,
    check_outputs,
    naming_in_errors,
    output_options,
    problem_options,
    read,
    step_options,
    what_was_read,
    whole_numbers,
)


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
@click.option("--epochs", type=COUNT, default=30, help="Passes over the rows.")
@step_options
@output_options
def analyze(file: Path, as_json: bool, plot: Path | None, force: bool, **options: Any) -> None:
    """Advise a step size for FILE, with what it rests on and the constants of the data."""
    from shuffled_sgd.tools.analysis import result, summary

    check_outputs([plot], [file, options["target"]], force)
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
        notes = note_lines([*dataset.notes, *found.remarks])
        whole = {"file": str(file), **found.to_dict(), "notes": notes}
        click.echo(json.dumps(whole, indent=2, allow_nan=False))
    else:
        click.echo(what_was_read(file, dataset))
        training = _training(file, dataset.labels, suit_the_loss=found.f_start is not None)
        click.echo(result.describe(found, training, as_flag))


def _training(file: Path, labels: Any, suit_the_loss: bool) -> str | None:
    """The `train` command to advise, with the user's options for the data and the loss."""
    from shuffled_sgd.inputs.label_coding import loss_for

    context = click.get_current_context()
    given = {
        name: context.params[name]
        for name in (*OPTIONS, "positive", "loss", "ridge", "scale")
        if context.get_parameter_source(name) is not click.core.ParameterSource.DEFAULT
    }
    if labels is None or ("loss" in given and not suit_the_loss):
        return None
    try:
        loss_for(labels, context.params["positive"])
    except InputError:  # `train` could not choose a loss for these labels
        given["loss"] = context.params["loss"]
    flags = [
        as_flag(Option(name, each))
        for name, value in given.items()
        for each in (value if isinstance(value, tuple) else [value])
    ]
    return f"run `shuffled-sgd train {' '.join([shlex.quote(str(file)), *flags])}`"
