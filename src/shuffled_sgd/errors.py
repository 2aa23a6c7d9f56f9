"""The errors whose messages are written for the user. Any other error is a bug."""


class InputError(ValueError):
    """An argument, a file or a setting cannot be used. The message names the cause."""


class NotConvergedError(RuntimeError):
    """A solver could not reach the promised accuracy, or could not verify that it had."""


EXPECTED = (InputError, OSError, MemoryError, NotConvergedError)


def message(error: BaseException) -> str:
    """What to tell the user of an expected error. A bare MemoryError has no text."""
    return str(error) or ("out of memory" if isinstance(error, MemoryError) else repr(error))
