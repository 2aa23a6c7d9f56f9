"""The default fit, on data as it comes."""

import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_diabetes, load_iris, load_wine
from sklearn.exceptions import ConvergenceWarning, InconsistentVersionWarning
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize, scale

import shuffled_sgd as ss
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs.label_coding import loss_for
from shuffled_sgd.tools.fit import fit

pytestmark = pytest.mark.filterwarnings("error")

DIABETES, PROGRESS = load_diabetes(return_X_y=True, scaled=False)


def table(seed, loss):
    """Continuous columns, a 0/1 column, counts that are mostly zero or mostly not, a constant."""
    rng = np.random.default_rng(seed)
    n = rng.integers(50, 1500)
    counts = rng.poisson([0.2, 2], (n, 2))
    X = np.c_[rng.normal(size=(n, 2)), rng.random(n) < 0.3, counts, np.ones(n)]
    z = scale(X) @ rng.normal(size=(6, 3)) + rng.normal(size=(n, 3))
    return rng, X, {"logistic": z[:, 0] > 0, "softmax": z.argmax(axis=1)}.get(loss, z[:, 0])


def outputs(X, y, loss, weights=None, **options):
    kind = ss.ShuffledSGDRegressor if loss == "squared" else ss.ShuffledSGDClassifier
    model = kind(loss, **options).fit(X, y, weights)
    return X @ model.coef_.T + model.intercept_


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("loss", ["squared", "logistic", "softmax"])
def test_units_offsets_and_storage_change_no_prediction(loss, seed):
    rng, X, y = table(seed, loss)
    weights = rng.integers(0, 4, len(y)) if seed % 2 else None
    units, offsets = 10 ** rng.uniform(-30, 30, 6), rng.normal(size=6) * 1e4
    expected = approx(outputs(X, y, loss, weights), abs=1e-6)
    for storage in (np.array, sparse.csr_array):
        assert outputs(storage(X * units), y, loss, weights) == expected
        assert outputs(storage((X + offsets) * units), y, loss, weights) == expected
    through_zero = approx(outputs(X, y, loss, fit_intercept=False), abs=1e-6)
    assert outputs(sparse.csr_array(X * units), y, loss, fit_intercept=False) == through_zero


def test_sparse_data_stays_sparse():
    A = sparse.random_array((300, 10**6), density=1e-5, format="csr", rng=0)
    assert fit(A, np.arange(300) % 2, "logistic").problem.matrix.nnz == A.nnz + 300


@pytest.mark.parametrize("heavy", [1, 300])
def test_the_proof_is_about_the_documented_loss(heavy):
    """That loss is written out here in the user's units, and minimised exactly."""
    X, y, w = DIABETES[:128], PROGRESS[:128], np.r_[heavy, np.ones(127)]
    model = ss.ShuffledSGDRegressor().fit(X, y, w)
    repeated = np.repeat(X, w.astype(int), axis=0)
    medians = np.quantile(repeated, 0.5, axis=0, method="lower")
    sizes = np.sqrt(((repeated - medians) ** 2).sum(axis=0) / (repeated != medians).sum(axis=0))
    A, t = np.c_[(X - medians) / sizes, np.ones(128)], y - np.average(y, weights=w)
    ridge = np.average((A**2).sum(axis=1), weights=w) / (10 * w.sum())

    def f(x):
        return np.average((A @ x - t) ** 2, weights=w) / 2 + ridge / 2 * x @ x

    best = np.linalg.solve(A.T * w @ A + w.sum() * ridge * np.eye(11), A.T @ (w * t))
    x = np.r_[model.coef_ * sizes, model.predict([medians]) - np.average(y, weights=w)]
    assert 0 < f(x) - f(best) <= model.dual_gap_ <= 1e-3 * f(x)
    assert fit(X, y, "squared", sample_weight=w).problem.ridge == approx(ridge)


def test_equal_labels_give_no_warning():
    assert ss.ShuffledSGDRegressor().fit(DIABETES, np.full(442, 7.0)).intercept_ == 7


def test_unscaled_wine_is_learnt():
    X, y = load_wine(return_X_y=True)
    assert ss.ShuffledSGDClassifier().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.95


def test_epochs_without_a_tolerance_are_all_run():
    assert ss.ShuffledSGDRegressor().fit(DIABETES, PROGRESS).n_iter_ < 200
    assert ss.ShuffledSGDRegressor(epochs=300).fit(DIABETES, PROGRESS).n_iter_ == 300


def test_one_long_row_does_not_stall_the_fit():
    X = scale(DIABETES)
    X[7] *= 1000
    with pytest.warns(ConvergenceWarning, match="row 8 outweighs"):
        model = ss.ShuffledSGDRegressor().fit(X, PROGRESS)
    assert model.score(X[8:], PROGRESS[8:]) > 0.48


@pytest.mark.parametrize(
    ("rows", "named"), [([7], "^row 8 outweighs"), ([0, 100], "^row 1 and row 101 outweigh ")]
)
def test_long_rows_are_named_and_do_not_set_the_scales(rows, named):
    X, y = load_breast_cancer(return_X_y=True)
    typos = np.c_[X, np.zeros(len(y))]
    typos[rows] = 1000 * (typos[rows] + 1e-3)  # the last column has values in these rows alone
    with pytest.warns(ConvergenceWarning, match=named):
        model = ss.ShuffledSGDClassifier().fit(typos, y)
        other = ss.ShuffledSGDClassifier().fit(sparse.csr_array(1e9 * typos), y)
    assert model.score(typos, y) > 0.97
    assert other.predict_proba(1e9 * typos) == approx(model.predict_proba(typos), abs=1e-6)


def test_a_wild_value_is_named():
    X = DIABETES.copy()
    X[40, 2] = 999999
    for storage in (np.array, sparse.csr_array):
        with pytest.warns(ConvergenceWarning, match="999999 in row 41 of column 3"):
            ss.ShuffledSGDClassifier().fit(storage(X), PROGRESS > 150)
    frame = pd.DataFrame(X, columns=load_diabetes().feature_names)
    with pytest.warns(ConvergenceWarning, match="above tol.*999999 in row 41 of column 'bmi'"):
        ss.ShuffledSGDRegressor(epochs=2, tol=1e-9).fit(frame, PROGRESS, np.arange(442) != 0)
    ss.ShuffledSGDRegressor().fit(X, PROGRESS, np.arange(442) != 40)  # which is silent


@pytest.mark.parametrize("heavy", [1e3, 1e6])
def test_one_great_weight_does_not_keep_the_fit_at_its_start(heavy):
    X, weights = scale(DIABETES), np.r_[heavy, np.ones(441)]
    with warnings.catch_warnings(action="ignore" if heavy > 1e3 else "error"):
        model = ss.ShuffledSGDRegressor().fit(X, PROGRESS, weights)
    peer = Ridge().fit(X, PROGRESS, weights)
    assert model.score(X, PROGRESS) == approx(peer.score(X, PROGRESS), abs=0.01)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_weights_in_any_unit_give_a_good_fit(unit):
    weights = unit * np.linspace(1, 2, 442)
    model = ss.ShuffledSGDRegressor().fit(DIABETES, PROGRESS, weights)
    assert model.score(DIABETES, PROGRESS) > 0.51


def test_a_model_of_unit_rows_scales_new_rows_too():
    X, y = load_iris(return_X_y=True)
    model = ss.ShuffledSGDClassifier(scale="unit-rows").fit(X, y)
    by_hand = ss.ShuffledSGDClassifier(scale="none").fit(normalize(X), y)
    assert model.predict_proba(7 * X) == approx(by_hand.predict_proba(normalize(X)))


@pytest.mark.parametrize(
    ("labels", "loss"),
    [
        (["cat", "dog"], "logistic"),
        ([0.5, 7.0], "logistic"),
        (["1", "2", "3+"], "softmax"),
        ([f"c{k}" for k in range(50)], "softmax"),
        ([1, 2, 2.5], "squared"),
        (range(21), "squared"),
        (["01", "02", "03"], "softmax"),
    ],
)
def test_the_labels_decide_the_loss(labels, loss):
    assert loss_for(np.array(labels)) == loss


@pytest.mark.parametrize("labels", [range(3), range(20)])
def test_few_whole_numbers_decide_nothing(labels):
    with pytest.raises(InputError, match="whole numbers"):
        loss_for(np.array(labels))
    assert loss_for(np.array(labels), positive=1) == "logistic"


def test_pickles_of_the_last_release_predict_and_refit_as_before():
    """The file holds estimators that were fitted to iris, each with its outputs for five rows."""
    X, y = load_iris(return_X_y=True)
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        pairs = pickle.loads((Path(__file__).parent / "released/estimators.pickle").read_bytes())
    for model, expected in pairs:
        found = getattr(model, "decision_function", model.predict)(X[::30])
        assert found == approx(expected, rel=1e-14)
        fresh = clone(model)
        if model.step == "auto":  # as CHANGELOG.md says
            fresh.set_params(scale="none", ridge=1 / 150, epochs=100)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            assert fresh.fit(X, y).coef_ == approx(model.coef_)
