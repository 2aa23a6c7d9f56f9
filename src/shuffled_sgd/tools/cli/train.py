"""shuffled-sgd train"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shuffled_sgd.definitions.choices import AVERAGES, SCALES
from shuffled_sgd.definitions.losses import LOSSES
from shuffled_sgd.definitions.step_rules import AUTO, STEP_RULES
from shuffled_sgd.errors import InputError
from shuffled_sgd.tools.cli.flags import as_flag
from shuffled_sgd.tools.cli.options import (
    COUNT,
    RIDGE_HELP,
    check_outputs,
    choice,
    data_options,
    label_role,
    naming_in_errors,
    read,
    step_options,
    what_was_read,
)
from shuffled_sgd.words import bound_at_printed_step, counted, down, up

if TYPE_CHECKING:
    from shuffled_sgd.readers.features import Encoded
    from shuffled_sgd.tools.fit import Fit

TRAINED_FILES = ("weights.csv", "curve.csv", "curve.png", "run.json")
# With a constant step, the run is the one that `analyze` finds its steps for.
_WITHOUT_AUTO = {"ridge": 0.0, "epochs": 30}


def _step_help() -> str:
    advised = [f"{name!r} {rule.advice}." for name, rule in STEP_RULES.items() if rule.advice]
    others = ", ".join(name for name, rule in STEP_RULES.items() if not rule.advice)
    return f"A step size, or a rule. {' '.join(advised)} The others are for comparison: {others}."


def _step(_context: object, _option: object, text: str) -> str | float:
    try:
        return text.lower() if text.lower() in STEP_RULES else float(text)
    except ValueError:
        raise click.BadParameter(f"give a number, or one of {', '.join(STEP_RULES)}") from None


@click.command(
    short_help="Train a linear model on a data file.", context_settings={"show_default": True}
)
@data_options
@click.option("--loss", type=choice(*LOSSES), help="The loss. By default the labels decide.")
@click.option("--ridge", type=float, help=f"{RIDGE_HELP} By default 'auto' chooses it.")
@click.option("--intercept/--no-intercept", default=True, help="Fit a constant term.")
@click.option("--scale", type=choice(*SCALES), help="Rescale the features; 'auto' takes median.")
@click.option("--step", metavar="SIZE|RULE", default=AUTO.name, callback=_step, help=_step_help())
@click.option(
    "--tol",
    type=float,
    metavar="SHARE",
    help="Stop once the loss is proved to be within this share of the lowest possible."
    " Without --epochs, 'auto' takes 0.001.",
)
@click.option(
    "--epochs", type=COUNT, help="Passes over the rows; up to 1,000 with 'auto', and otherwise 30."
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
    from shuffled_sgd.inputs.label_coding import Coding, as_labels
    from shuffled_sgd.tools.fit import fit
    from shuffled_sgd.tools.models.model import Model
    from shuffled_sgd.tools.models.saving import record_of, save
    from shuffled_sgd.tools.models.scores import HeldOut

    inputs = file, options["target"], test, test_target
    check_outputs([output / name for name in TRAINED_FILES], inputs, force)
    if step != AUTO.name:
        options |= {key: value for key, value in _WITHOUT_AUTO.items() if options[key] is None}
    dataset, test_rows = _training_and_test_rows(file, test, test_target, options)
    with naming_in_errors(file):
        labels = as_labels(dataset.labels, dataset.shape[0])
        coding = Coding.fit(labels, LOSSES[options["loss"]], options["positive"])
        weights = options["class_weight"] and coding.balanced_weights(labels)
    with naming_in_errors(test or file):
        held_out = test_rows and HeldOut(coding, test_rows)
    if coding.positive is not None:
        click.echo(f"The positive class is {coding.positive!r}.")
    for note in held_out.notes if held_out else ():
        click.echo(note.line(as_flag))
    with naming_in_errors(file):
        given = {key: options[key] for key in options.keys() - {"class_weight", "holdout"}}
        given |= {"sample_weight": weights, "places": dataset.kept.nonzero()[0]}
        fitted = fit(dataset.matrix, labels, step=step, progress=True, **given)

    x = fitted.weights.reshape(len(fitted.weights), -1)
    model = Model(fitted.problem.loss, coding, fitted.preparation, x, dataset.schema)
    record = {
        "file": file.absolute().name,
        **options,
        "step_rule": step if isinstance(step, str) else "given",
        **record_of(fitted),
        "columns": dataset.columns,
        "test": test and test.absolute().name,
        "held_out": held_out and held_out.scores(model, fitted.problem),
    }
    save(fitted, model, record, output)
    click.echo("\n".join(_summary(fitted, record)))
    click.echo(f"Saved {', '.join(TRAINED_FILES)} in {output}.")
    if fitted.warning:
        click.echo(f"{fitted.warning.line(as_flag)}.", err=True)


def _training_and_test_rows(
    file: Path, test: Path | None, test_target: str | None, options: dict[str, Any]
) -> tuple["Encoded", "Encoded | None"]:
    from shuffled_sgd.inputs.label_coding import loss_for
    from shuffled_sgd.readers.read import read_like

    if test and options["holdout"] is not None:
        raise InputError("give --test or --holdout, not both")
    if test_target and not test:
        raise InputError("--test-target names the labels of --test, so give that too")
    whole = read(file, options)
    click.echo(what_was_read(file, whole))
    dataset = whole if (held := whole.held_out) is None else whole.rows(~held)
    with naming_in_errors(file):
        if dataset.labels is None:
            raise InputError("the data has no labels: name them with --target")
        if options["loss"] is None:
            options["loss"] = loss_for(dataset.labels, options["positive"])
            click.echo(f"These labels get {options['loss']} loss; --loss chooses another.")
    if test:
        test_rows, _ = read_like(dataset.schema, test, label_role(options), target=test_target)
        click.echo(what_was_read(test, test_rows))
        return dataset, test_rows
    return dataset, None if held is None else whole.rows(held)


def _summary(fit: "Fit", record: dict[str, Any]) -> Iterator[str]:
    from shuffled_sgd.tools.models.scores import describe_scores

    run, ridge, scale = fit.run, fit.problem.ridge, record["scale"]
    yield (
        f"The training loss is the mean {record['loss']} loss"
        + (f", plus a ridge of {ridge:.3g} on the weights" if ridge else "")
        + (f", with the scale {scale}." if scale else ".")
    )
    if fit.chosen.plan.steered:
        yield f"The run chose its own steps, and took {counted(len(run.steps), 'epoch')}."
    else:
        yield from _constant_step(fit, record["step_rule"])
    if run.lower_bound is not None and run.radius is not None:
        lower, loss = down(run.lower_bound), fit.loss
        if ridge:
            gap = record["gap"]
            yield (
                f"Proved: the model's training loss, {loss:.6g}, is at most {up(gap, 2)} above the"
                f" lowest possible. That gap is {up(100 * gap / (loss or 1), 3)}% of the loss."
            )
        else:
            yield (
                f"Proved: no weights shorter than {down(run.radius)} have a loss below {lower}."
                f" The model's training loss is {loss:.6g}, and longer weights may do better."
            )
    if scores := record["held_out"]:
        yield from describe_scores(scores)


def _constant_step(fit: "Fit", rule: str) -> Iterator[str]:
    from shuffled_sgd.theory.loss_bound import why_no_theorem

    run, chosen, plan = fit.run, fit.chosen, fit.chosen.plan
    first, last = run.objective[[0, -1]]
    if reason := why_no_theorem(fit.problem, plan):
        yield reason
    yield f"Step {down(chosen.step)} ({rule}): the loss went from {first:.6g} to {last:.6g}."
    if chosen.sweep and chosen.sweep.at_edge:
        yield "That is the largest or smallest step tried, so one beyond it may do better."
    if len(run.steps) < plan.epochs:
        yield f"The run reached --tol after {len(run.steps):,} of {plan.epochs:,} epochs."
    if plan.average and run.objective_average is not None:
        model = f"{AVERAGES[plan.average]} (weight_average in weights.csv)"
        yield f"The model is {model}, with a loss of {run.objective_average[-1]:.6g}."
    if chosen.bound and chosen.bound.bound is not None:
        bound = bound_at_printed_step(chosen.bound.bound, chosen.step)
        yield f"The proved bound on that loss is {bound}. {chosen.bound.statement}"
        if chosen.bound.bound >= first:
            yield "That is no better than the start: try --step auto, or more --epochs."
