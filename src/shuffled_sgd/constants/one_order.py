"""The constants of one order. Γ = BBᵀ, where B is diag(√weights)·A with its rows in that order."""

from typing import Any

from numpy.typing import ArrayLike

from shuffled_sgd.constants.scaled import ScaledMatrix
from shuffled_sgd.constants.smoothness import CONSTANTS, Smoothness
from shuffled_sgd.inputs import checks
from shuffled_sgd.inputs.matrix import as_matrix


def l_max(A: Any, weights: ArrayLike | None = None) -> float:
    """max_i weights[i]·‖a_i‖², the constant of the earlier theory.

    Parameters
    ----------
    A, weights
        As in `l_hat`.

    Returns
    -------
    float
        L_max.
    """
    return ScaledMatrix(as_matrix(A), weights).l_max


def l_hat(
    A: Any, order: ArrayLike | None = None, batch_size: int = 1, weights: ArrayLike | None = None
) -> float:
    """L̂_π = (b/n²)·λ_max(M), where M_pq = min(batch of p, batch of q)·Γ_pq.

    Parameters
    ----------
    A : array-like, sparse matrix or data frame
        n rows of features.
    order : array-like, optional
        The rows as an epoch visits them. The default is the given order.
    batch_size : int
        The rows in one step, b.
    weights : float or array-like, optional
        The smoothness L_i of the loss, for all rows or for each. The default is 1.

    Returns
    -------
    float
        L̂_π, to a relative 1e-6.
    """
    return _of_order("l_hat", A, order, batch_size, weights)


def l_tilde(
    A: Any, order: ArrayLike | None = None, batch_size: int = 1, weights: ArrayLike | None = None
) -> float:
    """L̃_π = (1/b)·the largest eigenvalue among the batches' blocks of Γ.

    Parameters
    ----------
    A, order, batch_size, weights
        As in `l_hat`.

    Returns
    -------
    float
        L̃_π, to a relative 1e-6.
    """
    return _of_order("l_tilde", A, order, batch_size, weights)


def l_triangle(
    A: Any, order: ArrayLike | None = None, batch_size: int = 1, weights: ArrayLike | None = None
) -> float:
    """L△_π = ‖U‖/n, where U is Γ without the batches' blocks below its diagonal.

    It is not in the paper. It is at most √(L̂_π L̃_π), and can replace that in the cap on the step.

    Parameters
    ----------
    A, order, batch_size, weights
        As in `l_hat`.

    Returns
    -------
    float
        L△_π, to a relative 1e-6.
    """
    return _of_order("l_triangle", A, order, batch_size, weights)


def _of_order(constant: str, A: Any, order: Any, batch_size: int, weights: Any) -> float:
    smoothness = Smoothness.of(A, weights)
    order, b = checks.order(order, smoothness.n), checks.batch_size(batch_size, smoothness.n)
    return CONSTANTS[constant](smoothness, [order], b)[0]
