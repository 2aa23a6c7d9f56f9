"""shuffled-sgd orders"""

import json
import os
from collections.abc import Iterator
from dataclasses import asdict, replace
from math import ceil, isfinite, isnan
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from shuffled_sgd.definitions.choices import SCALES
from shuffled_sgd.definitions.losses import LOSSES
from shuffled_sgd.errors import InputError
from shuffled_sgd.tools.cli.flags import note_lines
from shuffled_sgd.tools.cli.options import (
    COUNT,
    RIDGE_HELP,
    check_outputs,
    choice,
    data_options,
    default_loss,
    naming_in_errors,
    output_options,
    read,
    what_was_read,
    whole_numbers,
)
from shuffled_sgd.words import counted

if TYPE_CHECKING:
    from shuffled_sgd.readers.features import Encoded
    from shuffled_sgd.solver.problem import Problem
    from shuffled_sgd.tools.analysis.ordering import Loader, OrderComparison


@click.command(
    short_help="Measure how much shuffling a data file needs.",
    context_settings={"show_default": True},
)
@data_options
@click.option("--loss", type=choice(*LOSSES), help="The loss. By default the labels decide.")
@click.option("--ridge", type=float, default=0.0, help=RIDGE_HELP)
@click.option("--intercept/--no-intercept", default=True, help="Fit a constant term.")
@click.option("--scale", type=choice(*SCALES), default="median", help="Rescale the features.")
@click.option(
    "--epochs",
    type=COUNT,
    default=10,
    help="Passes over the rows in each run. With --recorded, the default is all recorded epochs.",
)
@click.option("--batch-size", type=int, default=1, help="The number of rows in one step.")
@click.option(
    "--buffers",
    metavar="SIZE[,SIZE...]",
    multiple=True,
    callback=whole_numbers,
    help="The sizes of shuffle buffer to try, in rows. By default, from 0.1% to 80% of the rows.",
)
@click.option(
    "--blocks",
    metavar="ROWS",
    type=click.IntRange(1),
    help="Your loader reads shuffled shards of this many rows. Find the buffer that it needs.",
)
@click.option(
    "--workers",
    metavar="COUNT",
    type=click.IntRange(1),
    default=1,
    help="With --blocks: the workers that share the shards, each with a buffer of its own.",
)
@click.option(
    "--recorded",
    metavar="FILE.npy",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Judge the orders that your loader produced: the row numbers, from 0, of each epoch.",
)
@click.option(
    "--threads",
    type=click.IntRange(1, 1024),
    default=min(os.cpu_count() or 1, 4),
    help="The schemes that run at the same time. It changes no result.",
)
@output_options
def orders(
    file: Path,
    buffers: list[int],
    recorded: Path | None,
    threads: int,
    as_json: bool,
    plot: Path | None,
    force: bool,
    **options: Any,
) -> None:
    """Measure whether the order of FILE's rows hurts, and how much shuffling it needs."""
    from shuffled_sgd.solver.plan import Plan
    from shuffled_sgd.tools.analysis.ordering import Loader, compare_orders
    from shuffled_sgd.tools.analysis.recorded import read_orders

    loader = Loader(options["blocks"], options["workers"])
    if loader.workers > 1 and not loader.blocks:
        raise click.UsageError("--workers needs --blocks, since workers share the data by shards")
    check_outputs([plot], [file, recorded, options["target"]], force)
    dataset = read(file, options)
    n = dataset.shape[0]
    replayed = None
    if recorded:
        replayed, recorded_epochs = read_orders(recorded, n)
        options["epochs"] = _epochs_to_replay(recorded, recorded_epochs, options["epochs"])
    if not buffers and (loader.blocks or not recorded):
        buffers = loader.buffers_to_try(n)
    with naming_in_errors(file):
        problem, notes = _problem_and_notes(dataset, options)
        plan = Plan.of(n, options["epochs"], batch_size=options["batch_size"], seed=options["seed"])
        if loader.blocks and (shards := ceil(n / loader.blocks)) < loader.workers:
            notes.append(f"Only {shards} of the {loader.workers} workers get a shard.")
        buffered = [loader.with_buffer(size) for size in sorted(buffers)]
        found = compare_orders(problem, plan, buffered, replayed, threads)
    if plot:
        from shuffled_sgd.paper.report.style import save_figure
        from shuffled_sgd.tools import figures

        figure = figures.orders(found.sweeps, found.step, problem.at_zero, plan.epochs, file.name)
        save_figure(figure, plot)
    if as_json:
        whole = {
            "file": str(file),
            "notes": [*note_lines(dataset.notes), *notes],
            **options,
            "loss": problem.loss.name,
            "f_start": problem.at_zero,
            **_json_fields(found, recorded),
        }
        click.echo(json.dumps(whole, indent=2, allow_nan=False))
    else:
        lines = [what_was_read(file, dataset), *notes]
        lines += _table(found, problem.loss.smooth, problem.at_zero, plan.epochs)
        lines += _buffer_advice(found, loader) if buffered or not recorded else []
        click.echo("\n".join([*lines, *_recorded_verdict(found)]))


def _epochs_to_replay(recorded: Path, recorded_epochs: int, epochs: int) -> int:
    if click.get_current_context().get_parameter_source("epochs") == ParameterSource.DEFAULT:
        return recorded_epochs
    if epochs > recorded_epochs:
        raise InputError(
            f"--epochs is {epochs}, but {recorded} has orders for only {recorded_epochs}"
        )
    return epochs


def _problem_and_notes(dataset: "Encoded", options: dict[str, Any]) -> tuple["Problem", list[str]]:
    """The model that `train` fits, from the same start, and what the user should know of it."""
    from shuffled_sgd.inputs.label_coding import as_labels
    from shuffled_sgd.inputs.matrix import as_matrix
    from shuffled_sgd.tools.analysis.summary import problem_notes
    from shuffled_sgd.tools.fit import FitOptions, prepare

    if dataset.labels is None:
        raise InputError("the data has no labels: name them with --target")
    loss, notes = options["loss"], []
    if loss is None:
        loss = default_loss(dataset, options["positive"])
        notes.append(f"These labels get {loss} loss; --loss chooses another.")
    model = FitOptions(
        scale=options["scale"],
        ridge=options["ridge"],
        intercept=options["intercept"],
        positive=options["positive"],
    )
    problem = prepare(as_matrix(dataset.matrix), dataset.labels, loss, model).problem
    # The notes are about the labels as they were given, before their mean was subtracted.
    given_labels = problem.coding.encode(as_labels(dataset.labels, problem.n))
    notes += note_lines(problem_notes(replace(problem, labels=given_labels), dataset.columns))
    return problem, notes


def _json_fields(found: "OrderComparison", recorded: Path | None) -> dict[str, Any]:
    """The results, with None in place of NaN and infinity, which JSON lacks."""

    def finite(record: dict[Any, Any]) -> dict[str, Any]:
        return {
            key: None if isinstance(value, float) and not isfinite(value) else value
            for key, value in record.items()
        }

    verdict = found.recorded and {"file": str(recorded), **finite(asdict(found.recorded))}
    return {
        "runs": found.runs,
        "tolerance": found.tolerance,
        "given_order_hurts": found.given_order_hurts,
        "rr_step": found.step,
        "schemes": [finite(row) for row in found.table.to_dict("records")],
        "smallest_buffer": found.smallest_buffer,
        "recorded": verdict,
    }


def _table(found: "OrderComparison", smooth: bool, start: float, epochs: int) -> Iterator[str]:
    from tabulate import tabulate

    def show(value: float) -> str:
        if isnan(value):
            return "-"
        return f"{value:.4g}" if isfinite(value) else "diverged"

    rows = [
        [
            row.scheme,
            show(row.l_hat),
            show(row.drift),
            show(row.loss_at_rr_step),
            show(row.own_step) + ("*" if row.own_step_at_edge else ""),
            show(row.loss_at_own_step),
        ]
        for row in found.table.itertuples()
    ]
    yield f"\nThe measured loss after {counted(epochs, 'epoch')}. It starts at {start:.4g}."
    yield "The scheme 'ig' keeps the given order, 'so' shuffles once, and 'rr' (RR) in each epoch."
    once = "ig, recorded" if found.recorded else "ig"
    yield f"Each loss is a mean over {found.runs} seeds, but {once} and balanced run once.\n"
    titles = [
        "scheme",
        "L_hat" if smooth else "G_hat",
        "drift",
        f"loss at RR's step, {found.step:.3g}",
        "own step",
        "loss at own step",
    ]
    yield tabulate(rows, titles, disable_numparse=True)
    if found.table.own_step_at_edge.any():
        yield "* This is the largest or smallest step tried, so one beyond it may do better."
    yield "RR's step is the step size that does best for RR, and own step the best for each scheme."
    kind = "smoothness" if smooth else "Lipschitz"
    yield f"{titles[1]} is the paper's {kind} constant for one order of the scheme."
    yield "The drift is how far that order lets the summed gradients wander; random ones average 1."
    verdict = "hurts: it ends higher" if found.given_order_hurts else "ends no higher"
    yield f"\nAt RR's step, the given order {verdict} than a random order would."


def _buffer_advice(found: "OrderComparison", loader: "Loader") -> Iterator[str]:
    size = found.smallest_buffer
    given_is_as_good = found.table.set_index("scheme").as_good_as_rr["ig"]
    if not loader.blocks and given_is_as_good and not found.given_order_hurts:
        yield "It does as well as RR, so it needs no buffer."
    elif loader.blocks and size == 1:
        yield "These shards do as well as RR without a buffer."
    elif size:
        each = " in each worker" if loader.workers > 1 else ""
        yield f"The smallest buffer tried that does as well as RR holds {size:,} rows{each}."
    elif loader.blocks:
        yield "With these shards, no buffer tried does as well as RR. Try smaller shards."
    else:
        yield "No buffer tried does as well as RR, which shuffles all rows in each epoch."
    margin = f"{found.tolerance:.3g}"
    yield f"A scheme does as well as RR if, at RR's step, its loss is at most {margin} higher."


def _recorded_verdict(found: "OrderComparison") -> Iterator[str]:
    if (verdict := found.recorded) is None:
        return
    yield f"The recorded orders do {'as well as' if verdict.as_good_as_rr else 'worse than'} RR."
    if not isfinite(verdict.excess):
        yield "Their run diverges at RR's step."
        return
    when = f"Over the last {verdict.epochs} epochs" if verdict.epochs > 1 else "At the end"
    side = "above" if verdict.excess > 0 else "below"
    yield (
        f"{when}, at RR's step, their loss is {abs(verdict.excess):.3g} {side} RR's."
        f" Up to {verdict.tolerance:.3g} above counts as equal."
    )
