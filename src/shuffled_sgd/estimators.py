"""The solver behind scikit-learn's interface."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from inspect import signature
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from shuffled_sgd.definitions.choices import named
from shuffled_sgd.definitions.losses import LOSSES, Loss
from shuffled_sgd.definitions.step_rules import BEST_BOUND
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs import checks
from shuffled_sgd.inputs.dominance import scale_mismatch
from shuffled_sgd.inputs.label_coding import distinct_labels
from shuffled_sgd.kernels.compiled_losses import values
from shuffled_sgd.orders import SchemeLike
from shuffled_sgd.solver.constant_model import (
    best_constant,
    mean_curvature,
    with_far_labels_clipped,
)
from shuffled_sgd.solver.dual_bound import loss_at_most
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.run import Run
from shuffled_sgd.solver.sgd import solve
from shuffled_sgd.solver.wide_gap import gap_warning
from shuffled_sgd.theory.step_choice import choose_step

_ROW_VISITS = 200_000  # by default, within the limits on the epochs
_EPOCHS = 5, 100
_ANY_AVERAGE = "steps", "late"  # with "best-bound": the default, and one that no theorem covers


def default_epochs(n: int) -> int:
    return int(np.clip(_ROW_VISITS // n, *_EPOCHS))


class _Fit(NamedTuple):
    weights: np.ndarray
    step: float  # of the last epoch
    epochs: int
    gap: float | None
    wide_gap: str | None  # the warning about it
    worse_than_start: bool


class _ShuffledSGD(BaseEstimator):
    def __init__(
        self,
        loss: str | None = None,
        *,
        step: float | str = "measured",
        epochs: int | None = None,
        ridge: float | None = None,
        fit_intercept: bool = True,
        scheme: SchemeLike = "rr",
        batch_size: int = 1,
        average: str | None = "steps",
        random_state: Any = 0,
        tol: float | None = None,
        certify: bool = False,
    ) -> None:
        self.loss = loss
        self.step = step
        self.epochs = epochs
        self.ridge = ridge
        self.fit_intercept = fit_intercept
        self.scheme = scheme
        self.batch_size = batch_size
        self.average = average
        self.random_state = random_state
        self.tol = tol
        self.certify = certify

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle from an earlier release gets the defaults of what has been added since."""
        added = {name: each.default for name, each in signature(type(self)).parameters.items()}
        if "coef_" in state:
            added["dual_gap_"] = None
        super().__setstate__(added | state)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _loss(self, default: str, classification: bool) -> Loss:
        offered = {n: loss for n, loss in LOSSES.items() if loss.classification == classification}
        return named("loss", default if self.loss is None else self.loss, offered)

    def _checked(self, *data: Any, **options: Any) -> Any:
        with _as_input_error():
            return validate_data(self, *data, accept_sparse="csr", dtype=np.float64, **options)

    def _fit(self, X: Any, targets: list[np.ndarray], loss: Loss, weights: np.ndarray) -> None:
        """One run for each target. `coef_` gets a row for each output of each run."""
        relative = None if np.ptp(weights) == 0 else weights / weights.mean()
        options: dict[str, Any] = {"sample_weight": relative, "needs_labels": False}
        unlabelled = Problem.of(X, None, loss.name, 0.0, self.fit_intercept, **options)
        plan = self._plan(unlabelled.n)
        fits = [self._fit_one(unlabelled.labelled(t), plan, weights.sum()) for t in targets]
        if warning := _warning(unlabelled, fits):
            warnings.warn(warning, ConvergenceWarning, stacklevel=3)
        points, steps, epochs, gaps, *_ = zip(*fits, strict=True)
        x = np.column_stack(points).T
        self.coef_ = x[:, : X.shape[1]].copy()
        self.intercept_ = x[:, -1].copy() if self.fit_intercept else np.zeros(len(x))
        self.step_ = steps[0] if len(fits) == 1 else np.array(steps)
        self.dual_gap_ = gaps[0] if len(fits) == 1 or gaps[0] is None else np.array(gaps)
        self.n_iter_ = max(epochs)

    def _plan(self, n: int) -> Plan:
        epochs = default_epochs(n) if self.epochs is None else self.epochs
        seed: Any = self.random_state
        if not isinstance(seed, Integral):
            with _as_input_error():
                seed = check_random_state(seed).randint(2**31)
        # A fold may have fewer rows than a batch.
        b = min(checks.whole_number("batch_size", self.batch_size, 1), n)
        average = self.average
        if isinstance(self.step, str) and self.step == BEST_BOUND.name and average in _ANY_AVERAGE:
            average = None  # which leaves the choice to the bound
        return Plan.of(
            n, epochs, self.scheme, b, seed, None, average, certify=self.certify, tol=self.tol
        )

    def _fit_one(self, problem: Problem, plan: Plan, rows: float) -> _Fit:
        """A run for one target. A weight counts as so many of the `rows`."""
        constant = best_constant(problem) if self.fit_intercept else None
        problem = problem if constant is None else problem.shifted(constant)
        clipped = with_far_labels_clipped(problem)
        ridge = checks.ridge(mean_curvature(clipped) / rows if self.ridge is None else self.ridge)
        clipped = replace(clipped, ridge=ridge)
        chosen = choose_step(clipped, plan, self.step, short_sweep=True)
        run = solve(clipped, chosen.plan, chosen.step)
        x = (run.x_average if chosen.plan.average else run.x).copy()
        if run.status == "diverged":
            raise InputError(". Also, ".join(filter(None, [run.warning(), _unscaled(problem)])))
        wide_gap = _wide_gap(clipped, chosen.plan, run)
        worse = not chosen.plan.steered and clipped.objective(x) > 1.01 * clipped.at_zero

        weights, gap = problem.preparation.on_all_columns(x), None
        if constant is not None:
            weights[-1] += (centre := constant.reshape(x[-1].shape))
            x[-1] = weights[-1] - centre  # with the rounding of that sum
        if run.lower_bound is not None:
            gap = _gap(replace(problem, ridge=ridge), clipped, x, run.lower_bound)
        return _Fit(weights, float(run.steps[-1]), len(run.steps), gap, wide_gap, worse)

    def _predictions(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._checked(X, reset=False) @ self.coef_.T + self.intercept_


class ShuffledSGDClassifier(ClassifierMixin, _ShuffledSGD):
    """A linear classifier, trained by shuffled SGD at a step that it chooses. Scale X first.

    Parameters
    ----------
    loss : str, optional
        A classification loss. By default logistic for two classes, and softmax for more. A binary
        loss takes each of more classes against the rest.
    step : float or str
        A number, or a step rule: "auto" adjusts the step during one run and proves its gap,
        "measured" reaches the lowest loss in a short sweep of trial runs, and "best-bound" has the
        lowest proved bound on the loss.
    epochs : int, optional
        By default enough to visit 200,000 rows, but from 5 to 100.
    ridge : float, optional
        λ in the penalty (λ/2)‖x‖². By default one over the number of rows, or over the sum of
        their weights, like `LogisticRegression`'s C = 1.
    fit_intercept : bool
        The intercept starts at the constant prediction with the lowest loss, such as the log odds
        of the classes, and ridge draws it towards that.
    scheme, batch_size
        As in `sgd`.
    average : {"steps", "epochs", "late"} or None
        The average that becomes the model; None is the last iterate. "best-bound" needs an
        average that a theorem covers: it keeps "epochs", and for any other value takes whichever
        of "steps" and "epochs" has the lower bound. "auto" and `tol` always take "late".
    random_state : int, RandomState or None
        An int is the `seed` of `sgd`.
    tol : float, optional
        Stop once the proved gap is at most this share of the loss, and warn if the epochs run out
        first. It needs ridge.
    certify : bool
        Work out `dual_gap_`, and warn if the gap is wide. "auto" and `tol` always do.
    class_weight : dict or "balanced", optional
        Multiplies the weight of each class's rows. "balanced" gives all classes one total weight.

    Attributes
    ----------
    classes_ : ndarray of shape (C,)
    coef_ : ndarray of shape (C, d), or (1, d) for two classes
    intercept_ : ndarray of shape (C,), or (1,) for two classes
    step_ : float, or ndarray of shape (C,) for each class against the rest
        With "auto", that of the last epoch.
    dual_gap_ : float, ndarray of shape (C,) for each class against the rest, or None
        Proved: the model's training loss, with its ridge, is at most this far above the lowest
        possible. With `ridge=0` nothing better than the loss itself can be proved.
    n_iter_ : int
        The epochs that were run.
    """

    def __init__(
        self,
        loss: str | None = None,
        *,
        step: float | str = "measured",
        epochs: int | None = None,
        ridge: float | None = None,
        fit_intercept: bool = True,
        scheme: SchemeLike = "rr",
        batch_size: int = 1,
        average: str | None = "steps",
        random_state: Any = 0,
        tol: float | None = None,
        certify: bool = False,
        class_weight: Mapping[Any, float] | str | None = None,
    ) -> None:
        super().__init__(
            loss,
            step=step,
            epochs=epochs,
            ridge=ridge,
            fit_intercept=fit_intercept,
            scheme=scheme,
            batch_size=batch_size,
            average=average,
            random_state=random_state,
            tol=tol,
            certify=certify,
        )
        self.class_weight = class_weight

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Choose the step and train.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d)
        y : array-like of shape (n,)
        sample_weight : array-like of shape (n,), optional

        Returns
        -------
        self
        """
        X, labels = self._checked(X, y)
        with _as_input_error():
            check_classification_targets(labels)
        classes, codes = distinct_labels(labels)
        if len(classes) < 2:
            raise InputError("classification needs two classes, but y has one class")
        loss = self._loss("softmax" if len(classes) > 2 else "logistic", classification=True)
        against_rest = loss.labels == "binary" and len(classes) > 2
        targets = [codes == k for k in range(len(classes))] if against_rest else [codes]
        weights = _weights(sample_weight, len(codes))
        if self.class_weight is not None:
            weights = _weights(
                weights * self._class_weights(classes, labels, weights)[codes], len(codes)
            )
        self._fit(X, targets, loss, weights)
        if len(self.coef_) == 2:  # only the difference between two classes' predictions counts
            self.coef_, self.intercept_ = np.diff(self.coef_, axis=0), np.diff(self.intercept_)
        self.classes_, self._loss_name = classes, loss.name
        return self

    def _class_weights(self, classes: np.ndarray, labels: Any, weights: np.ndarray) -> np.ndarray:
        # "balanced" divides by a class's total weight, which may be zero.
        with _as_input_error(), np.errstate(divide="ignore"):
            found = compute_class_weight(
                self.class_weight, classes=classes, y=labels, sample_weight=weights
            )
        if self.class_weight == "balanced":
            found[np.isinf(found)] = 0.0
        return checks.weights(found, len(classes), "class_weight")

    def decision_function(self, X: Any) -> np.ndarray:
        """The linear predictions.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d)

        Returns
        -------
        ndarray of shape (n, C), or (n,) for two classes, where positive stands for `classes_[1]`
        """
        z = self._predictions(X)
        return z[:, 0] if len(self.classes_) == 2 else z

    def predict(self, X: Any) -> np.ndarray:
        """The class with the highest prediction.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d)

        Returns
        -------
        ndarray of shape (n,)
        """
        z = self.decision_function(X)
        return self.classes_[z.argmax(axis=1) if z.ndim == 2 else (z > 0).astype(int)]

    @available_if(lambda self: self._loss("logistic", classification=True).likelihood)
    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class, for a loss that is a negative log-likelihood.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d)

        Returns
        -------
        ndarray of shape (n, C)
        """
        return special.softmax(self._log_odds(X), axis=1)

    @available_if(lambda self: self._loss("logistic", classification=True).likelihood)
    def predict_log_proba(self, X: Any) -> np.ndarray:
        """The logarithm of `predict_proba`, which stays finite where that rounds to zero.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d)

        Returns
        -------
        ndarray of shape (n, C)
        """
        return special.log_softmax(self._log_odds(X), axis=1)

    def _log_odds(self, X: Any) -> np.ndarray:
        """The classes' log probabilities, but for a constant in each row."""
        z, loss = self._predictions(X), LOSSES[self._loss_name]
        if len(self.classes_) == 2:
            z = np.hstack([-z, z]) / (1 if loss.labels == "binary" else 2)
        return -values(loss, z, 1.0) if loss.labels == "binary" else z


class ShuffledSGDRegressor(RegressorMixin, _ShuffledSGD):
    """A linear regressor, trained by shuffled SGD at a step that it chooses. Scale X first.

    Parameters
    ----------
    loss : str, optional
        A regression loss, by default squared.
    ridge : float, optional
        By default as in `ShuffledSGDClassifier`, like `Ridge`'s alpha = 1. For Huber and
        absolute loss it shrinks as y grows, so that y's unit does not matter.
    fit_intercept : bool
        The intercept starts at the constant prediction with the lowest loss, and ridge draws it
        towards that. It is the mean of y for squared loss, and the median for absolute loss.
    step, epochs, scheme, batch_size, average, random_state, tol, certify
        As in `ShuffledSGDClassifier`.

    Attributes
    ----------
    coef_ : ndarray of shape (d,)
    intercept_ : float
    step_, dual_gap_, n_iter_
        As in `ShuffledSGDClassifier`.
    """

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Choose the step and train.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d)
        y : array-like of shape (n,)
        sample_weight : array-like of shape (n,), optional

        Returns
        -------
        self
        """
        X, labels = self._checked(X, y, y_numeric=True)
        labels = checks.vector("y", labels, len(labels))
        loss = self._loss("squared", classification=False)
        self._fit(X, [labels], loss, _weights(sample_weight, len(labels)))
        self.coef_, self.intercept_ = self.coef_[0], self.intercept_[0]
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The linear predictions.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d)

        Returns
        -------
        ndarray of shape (n,)
        """
        return self._predictions(X)


def _warning(problem: Problem, fits: list[_Fit]) -> str | None:
    """One warning for all the runs. That of a wide gap names its own cause."""
    if warning := next((fit.wide_gap for fit in fits if fit.wide_gap), None) or _unscaled(problem):
        return warning
    if any(fit.worse_than_start for fit in fits):
        return "the model fits worse than at its start: take a smaller step, or scale X"
    return None


def _unscaled(problem: Problem) -> str | None:
    mismatch = scale_mismatch(problem.matrix, problem.preparation.intercept)
    return mismatch and f"{mismatch}: scale X first, for example with StandardScaler"


def _wide_gap(problem: Problem, plan: Plan, run: Run) -> str | None:
    """A run's own warning is about its average, but the model may be its last iterate."""
    if plan.average or run.lower_bound is None:
        return run.gap_warning
    gap = loss_at_most(problem, run.x) - run.lower_bound
    return gap_warning(problem, plan, replace(run, gap=gap))


def _gap(problem: Problem, clipped: Problem, x: np.ndarray, lower_bound: float) -> float:
    """A proved bound on f(x) − inf f, from the lower bound of a run on the clipped problem."""
    # Without ridge that bound holds only within a radius, and 0 has to serve.
    if problem.ridge:
        gap = loss_at_most(clipped, x) - lower_bound
        # The optimum is within √(2·gap/ridge) of x. If no prediction in that ball comes near a
        # clipped label, the two losses differ by a constant there, and have the same gap.
        reach = np.sqrt(problem.norms.max()) * (
            np.linalg.norm(x) + np.sqrt(2 * gap / problem.ridge)
        )
        if (np.abs(clipped.labels[clipped.labels != problem.labels]) > 2 * (reach + 1)).all():
            return gap
    return loss_at_most(problem, x)


def _weights(sample_weight: ArrayLike | None, n: int) -> np.ndarray:
    weights = checks.weights(sample_weight, n, "sample_weight")
    if not weights.any():
        raise InputError("every sample_weight is zero")
    return weights


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from error
