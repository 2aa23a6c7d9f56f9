"""The one error of our own. Bad input raises ValueError."""


class NotConvergedError(RuntimeError):
    """A solver could not reach the promised accuracy."""


# Their messages are written for the user, who needs no traceback.
EXPECTED = (ValueError, OSError, MemoryError, NotConvergedError)
