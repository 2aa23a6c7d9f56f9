"""What the commands share: the file, the problem to pose on it, and the run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shuffled_sgd.definitions.choices import AVERAGES, SCALES
from shuffled_sgd.definitions.losses import LOSSES
from shuffled_sgd.definitions.schemes import SCHEMES, scheme_named
from shuffled_sgd.errors import InputError
from shuffled_sgd.tools.cli.flags import note_lines
from shuffled_sgd.tools.cli.reading import reading_options
from shuffled_sgd.words import counted

if TYPE_CHECKING:
    from shuffled_sgd.datasets.dataset import Dataset
    from shuffled_sgd.solver.problem import Problem

Command = Callable[..., None]

COUNT = click.IntRange(1, 1_000_000)


def choice(*names: str) -> click.Choice:
    return click.Choice(names, case_sensitive=False)


def whole_numbers(_context: object, _option: object, given: tuple[str, ...]) -> list[int]:
    try:
        return list(dict.fromkeys(int(size) for text in given for size in text.split(",")))
    except ValueError:
        raise click.BadParameter("give whole numbers, such as 32 or 1,8,64") from None


def _scheme(_context: object, _option: object, text: str) -> str:
    try:
        return scheme_named(text.lower()).name
    except InputError as error:
        raise click.BadParameter(str(error)) from None


def _picture(_context: object, _option: object, path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise click.BadParameter("the name must end in .png, .pdf or .svg")
    return path


def _together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


data_options = _together(
    reading_options,
    click.option("--positive", metavar="CLASS", help="The class to tell from all others."),
    click.option("--seed", type=click.IntRange(0), default=0, help="Seeds the random orders."),
    click.help_option("-h", "--help"),
)
RIDGE_HELP = "Adds ridge/2 times the squared length of the scaled columns' weights to the loss."
problem_options = _together(
    data_options,
    click.option("--loss", type=choice(*LOSSES), default="squared", help="The loss to minimise."),
    click.option("--ridge", type=float, default=0.0, help=RIDGE_HELP),
    click.option("--intercept", is_flag=True, help="Append a column of ones."),
    click.option("--scale", type=choice(*SCALES), help="Rescale the features."),
)
step_options = _together(
    click.option(
        "--scheme",
        default="rr",
        callback=_scheme,
        help=f"How each epoch orders the rows: {', '.join(SCHEMES)}.",
    ),
    click.option(
        "--average",
        type=choice(*AVERAGES),
        help="Take an average of the iterates in place of the last one: of the epochs' ends, of"
        " all steps, or of the ends with most weight on the late ones.",
    ),
    click.option(
        "--permutations",
        type=COUNT,
        default=100,
        help="Random orders over which the constants are averaged.",
    ),
    click.option(
        "--threads", type=click.IntRange(1, 1024), default=1, help="Threads for those orders."
    ),
)
output_options = _together(
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
    click.option(
        "--plot",
        type=click.Path(dir_okay=False, path_type=Path),
        callback=_picture,
        help="Save a plot.",
    ),
    click.option("--force", is_flag=True, help="Overwrite the file of --plot."),
)


def problem_from(dataset: "Dataset", options: dict[str, Any]) -> "Problem":
    from shuffled_sgd.solver.problem import Problem

    keys = ("loss", "ridge", "intercept", "scale", "positive")
    return Problem.of(dataset.matrix, dataset.labels, **{key: options[key] for key in keys})


def what_was_read(file: Path, dataset: "Dataset") -> str:
    (n, d), labels = dataset.shape, dataset.labels
    count = 0 if labels is None else len(set(labels.tolist()))
    held = {0: "no labels", 1: "labels with one value"}.get(count, f"labels with {count:,} values")
    size = f"{counted(n, 'row')}, {counted(d, 'column')} of features"
    return "\n".join([f"{file}: {size}, {held}.", *note_lines(dataset.notes)])


@contextmanager
def naming_in_errors(file: Path) -> Iterator[None]:
    """For code that knows only arrays."""
    try:
        yield
    except InputError as error:
        parts = error.args if type(error) is InputError else [str(error)]
        raise InputError(f"{file}: ", *parts) from None
