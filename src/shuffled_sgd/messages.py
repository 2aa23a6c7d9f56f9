"""Messages that name an option.

The same option is `scale='none'` in Python, `--scale none` on the command line, and `scale: 'none'`
in the config. So a message is kept as a list of parts, and is spelled out where it is shown.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Option:
    """An option that would help the user, by its name in Python, and the value to give it."""

    name: str
    value: str | float | bool | None = None


Part = str | Option
Spelling = Callable[[Option], str]


def as_keyword(option: Option) -> str:
    """As in a call from Python."""
    return f"`{option.name}`" if option.value is None else f"{option.name}={option.value!r}"


def as_key(option: Option) -> str:
    """As in config.yaml."""
    if option.value is None:
        return f"the key `{option.name}`"
    value = str(option.value).lower() if isinstance(option.value, bool) else repr(option.value)
    return f"`{option.name}: {value}`"


def spelled(parts: Iterable[Part], spelling: Spelling = as_keyword) -> str:
    """The text of a message."""
    return "".join(spelling(part) if isinstance(part, Option) else str(part) for part in parts)


@dataclass(frozen=True, init=False)
class Note:
    """A sentence for the user about what was done. A warning says that a result may be wrong."""

    parts: tuple[Part, ...]
    is_warning: bool

    def __init__(self, *parts: Part, is_warning: bool = False) -> None:
        vars(self).update(parts=parts, is_warning=is_warning)  # the class is frozen

    def line(self, spelling: Spelling = as_keyword) -> str:
        """The note as a terminal or a log shows it."""
        return ("Warning: " if self.is_warning else "") + spelled(self.parts, spelling)
