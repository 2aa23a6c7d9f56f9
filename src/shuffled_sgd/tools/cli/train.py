"""shuffled-sgd train"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shuffled_sgd.definitions.choices import AVERAGES, SCALES
from shuffled_sgd.definitions.losses import LOSSES
from shuffled_sgd.definitions.step_rules import AUTO, STEP_RULES
from shuffled_sgd.errors import InputError
from shuffled_sgd.readers.formats import OPTIONS, Training
from shuffled_sgd.tools.cli.flags import as_flag
from shuffled_sgd.tools.cli.options import (
    COUNT,
    RIDGE_HELP,
    check_outputs,
    choice,
    data_options,
    default_loss,
    label_role,
    naming_in_errors,
    step_options,
    what_was_read,
)
from shuffled_sgd.words import bound_at_printed_step, counted, round_down, round_up

if TYPE_CHECKING:
    from shuffled_sgd.readers.features import Encoded
    from shuffled_sgd.tools.fit import Fit, FitOptions

TRAINED_FILES = ("weights.csv", "curve.csv", "curve.png", "run.json")
# With a constant step, the run is the one that `analyze` finds its steps for.
_CONSTANT_STEP_RIDGE, _CONSTANT_STEP_EPOCHS = 0.0, 30
_ROBUST_LOSSES = [
    name for name, loss in LOSSES.items() if not loss.classification and loss.bounded_derivative
]


@dataclass(frozen=True, kw_only=True)
class _Request:
    """What the user asked `train` for."""

    file: Path
    reading: dict[str, Any]  # the options of `read_file`
    loss: str | None  # None leaves it to the labels
    class_weight: str | None
    holdout: float | None
    test: Path | None
    test_target: str | None
    fit: "FitOptions"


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
    loss: str | None,
    class_weight: str | None,
    holdout: float | None,
    test: Path | None,
    test_target: str | None,
    output: Path,
    force: bool,
    **options: Any,
) -> None:
    """Train a linear model on FILE by shuffled SGD, and save it for predict."""
    if test and holdout is not None:
        raise InputError("give --test or --holdout, not both")
    if test_target and not test:
        raise InputError("--test-target names the labels of --test, so give that too")
    inputs = file, options["target"], test, test_target
    check_outputs([output / name for name in TRAINED_FILES], inputs, force)
    request = _Request(
        file=file,
        reading={name: options[name] for name in OPTIONS},
        loss=loss,
        class_weight=class_weight,
        holdout=holdout,
        test=test,
        test_target=test_target,
        fit=_fit_options({name: options[name] for name in options if name not in OPTIONS}),
    )
    _train_and_save(request, output)


def _fit_options(given: dict[str, Any]) -> "FitOptions":
    from shuffled_sgd.tools.fit import FitOptions

    options = FitOptions(**given, progress=True)
    if options.auto:
        return options
    return replace(
        options,
        ridge=_CONSTANT_STEP_RIDGE if options.ridge is None else options.ridge,
        epochs=_CONSTANT_STEP_EPOCHS if options.epochs is None else options.epochs,
    )


def _train_and_save(request: _Request, output: Path) -> None:
    from shuffled_sgd.inputs.label_coding import Coding, as_labels
    from shuffled_sgd.tools.fit import fit
    from shuffled_sgd.tools.models.model import Model
    from shuffled_sgd.tools.models.saving import record_of, save
    from shuffled_sgd.tools.models.scores import HeldOut

    dataset, test_rows = _training_and_test_rows(request)
    with naming_in_errors(request.file):
        loss = _loss(request, dataset)
        labels = as_labels(dataset.labels, dataset.shape[0])
        coding = Coding.fit(labels, LOSSES[loss], request.fit.positive)
        weights = coding.balanced_weights(labels) if request.class_weight else None
    with naming_in_errors(request.test or request.file):
        held_out = HeldOut(coding, test_rows) if test_rows else None
    if coding.positive is not None:
        click.echo(f"The positive class is {coding.positive!r}.")
    for note in held_out.notes if held_out else ():
        click.echo(note.line(as_flag))

    with naming_in_errors(request.file):
        places = dataset.kept.nonzero()[0]
        fitted = fit(
            dataset.matrix,
            labels,
            loss,
            request.fit,
            sample_weight=weights,
            places=places,
            column_names=dataset.columns,
        )
    x = fitted.weights.reshape(len(fitted.weights), -1)
    model = Model(fitted.problem.loss, coding, fitted.preparation, x, dataset.schema)
    record = {
        **_record_of_request(request, loss),
        **record_of(fitted),
        "columns": dataset.columns,
        "held_out": held_out.scores(model, fitted.problem) if held_out else None,
    }
    save(fitted, model, record, output)
    click.echo("\n".join(_summary(fitted, record)))
    click.echo(f"Saved {', '.join(TRAINED_FILES)} in {output}.")
    if fitted.warning:
        click.echo(f"{fitted.warning.line(as_flag)}.", err=True)


def _training_and_test_rows(request: _Request) -> tuple["Encoded", "Encoded | None"]:
    from shuffled_sgd.readers.read import read_file, read_like

    role = label_role(request.loss, request.fit.positive)
    holdout = None if request.holdout is None else (request.holdout, request.fit.seed)
    training = Training(needs_loss=role is None, allows_wild_labels=request.loss in _ROBUST_LOSSES)
    whole = read_file(request.file, role, holdout, training, **request.reading)
    click.echo(what_was_read(request.file, whole))
    if whole.labels is None:
        raise InputError(f"{request.file}: the data has no labels: name them with --target")
    if whole.held_out is not None:
        return whole.rows(~whole.held_out), whole.rows(whole.held_out)
    if request.test is None:
        return whole, None
    test_rows, _ = read_like(whole.schema, request.test, role, target=request.test_target)
    click.echo(what_was_read(request.test, test_rows))
    return whole, test_rows


def _loss(request: _Request, dataset: "Encoded") -> str:
    if request.loss:
        return request.loss
    loss = default_loss(dataset, request.fit.positive)
    click.echo(f"These labels get {loss} loss; --loss chooses another.")
    return loss


def _record_of_request(request: _Request, loss: str) -> dict[str, Any]:
    """The keys of run.json that repeat the user's options. A file's folder is left out."""
    options = request.fit
    return {
        "file": request.file.absolute().name,
        "test": request.test.absolute().name if request.test else None,
        "holdout": request.holdout,
        "loss": loss,
        "class_weight": request.class_weight,
        "step_rule": options.step if isinstance(options.step, str) else "given",
        "scheme": options.scheme,
        "batch_size": options.batch_size,
        "seed": options.seed,
        "permutations": options.permutations,
        "threads": options.threads,
    }


def _summary(fit: "Fit", record: dict[str, Any]) -> Iterator[str]:
    from shuffled_sgd.tools.models.scores import describe_scores

    run, ridge = fit.run, fit.problem.ridge
    scale = record["scale"]
    yield (
        f"The training loss is the mean {record['loss']} loss"
        + (f", plus a ridge of {ridge:.3g} on the weights" if ridge else "")
        + (f", with the scale {scale}." if scale else ".")
    )
    if cap := fit.spectrum_cap:
        yield (
            "The labels asked for so low a ridge. Along a principal direction of the scaled rows"
            f" whose variance is above {cap:.3g}, it is multiplied by that variance over {cap:.3g}."
        )
    if fit.chosen.plan.steered:
        yield f"The run chose its own steps, and took {counted(len(run.steps), 'epoch')}."
    else:
        yield from _constant_step(fit, record["step_rule"])
    if run.lower_bound is not None and run.radius is not None:
        loss = fit.loss
        if ridge:
            gap = round_up(record["gap"], digits=2)
            percent = round_up(100 * record["gap"] / (loss or 1), digits=3)
            yield (
                f"Proved: the model's training loss, {loss:.6g}, is at most {gap} above the"
                f" lowest possible. That gap is {percent}% of the loss."
            )
        else:
            radius, lower = round_down(run.radius), round_down(run.lower_bound)
            yield (
                f"Proved: no weights shorter than {radius} have a loss below {lower}."
                f" The model's training loss is {loss:.6g}, and longer weights may do better."
            )
    if scores := record["held_out"]:
        yield from describe_scores(scores)


def _constant_step(fit: "Fit", rule: str) -> Iterator[str]:
    from shuffled_sgd.theory.coverage import why_no_theorem

    run, chosen, plan = fit.run, fit.chosen, fit.chosen.plan
    first, last = run.objective[[0, -1]]
    if reason := why_no_theorem(fit.problem, plan):
        yield reason
    yield f"Step {round_down(chosen.step)} ({rule}): the loss went from {first:.6g} to {last:.6g}."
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
