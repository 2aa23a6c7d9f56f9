"""The errors whose messages are written for the user. Any other error is a bug."""

from shuffled_sgd.messages import Spelling, as_keyword, spelled


class InputError(ValueError):
    """An argument, a file or a setting cannot be used. The message names the cause.

    Its arguments are the parts of the message: texts, and the `Option`s that would help.
    """

    def __str__(self) -> str:
        return spelled(self.args)


class UnfitLabelsError(InputError):
    """A dataset has more classes than its loss takes, and none is named as the positive one."""


class DamagedFileError(InputError):
    """A file that the pipeline wrote is no longer as it was written."""

    def __init__(self, path: object, fault: str) -> None:
        super().__init__(f"{path}: {fault}")
        self.path = path


class NotConvergedError(RuntimeError):
    """A solver could not reach the promised accuracy, or could not verify that it had."""


# Users see these as a one-line message, without a traceback.
EXPECTED = (InputError, OSError, MemoryError, NotConvergedError)


def message(error: BaseException, spelling: Spelling = as_keyword) -> str:
    """What to tell the user of an expected error. A bare MemoryError has no text."""
    if isinstance(error, InputError):
        return spelled(error.args, spelling)
    return str(error) or ("out of memory" if isinstance(error, MemoryError) else repr(error))
