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
    """Look for an order with a large sign·L̂_π, and keep the most extreme one that is met.

    First sort the rows by norm and by the top singular vector. Then sort them by their share in
    vᵀMv, where v is M's top eigenvector. Last, move single rows to random places.
    """
    n = smoothness.n

    def measured(order: np.ndarray) -> FoundOrder:
        return FoundOrder(order, smoothness.l_hat(order, b))

    def most_extreme(*candidates: FoundOrder) -> FoundOrder:
        return max(candidates, key=lambda found: sign * found.l_hat)

    def sorted_by(score: np.ndarray) -> np.ndarray:
        return np.argsort(sign * score, kind="stable")  # a late row counts in more batches

    if b == n or not smoothness.l_max:
        return measured(np.arange(n))
    singular = np.abs(_top_vector(smoothness.scaled.gram_product, n))
    found = most_extreme(
        measured(np.arange(n)),
        measured(sorted_by(smoothness.scaled.squared_norms)),
        measured(sorted_by(singular)),
    )

    order, score = found.order, np.zeros(n)
    for _ in range(_SORTS):
        v, batch = np.empty(n), np.empty(n)
        v[order] = _top_vector(partial(smoothness.m_product, order, b), n)
        batch[order] = np.arange(n) // b + 1
        # Summed over the rounds, or the order would oscillate.
        score += v * smoothness.scaled.gram_product(batch * v)
        order = sorted_by(score)
        found = most_extreme(found, measured(order))

    rng = np.random.default_rng(0)
    for source, place in rng.integers(n, size=(_MOVES if n <= _MAX_ROWS_MOVED else 0, 2)):
        moved = np.insert(np.delete(found.order, source), place, found.order[source])
        found = most_extreme(found, measured(moved))
    return found


def search_worst(smoothness: Smoothness, b: int) -> FoundOrder:
    """`worst_order` for a matrix that is already set up."""
    return _search(smoothness, b, sign=+1)


def search_best(smoothness: Smoothness, b: int) -> FoundOrder:
    """`best_order` for a matrix that is already set up."""
    return _search(smoothness, b, sign=-1)


def _top_vector(multiply: Callable[[np.ndarray], np.ndarray], n: int) -> np.ndarray:
    operator = LinearOperator((n, n), lambda v: multiply(np.ascontiguousarray(v)), dtype=float)
    return eigsh(operator, 1, which="LA", ncv=min(n, 10), tol=1e-8, rng=0)[1][:, 0]
