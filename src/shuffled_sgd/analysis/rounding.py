"""Numbers rounded so that what is printed is still guaranteed."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context


def down(value: float) -> str:
    return f"{float(Context(4, ROUND_FLOOR).create_decimal(repr(float(value)))):.4g}"


def up(value: float, digits: int = 5) -> str:
    rounded = Context(digits, ROUND_CEILING).create_decimal(repr(float(value)))
    return f"{float(rounded):.{digits}g}"


def bound_at_printed_step(bound: float, step: float) -> str:
    """The bound for the step rounded down. A step smaller by a factor raises it by at most that."""
    return up(bound * step / float(down(step)), 4)
