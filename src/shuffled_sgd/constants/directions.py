"""Γ's leading directions, by Lanczos's method with all its vectors kept. They prove nothing."""

import numpy as np

from shuffled_sgd.constants.eigen import Operator


class LeadingDirections:
    """A Lanczos basis that grows on demand, up to `most_steps` products with Γ."""

    def __init__(self, gram: Operator, n: int, most_steps: int) -> None:
        self._gram, self._steps = gram, 0
        self._basis = np.zeros((most_steps + 1, n))
        self._H = np.zeros((most_steps + 1, most_steps))  # Γ·basis[k] = H[:, k] @ basis
        start = 1 + np.random.default_rng(20231209).standard_normal(n)
        self._basis[0] = start / np.linalg.norm(start)

    def after(self, steps: int, rank: int) -> tuple[np.ndarray, np.ndarray]:
        """A W of this rank with WWᵀ ⪯ Γ, and estimates of Γ's eigenvalues in falling order.

        Column j of W is near the j-th eigenvector, and its squared length is near the eigenvalue.
        """
        while self._steps < steps:
            self._extend()
        negated, vectors = np.linalg.eigh(-self._H[:steps, :steps])
        spectrum = np.where(negated < 1e-8 * negated[0], -negated, 0.0)
        lengths = np.sqrt(np.where(spectrum > 0, spectrum, np.inf))
        coordinates = self._H[: steps + 1, :steps] @ (vectors / lengths)[:, :rank]
        return self._basis[: steps + 1].T @ coordinates, spectrum

    def _extend(self) -> None:
        k, H = self._steps, self._H
        image, earlier = self._gram(self._basis[k]), self._basis[: k + 1]
        for _ in range(2):  # the second round removes what rounding left of the earlier vectors
            along = earlier @ image
            image -= along @ earlier
            H[: k + 1, k] += along
        H[k + 1, k] = np.linalg.norm(image)
        if H[k + 1, k] > 1e-10 * H.max():  # otherwise Γ has no further direction
            self._basis[k + 1] = image / H[k + 1, k]
        self._steps += 1


def shares_above_the_rest(spectrum: np.ndarray, rank: int) -> np.ndarray:
    """The share of each leading eigenvalue that lies above the first one that is left out.

    In Γ ⪯ WDWᵀ + sI, s is near that one. So these shares are all that the diagonal D must cover.
    """
    rest = spectrum[rank]
    return 1 - rest / np.maximum(spectrum[:rank], max(rest, 1e-12 * spectrum[0]))
