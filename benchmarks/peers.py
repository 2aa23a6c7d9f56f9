"""What a good SciPy or scikit-learn user would write instead, for b = 1 and equal accuracy."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh
from sklearn.linear_model import SGDClassifier


def _top(operator: np.ndarray | LinearOperator) -> float:
    """The largest eigenvalue, divided by n²."""
    # An eigenvalue's error is about the square of its residual, so 1e-4 is ample for 1e-6.
    # A small basis stops sooner than ARPACK's default of 20 products.
    n = operator.shape[0]
    return eigsh(operator, 1, which="LA", tol=1e-4, ncv=6, v0=np.ones(n))[0][0] / n**2


def products(A: np.ndarray | sparse.csr_array, count: int) -> None:
    x = np.ones(A.shape[1])
    for _ in range(count):
        A.T @ (A @ x)


def dense_gram(A: sparse.csr_array) -> np.ndarray:
    gram, transposed = np.empty((A.shape[0],) * 2), A.T.tocsr()
    for first in range(0, len(gram), 1000):
        gram[first : first + 1000] = (A[first : first + 1000] @ transposed).toarray()
    return gram


def explicit_l_hat(gram: np.ndarray, order: np.ndarray) -> float:
    M = gram[np.ix_(order, order)]
    positions = np.arange(1.0, len(order) + 1)
    for first in range(0, len(M), 256):  # in blocks, to avoid a second n × n array
        M[first : first + 256] *= np.minimum.outer(positions[first : first + 256], positions)
    return _top(M)


def sparse_l_hat(A: sparse.csr_array, order: np.ndarray) -> float:
    """L̂ without a Gram matrix: each product takes two cumulative sums along every column."""
    B = A[order].tocsc()
    n, rows, values = len(order), B.indices, B.data
    lengths = np.diff(B.indptr)
    position = rows + 1.0

    def multiply(v: np.ndarray) -> np.ndarray:
        terms = values * v[rows]
        plain = np.concatenate([[0], np.cumsum(terms)])
        weighted = np.concatenate([[0], np.cumsum(position * terms)])
        before = weighted[:-1] - np.repeat(weighted[B.indptr[:-1]], lengths)
        after = np.repeat(plain[B.indptr[1:]], lengths) - plain[:-1]
        return np.bincount(rows, values * (before + position * after), n)

    return _top(LinearOperator((n, n), multiply, dtype=float))


def dense_l_hat(A: np.ndarray, order: np.ndarray) -> float:
    """L̂ without a Gram matrix: each product takes two cumulative sums over the rows."""
    B = A[order].astype(float)

    def multiply(v: np.ndarray) -> np.ndarray:
        sums = B * v[:, None]
        np.cumsum(sums[::-1], axis=0, out=sums[::-1])
        np.cumsum(sums, axis=0, out=sums)
        return np.einsum("ij,ij->i", B, sums)

    return _top(LinearOperator((len(B), len(B)), multiply, dtype=float))


def svd_l_tilde(A: np.ndarray, order: np.ndarray, b: int) -> float:
    batches = A[order].reshape(-1, b, A.shape[1])
    return np.linalg.svd(batches, compute_uv=False).max() ** 2 / b


def fit(A: np.ndarray | sparse.csr_array, y: np.ndarray, step: float, epochs: int) -> np.ndarray:
    model = SGDClassifier(
        "log_loss",
        penalty=None,
        fit_intercept=False,
        learning_rate="constant",
        eta0=step,
        max_iter=epochs,
        tol=None,
    )
    return model.fit(A, y).coef_
