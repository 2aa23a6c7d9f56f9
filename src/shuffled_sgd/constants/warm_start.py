"""A start for Lanczos near M's top eigenvector, and a bound on the second eigenvalue.

Both come from models of low rank around Γ. docs/constants.md has the proof.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from shuffled_sgd.constants.batches import batch_numbers, top_shape
from shuffled_sgd.constants.eigen import Accuracy, Lanczos, Operator, remainder
from shuffled_sgd.constants.scaled import ScaledMatrix
from shuffled_sgd.kernels.model import at_most_above, refine
from shuffled_sgd.orders import permutation


class _Effort(NamedTuple):
    products: int  # with Γ, to find the leading directions
    rank: int
    refinements: int  # of each order's start
    up_to: float  # the σ₂²/σ₁² for which that is enough


_EFFORTS = [_Effort(6, 4, 1, 0.05), _Effort(12, 4, 1, 0.3), _Effort(36, 16, 3, 0.95)]
_SMALL_BASIS = 2**24  # numbers; a larger basis must not outgrow the data
_CLOSEST = 0.98  # the λ₂/λ₁ beyond which a bound is of no use
_ROUNDING = 1e-3  # far more than the count of eigenvalues can be off by


class WarmStart:
    """For WWᵀ ⪯ Γ ⪯ W·diag(shares)·Wᵀ + sI, in units of L_max. Only the right is exact."""

    def __init__(
        self, gram: Operator, W: np.ndarray, spectrum: np.ndarray, refinements: int
    ) -> None:
        """Column j of W is near Γ's j-th eigenvector, with a squared length near spectrum[j]."""
        # Every order copies W. Rounding it costs no rigour, since s is found for the rounded one.
        W, rank = W.astype(np.float32), W.shape[1]
        top, second, covered = spectrum[[0, 1, rank]]  # sI covers a part of each column too
        shares = 1 - covered / np.maximum(spectrum[:rank], max(covered, 1e-12 * top))
        self._W, self._shares, self._top = W, tuple(shares.tolist()), top
        # Slack in s saves products now, but uses up the gap under λ₁, of which about this is left.
        slack = np.clip((top - second - 0.8 * covered) / 12, 0.005 * top, 0.04 * top)
        self._s = remainder(gram, W * np.sqrt(shares), slack, seed=20240607)
        # Chebyshev's roots for [0, λ₂/λ₁]. Even one direction alone has a λ₂ of λ₁/9.
        angles = (np.arange(refinements) + 0.5) * np.pi / refinements
        self._shifts = max(second / top, 1 / 9) * (1 + np.cos(angles)) / 2
        self._usual: dict[int, float] = {}

    def run(self, order: np.ndarray, b: int) -> Lanczos | None:
        """None unless the models prove that the top eigenvalue stands apart in this order."""
        start, below_top, stands_apart = self._study(order, b)
        for ratio in sorted({self._usual_ratio(b), _CLOSEST}):
            if stands_apart(ratio):
                return Lanczos(start, Accuracy(), ratio * below_top * (1 + _ROUNDING))
        return None

    def _study(
        self, order: np.ndarray, b: int
    ) -> tuple[np.ndarray, float, Callable[[float], bool]]:
        """A start, a bound from below on λ₁, and a test that λ₂ is at most a share of that."""
        batch, W = batch_numbers(len(order), b), self._W.take(order, axis=0)
        start = W[:, 0] * top_shape(len(order), b)
        below_top = 4 / np.pi**2 * (batch[-1] + 1) * self._top  # only a guess, until refined
        for shift in self._shifts:
            below_top = refine(start, shift * below_top, W, self._shares, batch)
        model = W, self._shares, self._s, batch
        return start, below_top, lambda ratio: at_most_above(1, ratio * below_top, *model)

    def _usual_ratio(self, b: int) -> float:
        """A λ₂/λ₁ that can be proved for most orders: a little above that of a random one."""
        if b not in self._usual:
            stands_apart = self._study(permutation(len(self._W), 20240608, 0), b)[2]
            ratio = bisect_left(range(64), True, key=lambda k: stands_apart(k / 64)) / 64
            self._usual[b] = min(ratio + 0.1 * (1 - ratio), _CLOSEST)
        return self._usual[b]


def warm_start(B: ScaledMatrix) -> WarmStart | None:
    """None where the leading directions are tied, or nearly so."""
    efforts = _EFFORTS
    if efforts[-1].products * B.n > max(_SMALL_BASIS, B.entries):
        efforts = efforts[:-1]
    for effort, (W, spectrum) in zip(efforts, _leading(B.gram_product, B.n, efforts), strict=True):
        if spectrum[1] < effort.up_to * spectrum[0]:
            return WarmStart(B.gram_product, W, spectrum, effort.refinements)
        if not spectrum[1] < efforts[-1].up_to * spectrum[0]:  # more products only raise it
            break
    return None


def _leading(
    gram: Operator, n: int, efforts: Sequence[_Effort]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """After each effort's products, a W with WWᵀ ⪯ Γ, and the Ritz values in falling order."""
    most = efforts[-1].products
    basis, H = np.zeros((most + 1, n)), np.zeros((most + 1, most))  # Γ·basis[k] = H[:, k] @ basis
    basis[0] = 1 + np.random.default_rng(20231209).standard_normal(n)
    basis[0] /= np.linalg.norm(basis[0])
    done = 0
    for effort in efforts:
        for k in range(done, done := effort.products):
            image, earlier = gram(basis[k]), basis[: k + 1]
            for _ in range(2):
                along = earlier @ image
                image -= along @ earlier
                H[: k + 1, k] += along
            H[k + 1, k] = np.linalg.norm(image)
            if H[k + 1, k] > 1e-10 * H.max():  # or else the directions have run out
                basis[k + 1] = image / H[k + 1, k]
        values, vectors = np.linalg.eigh(-H[:done, :done])
        spectrum = np.where(values < 1e-8 * values[0], -values, 0.0)
        lengths = np.sqrt(np.where(spectrum > 0, spectrum, np.inf))
        mix = H[: done + 1, :done] @ (vectors / lengths)[:, : effort.rank]
        yield basis[: done + 1].T @ mix, spectrum
