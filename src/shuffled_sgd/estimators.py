"""The solver behind scikit-learn's interface."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize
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
from shuffled_sgd.inputs.label_coding import distinct_labels
from shuffled_sgd.kernels.compiled_losses import values
from shuffled_sgd.messages import spelled
from shuffled_sgd.orders import SchemeLike
from shuffled_sgd.tools.fit import FitOptions, fit
from shuffled_sgd.tools.fitting.penalty import Penalty

# "best-bound" replaces these: the first is only the default, and no theorem covers the second.
_ANY_AVERAGE = "steps", "late"


@dataclass(repr=False, eq=False)
class _ShuffledSGD(BaseEstimator):
    loss: str | None = None
    _: KW_ONLY
    step: float | str = "auto"
    scale: str | None = None
    epochs: int | None = None
    ridge: float | None = None
    fit_intercept: bool = True
    scheme: SchemeLike = "rr"
    batch_size: int = 1
    average: str | None = "steps"
    random_state: Any = 0
    tol: float | None = None
    certify: bool = False

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Migrate a pickle of an earlier release. A parameter that it lacks gets its default."""
        if "coef_" in state:
            state = {"dual_gap_": None, "ridge_": None, "_unit_rows": False} | state
        if str(state["step"]) == "theorem":
            state = state | {"step": "sampled"}
        super().__setstate__(state)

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
        """Run one fit for each target. `coef_` gets a row for each output of each fit."""
        options = self._options(len(weights))
        names = getattr(self, "feature_names_in_", None)
        fits = [
            fit(X, target, loss.name, options, sample_weight=weights, column_names=names)
            for target in targets
        ]
        if warning := next((each.warning for each in fits if each.warning), None):
            warnings.warn(spelled(warning.parts), ConvergenceWarning, stacklevel=3)
        x = np.column_stack([each.preparation.on_all_columns(each.weights) for each in fits]).T
        self.coef_ = x[:, : X.shape[1]].copy()
        self.intercept_ = x[:, -1].copy() if fits[0].preparation.intercept else np.zeros(len(x))
        self.step_ = _one_or_array([float(each.run.steps[-1]) for each in fits])
        self.ridge_ = _one_or_array([float(each.penalty.ridge) for each in fits])
        self.dual_gap_ = _one_or_array([each.gap for each in fits])
        self.n_iter_ = max(len(each.run.steps) for each in fits)
        self._loss_name = loss.name
        self._unit_rows = self.scale == "unit-rows"
        # Dictionaries, so that a pickle does not depend on where the class `Penalty` lives.
        self._penalties = [vars(each.penalty) for each in fits]

    def _fitted_penalties(self) -> list[Penalty]:
        check_is_fitted(self)
        if self.ridge_ is None:
            raise InputError("this model's release did not store its ridge: fit it again")
        return [Penalty(**fields) for fields in self._penalties]

    def _options(self, n: int) -> FitOptions:
        seed = self.random_state
        if not isinstance(seed, Integral):
            with _as_input_error():
                seed = check_random_state(seed).randint(2**31)
        average = self.average
        if str(self.step) == BEST_BOUND.name and average in _ANY_AVERAGE:
            average = None  # the bound chooses it
        batch_size = checks.whole_number("batch_size", self.batch_size, 1)
        return FitOptions(
            step=self.step,
            scale=self.scale,
            ridge=self.ridge,
            intercept=self.fit_intercept,
            epochs=self.epochs,
            tol=self.tol,
            certify=self.certify,
            scheme=self.scheme,
            batch_size=min(batch_size, n),  # a fold may have fewer rows than a batch
            seed=seed,
            average=average,
            short_sweep=True,
        )

    def _predictions(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = self._checked(X, reset=False)
        return (normalize(X) if self._unit_rows else X) @ self.coef_.T + self.intercept_


@dataclass(repr=False, eq=False, kw_only=True)
class ShuffledSGDClassifier(ClassifierMixin, _ShuffledSGD):
    """A linear classifier, trained by shuffled SGD. By default it scales X and proves its gap.

    Parameters
    ----------
    loss : str, optional
        A classification loss. By default logistic for two classes, and softmax for more. A binary
        loss takes each of more classes against the rest.
    step : float or str
        A number, or a step rule: "auto" adjusts the step during one run and proves its gap,
        "measured" reaches the lowest loss in a short sweep of trial runs, and "best-bound" has the
        lowest proved bound on the loss.
    scale : {"median", "standardise", "unit-rows", "none"}, optional
        By default "median" with "auto", and otherwise "none". `coef_` is in the units of X; with
        "unit-rows" it is for rows of unit length.
    epochs : int, optional
        Without `tol`, all are run. By default "auto" stops at `tol=0.001`, within 1,000 epochs.
        With another step or no ridge, the default is enough to visit 200,000 rows, from 5 to 100.
    ridge : float, optional
        λ in the penalty (λ/2)‖x‖², on the weights of the scaled columns. With "auto" the default
        is mean‖a_i‖²/(10n), or less where the labels ask for that; the penalty is then heavier
        along the rows' strongest directions. With another step the default is 1/n.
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
    ridge_ : float, or ndarray of shape (C,) for each class against the rest
        The λ that was used.
    dual_gap_ : float, ndarray of shape (C,) for each class against the rest, or None
        Proved: `training_loss` on the training rows is at most this far above its minimum over
        all `coef_` and `intercept_`. With `ridge=0` it is that loss itself.
    n_iter_ : int
        The epochs that were run.
    """

    class_weight: Mapping[Any, float] | str | None = None

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train on the n rows of X, which is dense or sparse, and on their n labels."""
        X, labels = self._checked(X, y)
        with _as_input_error():
            check_classification_targets(labels)
        classes, codes = distinct_labels(labels)
        if len(classes) < 2:
            raise InputError("classification needs two classes, but y has one class")
        loss = self._loss("softmax" if len(classes) > 2 else "logistic", classification=True)
        against_rest = loss.labels == "binary" and len(classes) > 2
        targets = [codes == k for k in range(len(classes))] if against_rest else [codes]
        self._fit(X, targets, loss, self._row_weights(classes, labels, sample_weight))
        if len(self.coef_) == 2:  # only the difference between two classes' predictions counts
            self.coef_, self.intercept_ = np.diff(self.coef_, axis=0), np.diff(self.intercept_)
        self.classes_ = classes
        return self

    def training_loss(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float | np.ndarray:
        """The loss that `fit` minimised, at the present `coef_` and `intercept_`.

        It is the weighted mean loss on these rows plus the fit's penalty. Give it the arguments
        of `fit` to check `dual_gap_`. Each class against the rest has a loss of its own.
        """
        penalties = self._fitted_penalties()
        loss = LOSSES[self._loss_name]
        _, labels = self._checked(X, y, reset=False)
        is_class = labels[:, None] == self.classes_
        if not is_class.any(axis=1).all():
            raise InputError("y has a class that the model was not trained on")
        weights = self._row_weights(self.classes_, labels, sample_weight)
        z, coef, intercept = self._predictions(X), self.coef_.T, self.intercept_

        if loss.labels == "multiclass":
            if len(self.classes_) == 2:  # `fit` kept the difference of two opposite outputs
                halves = np.array([-0.5, 0.5])
                z, coef, intercept = z * halves, coef * halves, intercept * halves
            losses = -special.log_softmax(z, axis=1)[is_class]
            return float(np.average(losses, weights=weights)) + penalties[0].at(coef, intercept)

        is_positive = is_class[:, 1:] if len(self.classes_) == 2 else is_class
        losses = values(loss, z, np.where(is_positive, 1.0, -1.0))
        means = np.average(losses, axis=0, weights=weights)
        return _one_or_array(
            [
                float(means[k]) + penalty.at(coef[:, [k]], intercept[[k]])
                for k, penalty in enumerate(penalties)
            ]
        )

    def _row_weights(
        self, classes: np.ndarray, labels: np.ndarray, sample_weight: ArrayLike | None
    ) -> np.ndarray:
        """Each row's sample weight times its class's weight."""
        weights = _weights(sample_weight, len(labels))
        if self.class_weight is None:
            return weights
        # "balanced" divides by a class's total weight, which may be zero.
        with _as_input_error(), np.errstate(divide="ignore"):
            by_class = compute_class_weight(
                self.class_weight, classes=classes, y=labels, sample_weight=weights
            )
        if self.class_weight == "balanced":
            by_class[np.isinf(by_class)] = 0.0
        by_class = checks.weights(by_class, len(classes), "class_weight")
        return _weights(weights * by_class[np.searchsorted(classes, labels)], len(labels))

    def decision_function(self, X: Any) -> np.ndarray:
        """The linear predictions, n × C. Two classes have one each, positive for `classes_[1]`."""
        z = self._predictions(X)
        return z[:, 0] if len(self.classes_) == 2 else z

    def predict(self, X: Any) -> np.ndarray:
        """For each row, the class with the highest prediction."""
        z = self.decision_function(X)
        return self.classes_[z.argmax(axis=1) if z.ndim == 2 else (z > 0).astype(int)]

    @available_if(lambda self: self._loss("logistic", classification=True).likelihood)
    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class, n × C, for a loss that is a negative log-likelihood."""
        return special.softmax(self._log_odds(X), axis=1)

    @available_if(lambda self: self._loss("logistic", classification=True).likelihood)
    def predict_log_proba(self, X: Any) -> np.ndarray:
        """The logarithm of `predict_proba`, which stays finite where that rounds to zero."""
        return special.log_softmax(self._log_odds(X), axis=1)

    def _log_odds(self, X: Any) -> np.ndarray:
        """The classes' log probabilities, up to a constant in each row."""
        z, loss = self._predictions(X), LOSSES[self._loss_name]
        if len(self.classes_) == 2:
            z = np.hstack([-z, z]) / (1 if loss.labels == "binary" else 2)
        return -values(loss, z, 1.0) if loss.labels == "binary" else z


class ShuffledSGDRegressor(RegressorMixin, _ShuffledSGD):
    """A linear regressor, trained by shuffled SGD. By default it scales X and proves its gap.

    Parameters
    ----------
    loss : str, optional
        A regression loss, by default squared.
    ridge : float, optional
        By default as in `ShuffledSGDClassifier`. For Huber and absolute loss it shrinks as y
        grows, so that y's unit does not matter.
    fit_intercept : bool
        The intercept starts at the constant prediction with the lowest loss, and ridge draws it
        towards that. It is the mean of y for squared loss, and the median for absolute loss.
    step, scale, epochs, scheme, batch_size, average, random_state, tol, certify
        As in `ShuffledSGDClassifier`.

    Attributes
    ----------
    coef_ : ndarray of shape (d,)
    intercept_ : float
    step_, ridge_, dual_gap_, n_iter_
        As in `ShuffledSGDClassifier`.
    """

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train on the n rows of X, which is dense or sparse, and on their n labels."""
        X, labels = self._checked(X, y, y_numeric=True)
        labels = checks.vector("y", labels, len(labels))
        loss = self._loss("squared", classification=False)
        self._fit(X, [labels], loss, _weights(sample_weight, len(labels)))
        self.coef_, self.intercept_ = self.coef_[0], self.intercept_[0]
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The linear prediction for each row."""
        return self._predictions(X)

    def training_loss(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The loss that `fit` minimised, at the present `coef_` and `intercept_`.

        It is the weighted mean loss on these rows plus the fit's penalty. Give it the arguments
        of `fit` to check `dual_gap_`.
        """
        (penalty,) = self._fitted_penalties()
        _, labels = self._checked(X, y, reset=False, y_numeric=True)
        labels = checks.vector("y", labels, len(labels))
        losses = values(LOSSES[self._loss_name], self._predictions(X), labels)
        mean = np.average(losses, weights=_weights(sample_weight, len(labels)))
        return float(mean) + penalty.at(self.coef_[:, None], np.array([self.intercept_]))


def _one_or_array(per_fit: list[Any]) -> Any:
    """The value of a single fit, an array for several, or None if the fits have no such value."""
    return per_fit[0] if len(per_fit) == 1 or per_fit[0] is None else np.array(per_fit)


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
