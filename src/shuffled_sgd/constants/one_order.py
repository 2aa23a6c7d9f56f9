"""The constants of one order. Γ = BBᵀ, where B is diag(√weights)·A with its rows in that order."""

from typing import Any

from numpy.typing import ArrayLike

from shuffled_sgd.constants.scaled import ScaledMatrix
from shuffled_sgd.constants.smoothness import Smoothness
from shuffled_sgd.inputs import checks
from shuffled_sgd.inputs.matrix import as_matrix


def l_max(A: Any, weights: ArrayLike | None = None) -> float:
    """max_i weights[i]·‖a_i‖², the constant of the earlier theory.

    Parameters
    ----------
    A : array-like, sparse matrix or data frame
        n rows of features.
    weights : float or array-like, optional
        The smoothness L_i of the loss, for all rows or for each. The default is 1.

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
    smoothness = Smoothness.of(A, weights)
    return smoothness.l_hat(
        checks.order(order, smoothness.n), checks.batch_size(batch_size, smoothness.n)
    )


def l_tilde(
    A: Any, order: ArrayLike | None = None, batch_size: int = 1, weights: ArrayLike | None = None
) -> float:
    """L̃_π = (1/b)·the largest eigenvalue among the batches' blocks of Γ.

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
        L̃_π, to a relative 1e-6.
    """
    smoothness = Smoothness.of(A, weights)
    return smoothness.l_tilde(
        checks.order(order, smoothness.n), checks.batch_size(batch_size, smoothness.n)
    )
