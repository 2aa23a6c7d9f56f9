"""The estimators' proved gap and class weights, against scikit-learn and SciPy."""

import warnings

import numpy as np
import pytest
from literal import FORMULAS
from pytest import approx
from scipy import optimize, sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

import shuffled_sgd as ss
from shuffled_sgd.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")

N, RIDGE = 200, 0.3
RNG = np.random.default_rng(0)
X = RNG.standard_normal((N, 3))
Z = X @ RNG.standard_normal((3, 3)) + RNG.standard_normal((N, 3)) + [2, 0, -1]
WEIGHTS = RNG.integers(0, 4, N) * 7.0
RARE, CLASSES = Z[:, 0] < 0.5, Z.argmax(axis=1)


def true_gap(model, t, loss, centre):
    """Ridge draws the intercept towards `centre`."""

    def f(x):
        x = x.reshape(4, -1).squeeze()
        mean = np.average(FORMULAS[loss](X @ x[:3] + x[3] + centre, t), weights=WEIGHTS)
        return mean + RIDGE / 2 * np.sum(x**2)

    x = np.vstack([np.atleast_2d(model.coef_).T, model.intercept_ - centre]).ravel()
    return f(x) - optimize.minimize(f, x, tol=1e-12).fun


def shares(labels):
    return np.bincount(labels, WEIGHTS) / WEIGHTS.sum()


CASES = {
    "logistic": (RARE, 2.0 * RARE - 1, np.diff(np.log(shares(RARE)))[0]),
    "softmax": (CLASSES, CLASSES, np.log(shares(CLASSES)) - np.log(shares(CLASSES)).mean()),
    "squared": (Z[:, 0], Z[:, 0], np.average(Z[:, 0], weights=WEIGHTS)),
}


@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    "options", [{"epochs": 100}, {"step": "measured", "certify": True}, {"step": 1e-3, "tol": 0.1}]
)
@pytest.mark.parametrize("loss", CASES)
def test_the_gap_holds_with_weights_and_an_intercept(loss, options, storage):
    y, t, centre = CASES[loss]
    kind = ss.ShuffledSGDRegressor if loss == "squared" else ss.ShuffledSGDClassifier
    model = kind(loss, ridge=RIDGE, scale="none", **options).fit(storage(X), y, WEIGHTS)
    gap = true_gap(model, t, loss, centre)
    assert gap <= model.dual_gap_ < 3 * gap + 1e-4
    assert (model.n_iter_ < 100) == ("tol" in options)


def test_the_gap_is_only_there_when_asked_for():
    assert ss.ShuffledSGDClassifier(step="measured").fit(X, RARE).dual_gap_ is None
    model = ss.ShuffledSGDClassifier("hinge", tol=0.01).fit(X, CLASSES)
    assert model.dual_gap_.shape == model.step_.shape == (3,)


def test_without_ridge_the_gap_is_no_bound_within_a_radius():
    model = ss.ShuffledSGDRegressor(step=1e-7, ridge=0, certify=True).fit(X, y := X[:, 0])
    assert model.dual_gap_ == approx(np.mean((model.predict(X) - y) ** 2) / 2)  # inf f = 0
    with pytest.raises(InputError, match="tol needs ridge"):
        ss.ShuffledSGDRegressor(ridge=0, tol=0.1).fit(X, y)


def test_the_gap_covers_the_rounding_of_a_huge_intercept():
    y = 2.0**53 + 2 * np.array([0, 0, 0, 1, 1, 0, 0, 1.0])
    model = ss.ShuffledSGDRegressor(step="auto", ridge=1e-3, epochs=3000).fit(np.zeros((8, 1)), y)
    assert model.dual_gap_ > 0.99 * (np.mean((y - model.intercept_) ** 2) - np.var(y - y[0])) / 2


@pytest.mark.parametrize("loss", ["huber", "absolute"])
def test_a_huge_outlier_spoils_neither_the_model_nor_its_gap(loss):
    def fit(outlier, **options):
        return ss.ShuffledSGDRegressor(loss, **options).fit(X, np.r_[outlier, Z[1:, 0]])

    near, far = fit(1e3, epochs=100), fit(1e30, epochs=100)
    assert far.coef_ == approx(near.coef_, abs=0.01) and far.dual_gap_ < 0.1
    # With so little ridge, the optimum might predict the outlier.
    with pytest.warns(ConvergenceWarning, match="ridge is tiny"):
        assert fit(1e30, step="measured", ridge=1e-40, certify=True).dual_gap_ > 1e27


def test_a_missed_tolerance_is_a_warning():
    with pytest.warns(ConvergenceWarning, match="above tol=1e-09"):
        ss.ShuffledSGDClassifier(step="auto", tol=1e-9, epochs=3).fit(X, RARE)


@pytest.mark.parametrize("class_weight", ["balanced", {"rare": 5.0}])
def test_class_weights_are_those_of_logistic_regression(class_weight):
    y, options = np.where(RARE, "rare", "usual"), {"class_weight": class_weight}
    ours = ss.ShuffledSGDClassifier(
        step="measured", average="late", epochs=2000, fit_intercept=False, **options
    )
    peer = LogisticRegression(fit_intercept=False, tol=1e-10, **options)
    ours.fit(X, y, WEIGHTS / 20)
    # scikit-learn 1.7.0 gives SciPy a deprecated option.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        peer.fit(X, y, WEIGHTS / 20)
    assert ours.coef_ == approx(peer.coef_, abs=1e-3)
    assert ours.predict_log_proba(X) == approx(peer.predict_log_proba(X), abs=1e-2)


def test_a_class_without_weight_can_be_balanced():
    model = ss.ShuffledSGDClassifier(class_weight="balanced").fit(X, CLASSES, CLASSES < 2)
    assert set(model.predict(X)) == {0, 1}


@pytest.mark.parametrize("class_weight", ["equal", {True: -1.0}, {7: 2.0}, {True: 0, False: 0}])
def test_bad_class_weights_are_refused(class_weight):
    with pytest.raises(InputError, match="weight"):
        ss.ShuffledSGDClassifier(class_weight=class_weight).fit(X, RARE)


@pytest.mark.parametrize("y", [RARE, CLASSES])
def test_log_probabilities_stay_finite(y):
    model = ss.ShuffledSGDClassifier().fit(X, y)
    assert np.exp(model.predict_log_proba(X)) == approx(model.predict_proba(X))
    assert model.predict_proba(1e4 * X).min() == 0
    assert np.isfinite(model.predict_log_proba(1e4 * X)).all()
    assert not hasattr(ss.ShuffledSGDClassifier("hinge"), "predict_log_proba")
