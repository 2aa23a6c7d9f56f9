"""The FILE argument, and the flags that say how to read it."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shuffled_sgd.definitions.losses import LOSSES
from shuffled_sgd.readers.formats import OPTIONS, flag

if TYPE_CHECKING:
    from shuffled_sgd.datasets.dataset import Dataset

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
            spelling = flag(name) + (f"/{flag(f'no_{name}')}" if option.kind == "switch" else "")
            command = click.option(
                spelling,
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


def read(file: Path, options: dict[str, Any]) -> "Dataset":
    """Read the file, and take the reading options out of `options`."""
    from shuffled_sgd.readers.read import read_file

    loss = LOSSES.get(options["loss"])
    regression = not (loss and loss.classification) and options["positive"] is None
    return read_file(file, regression=regression, **{name: options.pop(name) for name in OPTIONS})
