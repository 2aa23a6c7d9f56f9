"""shuffled-sgd train"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shuffled_sgd.atomic import atomic, atomic_files
from shuffled_sgd.definitions.choices import AVERAGES
from shuffled_sgd.definitions.losses import LOSSES
from shuffled_sgd.definitions.step_rules import STEP_RULES
from shuffled_sgd.errors import InputError
from shuffled_sgd.tools.cli.options import (
    choice,
    naming_in_errors,
    problem_from,
    problem_options,
    step_options,
    what_was_read,
)
from shuffled_sgd.tools.cli.reading import read

if TYPE_CHECKING:
    from shuffled_sgd.datasets.dataset import Dataset
    from shuffled_sgd.tools.analysis.training import Trained

TRAINED_FILES = ("weights.csv", "curve.csv", "curve.png", "run.json")
_DEFAULT_STEP = "guaranteed"


def _step_help() -> str:
    advised = [f"{name!r} {rule.advice}." for name, rule in STEP_RULES.items() if rule.advice]
    others = ", ".join(name for name, rule in STEP_RULES.items() if not rule.advice)
    opening = "The step size: a number, or a rule that chooses it."
    return f"{opening} {' '.join(advised)} The other rules are for comparison: {others}."


def _step(_context: object, _option: object, text: str) -> str | float:
    try:
        return text.lower() if text.lower() in STEP_RULES else float(text)
    except ValueError:
        raise click.BadParameter(f"give a number, or one of {', '.join(STEP_RULES)}") from None


@click.command(
    short_help="Train a linear model on a data file.", context_settings={"show_default": True}
)
@problem_options
@click.option(
    "--step", metavar="SIZE|RULE", default=_DEFAULT_STEP, callback=_step, help=_step_help()
)
@click.option(
    "--tol",
    type=float,
    metavar="SHARE",
    help="Stop once the loss is proved to be within this share of the lowest possible, such as"
    " 0.01. It needs --ridge.",
)
@click.option("--batch-size", type=int, default=1, help="The number of rows in one step.")
@step_options
@click.option(
    "--class-weight",
    type=choice("balanced"),
    help="Weight the rows so that every class counts the same in the loss.",
)
@click.option(
    "--test",
    type=click.Path(exists=True, path_type=Path),
    help="Score the model on this file, which is read as FILE was.",
)
@click.option(
    "--test-target",
    metavar="FILE",
    help="The labels of --test, if they are in a file of their own, such as y_test.npy.",
)
@click.option(
    "--holdout",
    type=float,
    metavar="SHARE",
    help="Set a random share of the rows aside, such as 0.2, and score the model on them.",
)
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="trained",
    help="The folder for the model and its learning curve.",
)
@click.option("--force", is_flag=True, help="Overwrite an earlier run's files.")
def train(
    file: Path,
    step: str | float,
    test: Path | None,
    test_target: str | None,
    output: Path,
    force: bool,
    **options: Any,
) -> None:
    """Train a linear model on FILE by shuffled SGD, and save it for predict."""
    from shuffled_sgd.solver.plan import Plan
    from shuffled_sgd.tools.analysis import training
    from shuffled_sgd.tools.analysis.notes import problem_notes
    from shuffled_sgd.tools.models.scores import HeldOut

    if not force and (taken := [output / f for f in TRAINED_FILES if (output / f).exists()]):
        raise InputError(f"{taken[0]} exists: choose another --output, or pass --force")
    dataset, test_rows = _training_and_test_rows(file, test, test_target, options)
    with naming_in_errors(file):
        problem = problem_from(dataset, options)
        if options["class_weight"]:
            problem = training.with_balanced_classes(problem)
        keys = ("epochs", "scheme", "batch_size", "seed", "average", "tol")
        plan = Plan.of(problem.n, **{key: options[key] for key in keys})
        notes = problem_notes(problem, dataset.columns)
    with naming_in_errors(test or file):
        held_out = test_rows and HeldOut(problem, test_rows)
    for note in (*notes, *(held_out.notes if held_out else ())):
        click.echo(note)
    with naming_in_errors(file):
        trained = training.train(problem, plan, step, options["permutations"], options["threads"])

    record = {
        "file": str(file),
        **options,
        "step_rule": step if isinstance(step, str) else "given",
        **trained.record(),
        "columns": dataset.columns,
        "encoding": dataset.encoding,
        "test": test and str(test),
        "held_out": held_out and held_out.scores(trained.model(dataset)),
    }
    _save(trained, dataset, record, file, output)
    if trained.run.status == "diverged":
        advice = f"{trained.run.warning()} than {trained.chosen.step:.4g}"
        raise InputError(f"{advice}. {output} has the earlier epochs")
    click.echo(
        "\n".join([*_summary(trained, record), f"Saved {', '.join(TRAINED_FILES)} in {output}."])
    )
    if warning := trained.run.warning(averaged=bool(trained.average)):
        click.echo(f"Warning: {warning}.", err=True)


def _training_and_test_rows(
    file: Path, test: Path | None, test_target: str | None, options: dict[str, Any]
) -> tuple["Dataset", "Dataset | None"]:
    from shuffled_sgd.readers.read import read_file
    from shuffled_sgd.tools.analysis.training import hold_out

    if test and options["holdout"] is not None:
        raise InputError("give --test or --holdout, not both")
    if test_target and not test:
        raise InputError("--test-target names the labels of --test, so give that too")
    dataset = read(file, options)
    click.echo(what_was_read(file, dataset))
    if test:
        test_rows = read_file(test, like=dataset, target=test_target)
        click.echo(what_was_read(test, test_rows))
        return dataset, test_rows
    if options["holdout"] is None:
        return dataset, None
    with naming_in_errors(file):
        classes = LOSSES[options["loss"]].classification
        return hold_out(dataset, options["holdout"], options["seed"], classes)


def _save(
    trained: "Trained", dataset: "Dataset", record: dict[str, Any], file: Path, output: Path
) -> None:
    from shuffled_sgd.paper.report.style import save_figure
    from shuffled_sgd.tidy import write_csv
    from shuffled_sgd.tools.figures import training_curve

    with atomic_files(output, last="run.json") as folder:
        save_figure(training_curve(trained.curve(), file.name), folder / "curve.png")
        write_csv(trained.weights(dataset.columns), folder / "weights.csv")
        write_csv(trained.curve(), folder / "curve.csv")
        with atomic(folder / "run.json") as partial:
            partial.write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")


def _summary(trained: "Trained", record: dict[str, Any]) -> Iterator[str]:
    from shuffled_sgd.theory.loss_bound import why_no_theorem
    from shuffled_sgd.tools.analysis.notes import gap_notes
    from shuffled_sgd.tools.models.scores import describe_scores
    from shuffled_sgd.words import bound_at_printed_step, down

    run, chosen, rule = trained.run, trained.chosen, record["step_rule"]
    first, last = run.objective[[0, -1]]
    if chosen.plan.steered:
        yield (
            f"The run chose its own steps: {run.steps[0]:.4g} in the first epoch, and"
            f" {run.steps[-1]:.4g} in the last."
        )
    else:
        if reason := why_no_theorem(trained.problem, chosen.plan):
            yield reason
        yield f"Step {down(chosen.step)} ({rule}): the loss went from {first:.6g} to {last:.6g}."
    if rule == _DEFAULT_STEP:
        yield "That is the paper's step, which is small. --step auto usually trains far better."
    if chosen.sweep and chosen.sweep.at_edge:
        yield "That is the largest or smallest step tried, so one beyond it may do better."
    if len(run.steps) < chosen.plan.epochs:
        yield f"The run reached --tol after {len(run.steps):,} of {chosen.plan.epochs:,} epochs."
    if trained.average:
        reached = trained.curve().objective_average.iloc[-1]
        model = f"{AVERAGES[trained.average]} (weight_average in weights.csv)"
        yield f"The model is {model}, with a loss of {reached:.6g}."
    if chosen.bound and chosen.bound.bound is not None:
        bound = bound_at_printed_step(chosen.bound.bound, chosen.step)
        yield f"The proved bound on that loss is {bound}. {chosen.bound.statement}"
        if chosen.bound.bound >= first:
            yield "That is no better than the start: try --step auto, or more --epochs."
    yield from gap_notes(trained.problem, run)
    if run.lower_bound is not None and trained.problem.ridge:
        yield f"No weights have a training loss below {down(run.lower_bound)}."
    if scores := record["held_out"]:
        yield from describe_scores(scores)
