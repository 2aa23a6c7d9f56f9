"""The default ridge of the step "auto". docs/estimators.md explains the method."""

from dataclasses import dataclass

import numpy as np

from shuffled_sgd.inputs.label_coding import distinct_labels
from shuffled_sgd.inputs.matrix import times
from shuffled_sgd.solver.constant_model import mean_curvature
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.tools.fitting.spectrum import Spectrum, SpectrumCap

MAX_ENTRIES = 2**25  # rows times columns: 256 MiB as a dense matrix
MAX_WORK = 2**34  # that, times the smaller of the two numbers: a few seconds

_CONDITION = 10  # mean‖a_i‖²/ridge is at most so many times the number of rows
_FRACTIONS = 10 ** (-np.arange(29) / 4)  # of the largest ridge: from 1 down to 1e-7
_AS_GOOD = 1.02  # times the lowest leave-one-out error
_ROUNDING = 1e-12  # of a product with a row, relative to the row's length
_ORDINARY = 0.9  # the share of the labels that clipping leaves as they are


@dataclass(frozen=True)
class Ridge:
    """λ, and the change of variables after which the penalty is (λ/2)‖x‖², if there is one."""

    value: float
    cap: SpectrumCap | None = None


def default_ridge(problem: Problem, counts: np.ndarray, ignoring: list[int]) -> Ridge:
    """mean‖a_i‖²/(10n), or less where that predicts the labels of unseen rows better.

    Row i counts as `counts[i]` rows. The rows of `ignoring` have no say.
    """
    shares = counts.copy()
    shares[ignoring] = 0
    shares /= shares.sum()
    size = shares @ problem.norms
    largest = size / (_CONDITION * _number_of_rows(counts))
    curvature = mean_curvature(problem)
    if not size or not _can_search(problem):
        return Ridge(curvature * largest)

    shares = _with_duplicates_merged(problem, shares)
    spectrum = Spectrum.of(problem.matrix, shares, problem.preparation.intercept)
    fraction = min(
        _best_fraction(spectrum, targets, largest)
        for targets in _regression_targets(problem, shares)
    )
    if fraction == 1:
        return Ridge(curvature * largest)
    if problem.loss.likelihood:
        # The search was for squared loss. A flatter loss needs less ridge for the same effect.
        fraction = max(fraction * _class_variance(problem, shares), _FRACTIONS[-1])
    # The epochs grow with the rows' size over the ridge, so the size must fall as the ridge does.
    return Ridge(curvature * largest * fraction, spectrum.capped(size * fraction))


def _number_of_rows(counts: np.ndarray) -> float:
    """The sum of the weights, with limits, so that tiny or huge ones still give a useful ridge."""
    given = counts[counts > 0]
    return float(np.clip(given.sum(), len(given), 10 * given.sum() / np.median(given)))


def _can_search(problem: Problem) -> bool:
    """Only the shape decides, so that dense and sparse storage give the same model."""
    n, d = problem.n, problem.preparation.width
    is_scaled = problem.preparation.scale in ("median", "standardise")
    return is_scaled and n * d <= MAX_ENTRIES and n * d * min(n, d) <= MAX_WORK


def _with_duplicates_merged(problem: Problem, shares: np.ndarray) -> np.ndarray:
    """Among equal rows with equal labels, one gets the shares of all.

    They are then left out together. Otherwise each would be predicted from its own copy, and the
    lowest ridge would seem best.
    """
    direction = np.random.default_rng(0).standard_normal(problem.matrix.shape[1:])
    fingerprints = times(problem.matrix, direction)
    order = np.lexsort((fingerprints, problem.labels))
    has_same_label = np.diff(problem.labels[order]) == 0
    has_same_row = np.diff(fingerprints[order]) <= _ROUNDING * np.sqrt(problem.norms[order][1:])
    group_starts = np.flatnonzero(np.r_[True, ~(has_same_label & has_same_row)])
    merged = np.zeros(problem.n)
    merged[order[group_starts]] = np.add.reduceat(shares[order], group_starts)
    return merged


def _regression_targets(problem: Problem, shares: np.ndarray) -> list[np.ndarray]:
    """The labels as matrices of numbers, each for one search."""
    labels, loss = problem.labels[:, None], problem.loss
    if loss.labels == "multiclass":
        return [(labels == np.arange(problem.outputs)).astype(float)]
    if loss.classification or not loss.bounded_derivative:
        return [labels]
    # Huber and absolute loss are chosen for labels with outliers, whose squared errors would hide
    # the signal. But the largest labels may be the signal, so both versions are searched.
    limit = np.quantile(np.abs(problem.labels), _ORDINARY, method="inverted_cdf", weights=shares)
    return [labels, labels.clip(-limit, limit)]


def _best_fraction(spectrum: Spectrum, targets: np.ndarray, largest: float) -> float:
    """The largest ridge whose error is about the lowest, as a fraction of `largest`."""
    errors = spectrum.leave_one_out_errors(targets, largest * _FRACTIONS)
    as_good = _FRACTIONS[errors <= _AS_GOOD * errors.min()]
    return float(as_good[0]) if as_good.size else 1.0  # with one row, every error is NaN


def _class_variance(problem: Problem, shares: np.ndarray) -> float:
    """The mean of p·(1 − p) over the classes' shares p: a log loss's curvature at the start."""
    _, classes = distinct_labels(problem.labels)
    p = np.bincount(classes, shares)
    return float(np.mean(p * (1 - p)))
