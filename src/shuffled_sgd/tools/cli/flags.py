"""How the command line spells an option, and its flags for reading a file."""

import shlex
from collections.abc import Callable, Iterable
from typing import Any

import click

from shuffled_sgd.messages import Note, Option
from shuffled_sgd.readers.formats import OPTIONS

Command = Callable[..., None]

_KINDS: dict[str, dict[str, Any]] = {
    "text": {},
    "columns": {"multiple": True},
    "flag": {"is_flag": True},
    "switch": {"default": None},
}


def as_flag(option: Option) -> str:
    name = option.name.replace("_", "-")
    if option.value is None or option.value is True:
        return f"--{name}"
    return f"--no-{name}" if option.value is False else f"--{name} {shlex.quote(str(option.value))}"


def note_lines(notes: Iterable[Note]) -> list[str]:
    return [note.line(as_flag) for note in notes]


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Several of click's decorators as one."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def reading_flag(name: str) -> Callable[[Any], Any]:
    """The flag for one of the options of reading a file."""
    option = OPTIONS[name]
    values = (True, False) if option.kind == "switch" else (True,)
    return click.option(
        "/".join(as_flag(Option(name, value)) for value in values),
        type=click.Choice(option.choices, case_sensitive=False) if option.choices else None,
        metavar=option.metavar,
        help=option.help,
        **_KINDS[option.kind],
    )
