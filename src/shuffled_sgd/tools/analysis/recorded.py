"""Orders that a user recorded from their own loader, as a scheme."""

from pathlib import Path

import numpy as np

from shuffled_sgd.definitions.schemes import Scheme, Theorems
from shuffled_sgd.errors import InputError

_EXAMPLES = 5  # row numbers in a message


def read_orders(path: Path, n: int) -> tuple[Scheme, int]:
    """A scheme that replays the orders in a .npy file from disk, and its number of epochs."""
    try:
        orders = np.atleast_2d(np.lib.format.open_memmap(path, "r"))
    except ValueError:
        raise InputError(
            f"{path} is not a complete .npy file of numbers: write it with numpy.save, from one"
            " list of row numbers for each epoch, all of the same length"
        ) from None
    if orders.dtype.kind not in "iuf":
        raise InputError(f"{path} must hold row numbers, not values of the type {orders.dtype}")
    is_transposed = len(orders) == n and orders.shape[1] != n
    if orders.ndim > 2 or not orders.size or is_transposed:
        raise InputError(
            f"{path} has the shape {orders.shape}, but needs (epochs, {n}): one flat list of row"
            " numbers for each epoch"
        )
    for epoch, order in enumerate(orders):
        if fault := _fault(order, n):
            raise InputError(f"{path}: epoch {epoch} {fault}")

    def replay(_: object, epoch: int) -> np.ndarray:
        return np.array(orders[epoch], np.int64)

    scheme = Scheme("recorded", "the recorded orders", replay, Theorems.ANY_ORDERS, seeded=False)
    return scheme, len(orders)


def _fault(order: np.ndarray, n: int) -> str | None:
    """What keeps the order from listing each row once."""
    is_row = (order >= 0) & (order < n) & (order == np.floor(order))
    if not is_row.all():
        return (
            f"lists {_some(np.unique(order[~is_row]))}, but the data's {n:,} rows have the"
            f" numbers 0 to {n - 1}"
        )
    visits = np.bincount(order.astype(np.int64), minlength=n)
    faults = []
    for verb, is_affected in (("drops", visits == 0), ("repeats", visits > 1)):
        rows = np.flatnonzero(is_affected)
        if len(rows):
            faults.append(f"{verb} {len(rows):,} of the {n:,} rows ({_some(rows)})")
    return f"{' and '.join(faults)}, but must visit each row once" if faults else None


def _some(numbers: np.ndarray) -> str:
    first = ", ".join(map(str, numbers[:_EXAMPLES]))
    return f"{first}, ..." if len(numbers) > _EXAMPLES else first
