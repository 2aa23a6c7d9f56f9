"""Searches for the orders with the largest and the smallest L̂_π. Neither is exhaustive."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.linalg import LinearOperator, eigsh

from shuffled_sgd.constants.smoothness import Smoothness
from shuffled_sgd.inputs import checks

_SORTS = 10
_MOVES = 300
_MAX_ROWS_MOVED = 2000  # among more rows, moving one changes next to nothing


@dataclass(frozen=True)
class FoundOrder:
    """The result of a search, which does not prove that no order is more extreme."""

    order: np.ndarray
    l_hat: float


def worst_order(A: Any, batch_size: int = 1, weights: ArrayLike | None = None) -> FoundOrder:
    """An order with a large L̂_π, which bounds the maximum over all orders from below.

    Parameters
    ----------
    A, batch_size, weights
        As in `l_hat`.

    Returns
    -------
    FoundOrder
        The worst `order` found, and its `l_hat`.
    """
    smoothness = Smoothness.of(A, weights, orders=_SORTS)
    return search_worst(smoothness, checks.batch_size(batch_size, smoothness.n))


def best_order(A: Any, batch_size: int = 1, weights: ArrayLike | None = None) -> FoundOrder:
    """An order with a small L̂_π, which allows IG a large step.

    Parameters
    ----------
    A, batch_size, weights
        As in `l_hat`.

    Returns
    -------
    FoundOrder
        The best `order` found, and its `l_hat`.
    """
    smoothness = Smoothness.of(A, weights, orders=_SORTS)
    return search_best(smoothness, checks.batch_size(batch_size, smoothness.n))


def _search(smoothness: Smoothness, b: int, sign: int) -> FoundOrder:
    """Maximise sign·L̂_π: try plain sorts, sorts by each row's part in vᵀMv, and single moves."""
    n = smoothness.n

    def most_extreme(*candidates: FoundOrder | np.ndarray) -> FoundOrder:
        measured = (
            c if isinstance(c, FoundOrder) else FoundOrder(c, smoothness.l_hat(c, b))
            for c in candidates
        )
        return max(measured, key=lambda found: sign * found.l_hat)

    def sorted_by(score: np.ndarray) -> np.ndarray:
        return np.argsort(sign * score, kind="stable")  # a late row counts in more batches

    if b == n or not smoothness.l_max:
        return most_extreme(np.arange(n))
    singular = np.abs(_top_vector(smoothness.scaled.gram_product, n))
    found = most_extreme(np.arange(n), *map(sorted_by, (smoothness.scaled.squared_norms, singular)))

    order, score = found.order, np.zeros(n)
    for _ in range(_SORTS):
        v, batch = np.empty(n), np.empty(n)
        v[order] = _top_vector(partial(smoothness.m_product, order, b), n)
        batch[order] = np.arange(n) // b + 1
        # Summed over the rounds, or the order would oscillate.
        score += v * smoothness.scaled.gram_product(batch * v)
        order = sorted_by(score)
        found = most_extreme(found, order)

    rng = np.random.default_rng(0)
    for source, place in rng.integers(n, size=(_MOVES if n <= _MAX_ROWS_MOVED else 0, 2)):
        moved = np.insert(np.delete(found.order, source), place, found.order[source])
        found = most_extreme(found, moved)
    return found


search_worst, search_best = partial(_search, sign=+1), partial(_search, sign=-1)


def _top_vector(multiply: Callable[[np.ndarray], np.ndarray], n: int) -> np.ndarray:
    operator = LinearOperator((n, n), lambda v: multiply(np.ascontiguousarray(v)), dtype=float)
    return eigsh(operator, 1, which="LA", ncv=min(n, 10), tol=1e-8, rng=0)[1][:, 0]
