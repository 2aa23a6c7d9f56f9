"""The FILE argument, and the flags that say how to read it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shuffled_sgd.data.formats import OPTIONS, flag

if TYPE_CHECKING:
    from shuffled_sgd.data.dataset import Dataset

_KINDS: dict[str, dict[str, Any]] = {
    "text": {},
    "columns": {"multiple": True},
    "flag": {"is_flag": True},
    "switch": {"default": None},
}


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the argument FILE and a flag for each reading option."""
    for name, option in reversed(OPTIONS.items()):
        spelling = flag(name) + (f"/{flag(f'no_{name}')}" if option.kind == "switch" else "")
        command = click.option(
            spelling,
            type=click.Choice(option.choices, case_sensitive=False) if option.choices else None,
            metavar=option.metavar,
            help=option.help,
            **_KINDS[option.kind],
        )(command)
    return click.argument("file", type=click.Path(exists=True, path_type=Path))(command)


def read(file: Path, options: dict[str, Any]) -> "Dataset":
    """Read the file, and take the reading options out of `options`."""
    from shuffled_sgd.data.read import read_file

    return read_file(file, **{name: options.pop(name) for name in OPTIONS})
