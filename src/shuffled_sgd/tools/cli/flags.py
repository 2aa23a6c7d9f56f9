"""How the command line spells an option."""

import shlex
from collections.abc import Iterable

from shuffled_sgd.messages import Note, Option


def as_flag(option: Option) -> str:
    name = option.name.replace("_", "-")
    if option.value is None or option.value is True:
        return f"--{name}"
    return f"--no-{name}" if option.value is False else f"--{name} {shlex.quote(str(option.value))}"


def note_lines(notes: Iterable[Note]) -> list[str]:
    return [note.line(as_flag) for note in notes]
