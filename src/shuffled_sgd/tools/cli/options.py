"""What the commands share: their options, the reading of FILE, and the check on outputs."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shuffled_sgd.definitions.choices import AVERAGES, SCALES
from shuffled_sgd.definitions.losses import LOSSES
from shuffled_sgd.definitions.schemes import SCHEMES, scheme_named
from shuffled_sgd.errors import InputError
from shuffled_sgd.readers.formats import IMAGE_ENDINGS, OPTIONS, Labels
from shuffled_sgd.tools.cli.flags import note_lines, reading_flag, together
from shuffled_sgd.words import counted

if TYPE_CHECKING:
    from shuffled_sgd.readers.features import Encoded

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


data_options = together(
    click.argument("file", type=click.Path(exists=True, path_type=Path)),
    *map(reading_flag, OPTIONS),
    click.option("--positive", metavar="CLASS", help="The class to tell from all others."),
    click.option("--seed", type=click.IntRange(0), default=0, help="Seeds the random orders."),
    click.help_option("-h", "--help"),
)
RIDGE_HELP = "Adds ridge/2 times the squared length of the scaled columns' weights to the loss."
problem_options = together(
    data_options,
    click.option("--loss", type=choice(*LOSSES), default="squared", help="The loss to minimise."),
    click.option("--ridge", type=float, default=0.0, help=RIDGE_HELP),
    click.option("--intercept", is_flag=True, help="Append a column of ones."),
    click.option("--scale", type=choice(*SCALES), help="Rescale the features."),
)
step_options = together(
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
output_options = together(
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
    click.option(
        "--plot",
        type=click.Path(dir_okay=False, path_type=Path),
        callback=_picture,
        help="Save a plot.",
    ),
    click.option("--force", is_flag=True, help="Overwrite the file of --plot."),
)


def read(file: Path, options: dict[str, Any]) -> "Encoded":
    """Read the file, and take the reading options out of `options`."""
    from shuffled_sgd.readers.read import read_file

    given = {name: options.pop(name) for name in OPTIONS}
    return read_file(file, label_role(options["loss"], options["positive"]), **given)


def label_role(loss: str | None, positive: object) -> Labels:
    """What the user's options say that the labels are."""
    if positive is not None or (loss and LOSSES[loss].classification):
        return "classes"
    return "numbers" if loss else None


def default_loss(dataset: "Encoded", positive: object) -> str:
    """The loss that the labels call for. The sub-folders of images are always classes."""
    from shuffled_sgd.inputs.label_coding import loss_for, refuse_words_among_numbers

    if dataset.labels is None:
        raise InputError("the data has no labels: name them with --target")
    are_classes = dataset.schema.format == "images"
    is_table = bool(dataset.schema.columns)  # its reader has already asked about such words
    if positive is None and not are_classes and not is_table:
        refuse_words_among_numbers(dataset.labels)
    return loss_for(dataset.labels, positive, are_classes=are_classes)


def what_was_read(file: Path, dataset: "Encoded") -> str:
    n, d = dataset.shape
    count = 0 if dataset.labels is None else len(set(dataset.labels.tolist()))
    held = {0: "no labels", 1: "labels with one value"}.get(count, f"labels with {count:,} values")
    size = f"{counted(n, 'row')}, {counted(d, 'column')} of features"
    return "\n".join([f"{file}: {size}, {held}.", *note_lines(dataset.notes)])


@contextmanager
def naming_in_errors(file: Path) -> Iterator[None]:
    """Put the file's name before the errors of code that sees only arrays."""
    try:
        yield
    except InputError as error:
        parts = error.args if type(error) is InputError else [str(error)]
        raise InputError(f"{file}: ", *parts) from None


def check_outputs(
    outputs: Iterable[Path | None], inputs: Iterable[Path | str | None], force: bool
) -> None:
    """Refuse an output that is an input, by any name; and without `force`, any that exists."""
    sources = [Path(each) for each in inputs if each and Path(each).exists()]
    existing = [path for path in outputs if path and path.exists()]
    for path in existing:
        if any(_is_part(path, source) for source in sources):
            raise InputError(f"this would overwrite the input {path}: choose another name")
    if existing and not force:
        raise InputError(f"{existing[0]} exists: choose another name, or pass --force")


def _is_part(path: Path, source: Path) -> bool:
    """Whether reading `source` reads this file. Of a folder, only images and Parquet are read."""
    is_data = path.suffix.lower() in (*IMAGE_ENDINGS, ".parquet", ".pq")
    return path.samefile(source) or (is_data and source.resolve() in path.resolve().parents)
