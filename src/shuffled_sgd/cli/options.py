"""What `analyze` and `train` share: the file, and the problem to pose on it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shuffled_sgd.cli.reading import reading_options
from shuffled_sgd.errors import InputError

if TYPE_CHECKING:
    from shuffled_sgd.data.dataset import Dataset

LOSS_NAMES = ("squared", "logistic", "huber", "squared_hinge", "hinge", "absolute")
COUNT = click.IntRange(1, 1_000_000)


def choice(*names: str) -> click.Choice:
    return click.Choice(names, case_sensitive=False)


_SHARED = (
    click.option("--positive", metavar="CLASS", help="The class to tell from all others."),
    click.option("--loss", type=choice(*LOSS_NAMES), default="squared"),
    click.option("--ridge", type=float, default=0.0, help="Adds (ridge/2)||x||^2."),
    click.option("--intercept", is_flag=True, help="Append a column of ones."),
    click.option("--scale", type=choice("standardise", "unit-rows"), help="Rescale the features."),
    click.option("--permutations", type=COUNT, default=100, help="Orders to sample."),
    click.option("--seed", type=click.IntRange(0), default=0),
    click.option("--threads", type=click.IntRange(1, 1024), default=1),
    click.help_option("-h", "--help"),
)


def problem_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_SHARED):
        command = option(command)
    return reading_options(command)


def description(file: Path, dataset: "Dataset", options: dict[str, Any]) -> list[str]:
    """What was read, in sentences."""
    from shuffled_sgd.data.labels import positive_class
    from shuffled_sgd.solver.losses import LOSSES

    (n, d), labels = dataset.shape, dataset.labels
    held = "no labels" if labels is None else f"labels with {len(set(labels.tolist())):,} values"
    lines = [f"{file}: {n:,} rows, {d:,} columns of features, {held}.", *dataset.notes]
    if labels is not None and (options["positive"] or LOSSES[options["loss"]].classification):
        lines.append(f"The positive class is {positive_class(labels, options['positive'])!r}.")
    return lines


@contextmanager
def about(file: Path) -> Iterator[None]:
    """Name the file in the errors of code that knows only arrays."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{file}: {error}") from None
