"""The demo's data: real sets that ship with scikit-learn, and two generated matrices."""

import numpy as np
from scipy import sparse

from shuffled_sgd.datasets.dataset import Dataset
from shuffled_sgd.messages import Note


def read_builtin(name: str, n: int, d: int) -> Dataset:
    """A dataset of the demo. Only the generated ones take their shape from n and d."""
    if name.startswith("generated_"):
        rng = np.random.default_rng(0)
        matrix = _wide(rng, n, d) if name == "generated_wide" else _sparse(rng, n, d)
        scores = matrix @ rng.standard_normal(d)
        return Dataset(matrix, np.where(scores > np.median(scores), 1.0, -1.0))
    from sklearn import datasets, preprocessing  # slow to import, so only here

    matrix, labels = getattr(datasets, f"load_{name}")(return_X_y=True)
    note = Note("Columns are scaled to [-1, 1], like LIBSVM's scaled sets.")
    scaled = preprocessing.minmax_scale(matrix, (-1, 1))
    return Dataset(scaled, labels.astype(np.float64), (note,))


def _wide(rng: np.random.Generator, n: int, d: int) -> np.ndarray:
    """Noise on top of three shared factors, as in gene expression data."""
    return rng.standard_normal((n, 3)) @ rng.standard_normal((3, d)) / 3 + rng.normal(size=(n, d))


def _sparse(rng: np.random.Generator, n: int, d: int) -> sparse.csr_array:
    """Unit rows of 30 words each, whose frequencies follow Zipf's law."""
    frequencies = 1 / np.arange(5, d + 5)
    words = rng.choice(d, 30 * n, p=frequencies / frequencies.sum())
    rows = np.arange(30 * n) // 30
    counts = sparse.csr_array((np.ones(30 * n), (rows, words)), shape=(n, d))
    lengths = np.sqrt(counts.power(2).sum(axis=1))
    counts.data /= np.repeat(lengths, np.diff(counts.indptr))
    return counts
