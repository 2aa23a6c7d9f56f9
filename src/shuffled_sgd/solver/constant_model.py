"""The best constant prediction, and the size of its errors. A fit starts from both."""

from bisect import bisect_left
from dataclasses import replace

import numpy as np
from scipy import optimize

from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs import checks
from shuffled_sgd.inputs.label_coding import distinct_labels
from shuffled_sgd.kernels.compiled_losses import derivatives
from shuffled_sgd.solver.problem import Problem

_ORDINARY = 0.9  # the share of the errors whose size counts in full
_FAR = 1e9  # times the largest of those


def best_constant(problem: Problem) -> np.ndarray:
    """The prediction, one for each output, that has the lowest mean loss if every row gets it."""
    loss, weights = problem.loss, checks.weights(problem.weights, problem.n)
    labels, places = distinct_labels(problem.labels)
    shares = np.bincount(places, weights) / weights.sum()
    if loss.classification and len(labels) == 1:
        raise InputError("classification needs two classes, but every label is the same")
    if loss.likelihood:  # predict each class's share. One of zero would need an infinite constant.
        logs = np.log(np.maximum(shares, np.finfo(float).eps))
        return np.diff(logs) if loss.labels == "binary" else logs - logs.mean()

    labels, shares = labels[shares > 0], shares[shares > 0]
    if len(labels) == 1:
        return labels

    def derivative(z: float) -> float:
        return float(shares @ derivatives(loss, z, labels))

    # The mean loss is convex, and has its minimum between two neighbouring labels, or on one.
    above = bisect_left(labels, 0.0, 1, len(labels) - 1, key=derivative)
    low, high = labels[above - 1 : above + 1]
    if loss.smooth:
        tolerance = 1e-15 * min(high - low, 1.0)  # Huber's loss bends within 1 of a label
        return np.array([optimize.brentq(derivative, low, high, xtol=tolerance, maxiter=1000)])
    middle = (low + high) / 2  # between the labels, a nonsmooth loss is linear
    slope = derivative(middle)
    return np.array([middle if abs(slope) < 1e-12 else low if slope > 0 else high])


def mean_curvature(problem: Problem) -> float:
    """A regression loss's derivative over its error, at x = 0. It is 1 for other losses.

    For Huber and absolute loss it falls as the labels grow. Times it, a ridge suits labels in any
    unit, and so does a step divided by it. A few outliers do not move it.
    """
    if not (limit := _ordinary_error(problem)):
        return 1.0
    errors = np.minimum(np.abs(problem.labels), limit)
    weights = checks.weights(problem.weights, problem.n)
    return float(weights @ derivatives(problem.loss, errors, 0.0) / (weights @ errors))


def with_far_labels_clipped(problem: Problem, times: float = _FAR) -> Problem:
    """The same runs, but without a huge loss on one row that would round the others' away.

    That holds where the derivative is the same at any distant label, as for absolute loss.
    """
    far = times * _ordinary_error(problem)
    if not far or np.ptp(derivatives(problem.loss, [far / 2, far], 0.0)):
        return problem
    return replace(problem, labels=problem.labels.clip(-far, far))


def _ordinary_error(problem: Problem) -> float:
    """A high quantile of the errors at x = 0 that are not zero; 0 if none is, or for classes."""
    weights = checks.weights(problem.weights, problem.n) * (problem.labels != 0)
    if problem.loss.classification or not weights.any():
        return 0.0
    errors = np.abs(problem.labels)
    return float(np.quantile(errors, _ORDINARY, method="inverted_cdf", weights=weights))
