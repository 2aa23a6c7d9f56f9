"""f(x) = (1/n) Σ w_i ℓ(a_iᵀx, t_i) + (ridge/2)‖x‖². `Problem.of` is the one way in for data."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd.definitions.losses import Loss, loss_named
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs import checks
from shuffled_sgd.inputs.dataframes import column_names, is_frame, split_labels
from shuffled_sgd.inputs.label_coding import Coding, as_labels
from shuffled_sgd.inputs.matrix import Matrix, as_matrix, as_rows, has_entries, squared_norms
from shuffled_sgd.inputs.preparation import MAX_WEIGHTS, Preparation
from shuffled_sgd.kernels.compiled_losses import CODES
from shuffled_sgd.kernels.gradients import mean_gradient, mean_loss, pair_signs
from shuffled_sgd.kernels.intrinsics import LANES
from shuffled_sgd.kernels.outputs import Targets
from shuffled_sgd.kernels.rows import Rows
from shuffled_sgd.lazy import lazy
from shuffled_sgd.words import INDEX_NAME


class Evaluation(NamedTuple):
    """f and its gradients at a point. ∇f_i is duals[i]·a_i + ridge·x."""

    value: float
    gradient: np.ndarray
    duals: np.ndarray  # n × outputs


@dataclass(frozen=True, eq=False)
class Problem:
    """A point x has a weight for each column of `matrix`, or a row of them with several outputs."""

    matrix: Matrix
    labels: np.ndarray  # the t_i; empty where only the constants are asked for
    loss: Loss
    ridge: float
    weights: np.ndarray | None  # the w_i, unless all are 1
    preparation: Preparation
    coding: Coding
    offsets: np.ndarray | None = None  # added to each row's predictions: see `shifted`
    places: np.ndarray | None = None  # of the rows in their file, for messages

    @classmethod
    def of(
        cls,
        A: Any,
        y: Any,
        loss: str,
        ridge: float = 0.0,
        intercept: bool = False,
        *,
        scale: str | None = None,
        positive: object = None,
        sample_weight: ArrayLike | None = None,
        all_columns: bool = False,
        needs_labels: bool = True,
    ) -> Self:
        """Check and convert a user's arguments. Empty sparse columns go, unless `all_columns`."""
        chosen, ridge = loss_named(loss), checks.ridge(ridge)
        A, y = split_labels(A, y)
        _warn_of_index(A)
        matrix, weights = as_matrix(A), None
        if sample_weight is not None:
            weights = checks.weights(sample_weight, matrix.shape[0], "sample_weight")
        preparation, matrix = Preparation.fit(matrix, scale, intercept, all_columns, weights)
        problem = cls(
            matrix=matrix,
            labels=np.empty(0),
            loss=chosen,
            ridge=ridge,
            weights=weights,
            preparation=preparation,
            coding=Coding(),
        )
        problem = problem.labelled(y, positive) if needs_labels else problem
        longest = np.sqrt(problem.norms.max())
        if longest or has_entries(matrix):  # a tiny row's squared length underflows to zero
            checks.size_in_range("the length of A's longest row", longest, "change A's units")
        return problem

    def labelled(self, y: Any, positive: object = None) -> Self:
        if y is None:
            raise InputError("the data has no labels: name a target")
        labels = as_labels(y, self.n)
        coding = Coding.fit(labels, self.loss, positive)
        checks.largest_in_range("y", encoded := coding.encode(labels))
        return replace(self, labels=encoded, coding=coding)

    def shifted(self, constant: np.ndarray) -> Self:
        """The problem whose predictions are a_iᵀx + constant, with an entry for each output.

        At x = 0 it predicts the constant. So runs start from the constant, and ridge favours it.
        """
        if self.loss.classification:
            return replace(self, offsets=constant)
        return replace(self, labels=self.labels - constant)  # this rounds less than offsets do

    @property
    def n(self) -> int:
        return self.matrix.shape[0]

    @property
    def outputs(self) -> int:
        """The number of predictions for one row: 1, or one for each class."""
        if self.loss.labels != "multiclass":
            return 1
        return len(self.coding.classes) if self.coding.positive is None else 2

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of a point x."""
        d = self.matrix.shape[1]
        return (d,) if self.outputs == 1 else (d, self.outputs)

    @lazy
    def rows(self) -> Rows:
        return as_rows(self.matrix)

    @lazy
    def norms(self) -> np.ndarray:
        """The ‖a_i‖²."""
        return squared_norms(self.matrix)

    @lazy
    def row_constants(self) -> np.ndarray:
        """The L_i of a smooth loss, or the G_i² of a nonsmooth one."""
        constants = self.loss.constant * checks.weights(self.weights, self.n)
        return constants if self.loss.smooth else constants**2

    @lazy
    def targets(self) -> Targets:
        weights = np.empty(0) if self.weights is None else self.weights
        offsets = np.empty(0) if self.offsets is None else self.offsets
        return Targets(
            loss=CODES[self.loss.name],
            classes=self.outputs,
            labels=self.labels,
            weights=weights,
            offsets=offsets,
        )

    @property
    def start(self) -> np.ndarray:
        """Where runs start, unless they are given another point."""
        return np.zeros(self.shape)

    @lazy
    def at_zero(self) -> float:
        """f(0), where runs start."""
        return self.objective(np.zeros(self.shape))

    def point(self, name: str, x: ArrayLike | None) -> np.ndarray:
        """A user's point, for a problem with `all_columns`; None is zero."""
        return np.zeros(self.shape) if x is None else checks.vector(name, x, *self.shape)

    def objective(self, x: np.ndarray) -> float:
        return float(self.objectives(self.packed(x), 1)[0])

    def evaluate(self, x: np.ndarray) -> Evaluation:
        packed, total = self.packed(x), self.packed_zeros()
        duals = np.empty((self.n, packed[0].size))
        (loss,) = mean_loss(self.rows, self.targets, 1, packed, duals, total)
        gradient = self.unpacked(total) / self.n + self.ridge * x
        penalty = self.ridge / 2 * np.vdot(x, x) if self.ridge else 0.0
        return Evaluation(float(loss + penalty), gradient, duals[:, : self.outputs])

    def mean_gradient(self, rows: np.ndarray, x: np.ndarray) -> np.ndarray:
        """The mean ∇f_i(x) of these rows. The caller checks the row numbers and x's shape."""
        return mean_gradient(self.rows, self.targets, self.ridge, rows, x)

    # The rest is for iterates in the kernels' layout, which kernels/outputs.py describes.

    def packed(self, x: np.ndarray, runs: int = 1) -> np.ndarray:
        """A copy of x for each run."""
        if (used := runs * self.outputs) == 1:
            return np.array(x, np.float64)
        packed = self.packed_zeros(runs)
        packed[:, :used] = np.tile(x.reshape(len(x), -1), runs)
        return packed

    def packed_zeros(self, runs: int = 1) -> np.ndarray:
        d, used = self.matrix.shape[1], runs * self.outputs
        if used == 1:
            return np.zeros(d)
        if d * self.outputs > MAX_WEIGHTS:
            raise InputError(f"columns times classes must be at most {MAX_WEIGHTS:,}")
        width = -(-used // LANES) * LANES
        # Aligned, so that LANES numbers fill two cache lines instead of touching three.
        flat = np.zeros(d * width + LANES)
        first = -flat.ctypes.data % (LANES * flat.itemsize) // flat.itemsize
        return flat[first : first + d * width].reshape(d, width)

    def unpacked(self, packed: np.ndarray) -> np.ndarray:
        """The first run's point."""
        return packed.reshape(len(packed), -1)[:, : self.outputs].reshape(self.shape)

    def objectives(self, packed: np.ndarray, runs: int) -> np.ndarray:
        no_duals = np.empty((0, packed[0].size))
        losses = mean_loss(self.rows, self.targets, runs, packed, no_duals, packed)
        if not self.ridge:
            return losses
        squares = np.einsum("i...,i...->...", packed, packed).ravel()[: runs * self.outputs]
        return losses + self.ridge / 2 * squares.reshape(runs, -1).sum(axis=1)

    def pair_signs(self, order: np.ndarray, packed: np.ndarray) -> np.ndarray:
        return pair_signs(self.rows, self.targets, order, packed, np.zeros_like(packed))


def inner(a: np.ndarray, b: np.ndarray) -> float:
    return np.einsum("i,i", a.ravel(), b.ravel())  # not BLAS, whose threads are slow to start


def length(x: np.ndarray) -> float:
    return np.sqrt(inner(x, x))


def _warn_of_index(A: Any) -> None:
    for name in column_names(A) if is_frame(A) else ():
        if INDEX_NAME.fullmatch(str(name)):
            message = f"the column {name!r} is read as a feature: drop it if it is a row index"
            warnings.warn(message, stacklevel=4)
