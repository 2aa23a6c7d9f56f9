"""The definitions, taken literally and computed densely."""

import numpy as np
from scipy import sparse


def gram(A, order, weights):
    B = (A.toarray() if sparse.issparse(A) else np.asarray(A)).astype(float)
    if weights is not None:
        B = np.sqrt(weights)[:, None] * B
    B = B if order is None else B[order]
    return B @ B.T


def dense_l_hat(A, order=None, b=1, weights=None):
    G = gram(A, order, weights)
    n = len(G)
    M = np.zeros((n, n))
    for first in range(0, n, b):
        M[first:, first:] += G[first:, first:]
    return b / n**2 * np.linalg.eigvalsh(M)[-1]


def dense_l_tilde(A, order=None, b=1, weights=None):
    G = gram(A, order, weights)
    blocks = (G[first : first + b, first : first + b] for first in range(0, len(G), b))
    return max(np.linalg.eigvalsh(block)[-1] for block in blocks) / b


def dense_triangle(A, order=None, b=1, weights=None):
    G = gram(A, order, weights)
    batch = np.arange(len(G)) // b
    return np.where(batch[:, None] <= batch, G, 0.0)


def dense_l_triangle(A, order=None, b=1, weights=None):
    U = dense_triangle(A, order, b, weights)
    return np.linalg.norm(U, 2) / len(U)
