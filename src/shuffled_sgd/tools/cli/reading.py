"""The FILE argument, and the flags that say how to read it."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shuffled_sgd.definitions.losses import LOSSES
from shuffled_sgd.messages import Option
from shuffled_sgd.readers.formats import OPTIONS, Labels
from shuffled_sgd.tools.cli.flags import as_flag

if TYPE_CHECKING:
    from shuffled_sgd.readers.features import Encoded

Command = Callable[..., None]

_KINDS: dict[str, dict[str, Any]] = {
    "text": {},
    "columns": {"multiple": True},
    "flag": {"is_flag": True},
    "switch": {"default": None},
}


def reading_flags(names: Iterable[str]) -> Callable[[Command], Command]:
    """A decorator that gives a command a flag for each of these reading options."""

    def decorate(command: Command) -> Command:
        for name in reversed(list(names)):
            option, choices = OPTIONS[name], OPTIONS[name].choices
            values = (True, False) if option.kind == "switch" else (True,)
            command = click.option(
                "/".join(as_flag(Option(name, value)) for value in values),
                type=click.Choice(choices, case_sensitive=False) if choices else None,
                metavar=option.metavar,
                help=option.help,
                **_KINDS[option.kind],
            )(command)
        return command

    return decorate


def reading_options(command: Command) -> Command:
    """Give a command the argument FILE and a flag for each reading option."""
    file = click.argument("file", type=click.Path(exists=True, path_type=Path))
    return file(reading_flags(OPTIONS)(command))


def read(file: Path, options: dict[str, Any]) -> "Encoded":
    """Read the file, and take the reading options out of `options`."""
    from shuffled_sgd.readers.read import read_file

    holdout = None if options.get("holdout") is None else (options["holdout"], options["seed"])
    given = {name: options.pop(name) for name in OPTIONS}
    return read_file(file, label_role(options), holdout, **given)


def label_role(options: dict[str, Any]) -> Labels:
    loss = LOSSES.get(options["loss"])
    if options["positive"] is not None or (loss and loss.classification):
        return "classes"
    return "numbers" if loss else None
