"""Orders of the rows, made from one random 64-bit number for each row."""

import numpy as np

from shuffled_sgd.kernels.jit import inline, kernel


@inline
def _below(bits: np.uint64, bound: int) -> np.uint64:
    """A uniform integer under `bound`, from 53 random bits."""
    return np.uint64(np.int64(bits >> np.uint64(11)) / 2.0**53 * bound)


@kernel
def without_replacement(bits: np.ndarray) -> np.ndarray:
    """Fisher and Yates's shuffle, built inside out."""
    order = np.empty(len(bits), np.int64)
    for i in range(len(bits)):
        j = _below(bits[i], i + 1)
        order[i] = order[j]
        order[j] = i
    return order


@kernel
def with_replacement(bits: np.ndarray) -> np.ndarray:
    order = np.empty(len(bits), np.int64)
    for i in range(len(bits)):
        order[i] = _below(bits[i], len(bits))
    return order


@kernel
def through_buffer(bits: np.ndarray, size: int) -> np.ndarray:
    """The order in which 0, 1, … leave a buffer: a random item goes, and the next replaces it."""
    order, buffer = np.empty(len(bits), np.int64), np.arange(size)
    for p in range(len(bits)):
        held = min(size, len(bits) - p)
        j = _below(bits[p], held)
        order[p] = buffer[j]
        buffer[j] = p + size if p + size < len(bits) else buffer[held - 1]
    return order
