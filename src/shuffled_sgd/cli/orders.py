"""shuffled-sgd orders"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shuffled_sgd.cli.options import (
    COUNT,
    naming_in_errors,
    output_options,
    problem_from,
    problem_options,
    what_was_read,
    whole_numbers,
)
from shuffled_sgd.cli.reading import read

if TYPE_CHECKING:
    from shuffled_sgd.analysis.ordering import OrderComparison
    from shuffled_sgd.solver.problem import Problem


@click.command(context_settings={"show_default": True})
@problem_options
@click.option("--epochs", type=COUNT, default=10)
@click.option("--batch-size", type=int, default=1)
@click.option(
    "--buffers",
    metavar="SIZE[,SIZE...]",
    multiple=True,
    callback=whole_numbers,
    help="The shuffle buffers to try, in place of seven shares of the rows.",
)
@output_options
def orders(
    file: Path, buffers: list[int], as_json: bool, plot: Path | None, **options: Any
) -> None:
    """Measure whether the order of FILE's rows hurts, and how much shuffling it needs."""
    from shuffled_sgd.analysis.notes import problem_notes
    from shuffled_sgd.analysis.ordering import compare_orders
    from shuffled_sgd.solver.plan import Plan

    dataset = read(file, options)
    with naming_in_errors(file):
        problem = problem_from(dataset, options)
        plan = Plan.of(problem.n, options["epochs"], "rr", options["batch_size"], options["seed"])
        notes, found = (
            problem_notes(problem, dataset.columns),
            compare_orders(problem, plan, buffers),
        )
    if plot:
        from shuffled_sgd.report import command_figures
        from shuffled_sgd.report.style import save_figure

        save_figure(
            command_figures.orders(
                found.sweeps, found.step, problem.at_zero, plan.epochs, file.name
            ),
            plot,
        )
    if as_json:
        table = found.table.astype(object)
        whole = {
            "file": str(file),
            "notes": [*dataset.notes, *notes],
            **options,
            "f_start": problem.at_zero,
            "runs": found.runs,
            "tolerance": found.tolerance,
            "given_order_hurts": found.given_order_hurts,
            "rr_step": found.step,
            "schemes": table.mask(table.isna() | (table == float("inf")), None).to_dict("records"),
            "smallest_buffer": found.smallest_buffer,
        }
        click.echo(json.dumps(whole, indent=2, allow_nan=False))
    else:
        click.echo(
            "\n".join([what_was_read(file, dataset), *notes, *_lines(found, problem, plan.epochs)])
        )


def _lines(found: "OrderComparison", problem: "Problem", epochs: int) -> Iterator[str]:
    from tabulate import tabulate

    def show(value: float) -> str:
        return {"inf": "diverged", "nan": "-"}.get(text := f"{value:.4g}", text)

    rows = [
        [
            row.scheme,
            *map(show, (row.l_hat, row.drift, row.loss_at_rr_step)),
            show(row.own_step) + "*" * row.own_step_at_edge,
            show(row.loss_at_own_step),
        ]
        for row in found.table.itertuples()
    ]
    yield f"\nThe measured loss after {epochs} epochs. It starts at {problem.at_zero:.4g}."
    yield "ig is the given order, so is one shuffle, and rr (RR) reshuffles in each epoch."
    yield f"Each loss is a mean over {found.runs} seeds, but ig and balanced run once.\n"
    titles = [
        "scheme",
        "L_hat" if problem.loss.smooth else "G_hat",
        "drift",
        f"loss at RR's step, {found.step:.3g}",
        "own step",
        "loss at own step",
    ]
    yield tabulate(rows, titles, disable_numparse=True)
    if found.table.own_step_at_edge.any():
        yield "* At an end of the sweep, so a step beyond it may do better."
    verdict = "hurts: it ends higher" if found.given_order_hurts else "ends no higher"
    yield f"\nAt RR's step, the given order {verdict} than a random order would."
    if found.table.set_index("scheme").as_good_as_rr["ig"] and not found.given_order_hurts:
        yield "It does as well as RR, so it needs no buffer."
    elif found.smallest_buffer:
        size = found.smallest_buffer
        yield f"The smallest buffer tried that does as well as RR holds {size:,} rows."
    else:
        yield "No buffer tried does as well as RR, which shuffles all rows in each epoch."
    margin = f"{found.tolerance:.2g}"
    yield f"A scheme does as well as RR if, at RR's step, its loss is at most {margin} higher."
