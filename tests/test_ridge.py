"""The default ridge finds signal in weak directions, and its proof is about the stated loss."""

import pickle
import warnings
from pathlib import Path

import numpy as np
import pytest
from literal import FORMULAS
from pytest import approx
from scipy import optimize, sparse
from sklearn.exceptions import ConvergenceWarning, InconsistentVersionWarning
from sklearn.linear_model import Ridge

import shuffled_sgd as ss
from shuffled_sgd.errors import InputError
from shuffled_sgd.tools.fit import fit
from shuffled_sgd.tools.fitting import ridge as ridge_module
from shuffled_sgd.tools.fitting.spectrum import Spectrum

pytestmark = pytest.mark.filterwarnings("error")


def correlated(n, d, seed=0):
    """Columns that share one value. The label is in the difference of two of them."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 1)) + 0.07 * rng.normal(size=(n, d))
    return X, 10 * (X[:, 0] - X[:, 1]) + 0.1 * rng.normal(size=n)


def labels_for(loss, z, classes=3):
    if loss in ("squared", "huber", "absolute"):
        return z
    return np.digitize(z, [-0.5, 0.5]) if loss == "softmax" and classes == 3 else 1 * (z > 0.3)


def estimator(loss, **options):
    is_regression = loss in ("squared", "huber", "absolute")
    return (ss.ShuffledSGDRegressor if is_regression else ss.ShuffledSGDClassifier)(loss, **options)


def test_correlated_columns_are_learnt():
    X, y = correlated(500, 100)
    assert ss.ShuffledSGDRegressor().fit(X[:400], y[:400]).score(X[400:], y[400:]) > 0.95


@pytest.mark.parametrize(
    ("loss", "least"), [("logistic", 0.9), ("softmax", 0.75), ("hinge", 0.9), ("absolute", 0.95)]
)
def test_correlated_columns_are_learnt_with_other_losses(loss, least):
    X, z = correlated(1000, 20)
    y = labels_for(loss, z)
    assert estimator(loss, tol=0.05).fit(X[:300], y[:300]).score(X[300:], y[300:]) > least


def test_outliers_do_not_hide_the_signal_from_huber_loss():
    X, y = correlated(600, 100)
    y[:20] += 1000 * np.random.default_rng(1).normal(size=20)
    assert ss.ShuffledSGDRegressor("huber").fit(X[:400], y[:400]).score(X[400:], y[400:]) > 0.9


@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
@pytest.mark.parametrize("share", [0.01, 0.02])
def test_a_rare_flag_that_is_the_label_is_found(share, storage):
    rng = np.random.default_rng(0)
    flag = rng.random(4000) < share
    X = np.c_[rng.normal(size=(4000, 50)), flag]
    model = ss.ShuffledSGDClassifier().fit(storage(X[:2000]), flag[:2000])
    assert (model.predict(X[2000:]) == flag[2000:]).all()


def test_a_rare_flag_is_found_though_a_few_labels_are_wrong():
    rng = np.random.default_rng(0)
    flag = rng.random(4000) < 0.02
    X, y = np.c_[rng.normal(size=(4000, 50)), flag], flag ^ (rng.random(4000) < 0.004)
    model = ss.ShuffledSGDClassifier().fit(X[:1600], y[:1600])
    assert model.predict(X[1600:][flag[1600:]]).mean() > 0.95


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
@pytest.mark.parametrize("shape", [(30, 25), (12, 200)])
def test_leave_one_out_errors_are_those_of_refitting(shape, storage, intercept, monkeypatch):
    monkeypatch.setattr("shuffled_sgd.tools.fitting.spectrum._BLOCK_ROWS", 5)
    rng, (n, _) = np.random.default_rng(0), shape
    X, Y = rng.normal(2, 1, shape) * (rng.random(shape) < 0.04), rng.normal(3, 1, (n, 2))
    shares = rng.multinomial(2 * n, np.ones(n) / n) / (2 * n)

    def error(ridge, i):
        others = np.arange(n) != i
        peer = Ridge(ridge, fit_intercept=intercept).fit(X[others], Y[others], shares[others])
        return shares[i] * np.sum((peer.predict(X[[i]]) - Y[i]) ** 2)

    ridges = np.array([1, 1e-2, 1e-7])
    spectrum = Spectrum.of(storage(np.c_[X, np.ones(n)] if intercept else X), shares, intercept)
    expected = [sum(error(ridge, i) for i in range(n)) for ridge in ridges]
    assert spectrum.leave_one_out_errors(Y, ridges) == approx(expected, rel=1e-6)


class StatedLoss:
    """The loss of docs/estimators.md, written out for rows with whole weights."""

    def __init__(self, X, y, counts, loss, ridge):
        repeated = np.repeat(X, counts, axis=0)
        medians = np.quantile(repeated, 0.5, axis=0, method="lower")
        self.sizes = np.sqrt(((repeated - medians) ** 2).sum(0) / (repeated != medians).sum(0))
        self.mean, self.counts, self.loss, self.ridge = repeated.mean(0), counts, loss, ridge
        self.rows = np.c_[(X - self.mean) / self.sizes, np.ones(len(X))]
        s, V = np.linalg.eigh(self.rows.T * counts @ self.rows / counts.sum())
        cap = optimize.brentq(lambda c: np.minimum(s, c).sum() - 10 * counts.sum() * ridge, 0, 1e3)
        self.root = V * np.sqrt(np.maximum(1, s / cap)) @ V.T
        self.t = 2.0 * y - 1 if loss == "logistic" else y
        if loss == "squared":
            self.constant = np.average(y, weights=counts)
        else:
            logs = np.log(np.bincount(y, counts))
            self.constant = np.diff(logs)[0] if loss == "logistic" else logs - logs.mean()

    def point(self, model):
        coef, intercept = np.atleast_2d(model.coef_).T, model.intercept_
        x = np.vstack([self.sizes[:, None] * coef, self.mean @ coef + intercept - self.constant])
        return (self.root @ x).ravel()

    def __call__(self, point):
        """In coordinates in which the penalty is a plain ridge, which suit SciPy's solver."""
        x = np.linalg.solve(self.root, point.reshape(len(self.root), -1)).squeeze()
        losses = FORMULAS[self.loss](self.rows @ x + self.constant, self.t)
        return np.average(losses, weights=self.counts) + self.ridge / 2 * point @ point


@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
@pytest.mark.parametrize("loss", ["squared", "logistic", "softmax"])
def test_the_proof_is_about_the_stated_loss(loss, storage):
    X, z = correlated(64, 6)
    X, y = X * [1, 10, 1e3, 1, 1, 1] + 5, labels_for(loss, z)
    counts = np.random.default_rng(0).multinomial(64, np.ones(64) / 64) + 1
    model = estimator(loss).fit(storage(X), y, counts)
    assert model.ridge_ < 0.3 * 7 / (10 * 128)

    stated = StatedLoss(X, y, counts, loss, model.ridge_)
    reached = stated(start := stated.point(model))
    assert model.training_loss(X, y, counts) == approx(reached, rel=1e-8)
    lowest = optimize.minimize(stated, start, tol=1e-10).fun
    assert 0 < reached - lowest <= model.dual_gap_ <= 1e-3 * reached


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"fit_intercept": False},
        {"scale": "standardise", "fit_intercept": False},
        {"scale": "unit-rows"},
        {"ridge": 0.01},
    ],
)
@pytest.mark.parametrize("shape", [(100, 8), (30, 60)])
@pytest.mark.parametrize("loss", ["squared", "huber", "hinge", "softmax"])
def test_training_loss_is_the_loss_that_the_run_proved(loss, shape, options, monkeypatch):
    """The run evaluates its own rows; `training_loss` goes by `coef_` and the user's rows."""
    fits = []

    def noting_the_fit(*arguments, **keywords):
        fits.append(fit(*arguments, **keywords))
        return fits[-1]

    monkeypatch.setattr("shuffled_sgd.estimators.fit", noting_the_fit)
    X, z = correlated(*shape)
    X = sparse.csr_array(np.c_[np.zeros((len(X), 5000)), X + 1] if loss == "huber" else X + 1)
    y = labels_for("softmax" if loss == "hinge" else loss, z, classes=2 if loss == "softmax" else 3)
    model = estimator(loss, epochs=5, **options)
    if loss in ("hinge", "softmax"):
        model.set_params(class_weight="balanced")
    weights = np.linspace(1, 3, len(y))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = pickle.loads(pickle.dumps(model.fit(X, y, weights)))
    expected = [each.loss for each in fits]
    assert np.ravel(model.training_loss(X, y, weights)) == approx(expected, rel=1e-8)
    assert np.shape(model.ridge_) == np.shape(model.dual_gap_)


def test_training_loss_refuses_what_it_cannot_know():
    X, z = correlated(50, 3)
    with pytest.raises(InputError, match="not trained on"):
        ss.ShuffledSGDClassifier().fit(X, 1 * (z > 0)).training_loss(X, 2 * (z > 0))
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        pairs = pickle.loads((Path(__file__).parent / "released/estimators.pickle").read_bytes())
    for model, _ in pairs:
        assert model.ridge_ is None
        with pytest.raises(InputError, match="fit it again"):
            model.training_loss(np.ones((2, 4)), [0, 1])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("loss", ["squared", "softmax"])
@pytest.mark.parametrize("shape", [(200, 10), (60, 90)])
def test_units_and_storage_change_no_model_with_a_lowered_ridge(shape, loss, seed):
    rng = np.random.default_rng(seed)
    n, d = shape
    factors = rng.normal(size=(n, 3))
    X = rng.normal(size=(n, 1)) + 0.01 * factors @ rng.normal(size=(3, d))
    X += 1e-4 * rng.normal(size=shape)
    X = np.c_[X, rng.random((n, 3)) < 0.1, np.zeros((n, 2000 * (seed == 2)))]
    y, weights = labels_for(loss, factors[:, 1]), rng.integers(0, 4, n) if seed else None
    assert fit(X, y, loss, sample_weight=weights).spectrum_cap

    def outputs(rows):
        model = estimator(loss).fit(rows, y, weights)
        return rows @ model.coef_.T + model.intercept_

    units = 10 ** rng.uniform(-20, 20, X.shape[1])
    expected = approx(outputs(X), abs=1e-5)
    assert outputs((X + 100) * units) == expected
    assert outputs(sparse.csr_array(X * units)) == expected


def test_a_row_is_not_predicted_from_its_own_copy():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(64, 60))
    y = X[:, 0] + 2 * rng.normal(size=64)
    doubled = ss.ShuffledSGDRegressor().fit(np.r_[X, X], np.r_[y, y])
    assert doubled.ridge_ == approx(ss.ShuffledSGDRegressor().fit(X, y, np.full(64, 2)).ridge_)


def test_rows_without_weight_have_no_say_in_the_ridge():
    X, y = correlated(256, 20)
    y[128:] = 100 * np.random.default_rng(1).normal(size=128)
    weighted = ss.ShuffledSGDRegressor().fit(X, y, np.arange(256) < 128)
    assert weighted.ridge_ == approx(ss.ShuffledSGDRegressor().fit(X[:128], y[:128]).ridge_)


@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_ENTRIES", 200 * 1020), ("MAX_WORK", 200 * 200 * 1020)]
)
def test_the_shape_decides_whether_the_ridge_is_searched(limit, value, monkeypatch):
    X, y = correlated(200, 20)
    X = np.c_[X, np.zeros((200, 1000))]
    for storage in (np.array, sparse.csr_array):
        monkeypatch.setattr(ridge_module, limit, value)
        assert fit(storage(X), y, "squared").spectrum_cap
        monkeypatch.setattr(ridge_module, limit, value - 1)
        assert fit(storage(X), y, "squared").spectrum_cap is None


def test_a_stored_pickle_with_a_lowered_ridge_keeps_its_predictions_and_loss():
    """The file holds rows, and estimators with their labels, outputs and training loss."""
    path = Path(__file__).parent / "released/estimators_lowered_ridge.pickle"
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        X, fits = pickle.loads(path.read_bytes())
    for model, y, outputs, loss in fits:
        assert getattr(model, "decision_function", model.predict)(X) == approx(outputs, rel=1e-12)
        assert model.training_loss(X, y) == approx(loss, rel=1e-12)
