import numpy as np


def stratified(epoch, y, rng):
    """A random order that spreads each class evenly over the epoch."""
    position = np.empty(len(y))  # from 0, the epoch's start, to 1, its end
    for label in np.unique(y):
        rows = rng.permutation(np.flatnonzero(y == label))
        position[rows] = (np.arange(len(rows)) + 0.5) / len(rows)
    return np.argsort(position, kind="stable")
