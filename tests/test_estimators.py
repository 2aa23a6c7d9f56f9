import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

import shuffled_sgd as ss
from shuffled_sgd.errors import InputError

CANCER, WINE, DIABETES = (
    (scale(X), y)
    for X, y in (load(return_X_y=True) for load in (load_breast_cancer, load_wine, load_diabetes))
)
# As SGDClassifier and SGDRegressor declare: repeated rows change the orders.
STOCHASTIC = {
    f"check_sample_weight_equivalence_on_{kind}_data": "a weight is not exactly a repetition"
    for kind in ("dense", "sparse")
}


@parametrize_with_checks(
    [ss.ShuffledSGDClassifier(), ss.ShuffledSGDRegressor()],
    expected_failed_checks=lambda _: STOCHASTIC,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("data", [CANCER, WINE])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_default_classifier_nears_logistic_regression(data, weighted):
    X, y = data
    weights = np.where(y == 0, 0.05, 1.0) if weighted else None
    ours = ss.ShuffledSGDClassifier(epochs=500).fit(X, y, weights)
    with_ones = np.c_[X, np.ones(len(X))]  # since ridge includes the intercept
    peer = LogisticRegression(fit_intercept=False, tol=1e-8).fit(with_ones, y, weights)
    assert np.c_[ours.coef_, ours.intercept_] == pytest.approx(peer.coef_, abs=0.05)
    assert ours.predict_proba(X) == pytest.approx(peer.predict_proba(with_ones), abs=0.05)


@pytest.mark.parametrize("weighted", [False, True])
def test_the_default_regressor_nears_ridge_whatever_the_offset(weighted):
    X, y = DIABETES
    weights = np.where(y > 150, 5.0, 1.0) if weighted else None
    ours = ss.ShuffledSGDRegressor().fit(X, y + 1e6, weights)
    assert ours.predict(X) == pytest.approx(Ridge().fit(X, y + 1e6, weights).predict(X), abs=4)


@pytest.mark.parametrize("average", [None, "epochs", "steps"])
def test_a_given_step_is_a_run_of_sgd(average):
    options = {"step": 0.01, "epochs": 3, "ridge": 0.1, "scheme": "so", "batch_size": 4}
    model = ss.ShuffledSGDClassifier("hinge", average=average, random_state=7, **options)
    model.fit(*CANCER)
    run = ss.sgd(*CANCER, "hinge", seed=7, intercept=True, average=average or "epochs", **options)
    assert np.r_[model.coef_[0], model.intercept_] == pytest.approx(
        run.x_average if average else run.x
    )
    assert (model.step_, model.n_iter_) == (0.01, 3)


def test_the_best_bound_step_keeps_the_average_that_it_is_about():
    options = {"epochs": 5, "ridge": 0.01, "scheme": "ig"}
    model = ss.ShuffledSGDClassifier(step="best-bound", **options).fit(*CANCER)
    promise = ss.loss_bound(*CANCER, "logistic", intercept=True, **options)
    assert (model.step_, promise.average) == (pytest.approx(promise.step), "epochs")
    run = ss.sgd(*CANCER, "logistic", promise.step, intercept=True, **options)
    assert model.coef_[0] == pytest.approx(run.x_average[:-1])


def test_sparse_input_with_empty_columns_gives_the_dense_model():
    X = np.c_[np.zeros((178, 3000)), WINE[0]]
    dense, thin = (
        ss.ShuffledSGDClassifier(epochs=5).fit(A, WINE[1]) for A in (X, sparse.csc_array(X))
    )
    assert thin.coef_ == pytest.approx(dense.coef_)
    assert thin.predict_proba(sparse.csr_array(X)) == pytest.approx(dense.predict_proba(X))


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge", "logistic"])
def test_a_binary_loss_takes_each_class_against_the_rest(loss):
    X, names = WINE[0], np.array(["red", "Red", "1,2"])[WINE[1]]
    model = pickle.loads(pickle.dumps(ss.ShuffledSGDClassifier(loss).fit(X, names)))
    alone = ss.ShuffledSGDClassifier(loss).fit(X, names == "Red")
    assert model.decision_function(X)[:, 1] == pytest.approx(alone.decision_function(X))
    assert model.step_[1] == alone.step_
    assert model.score(X, names) > 0.98
    assert hasattr(model, "predict_proba") == (loss == "logistic")


def test_softmax_on_two_classes_is_logistic_at_twice_the_step():
    softmax = ss.ShuffledSGDClassifier("softmax", step=0.01, ridge=0).fit(*CANCER)
    logistic = ss.ShuffledSGDClassifier("logistic", step=0.02, ridge=0).fit(*CANCER)
    assert softmax.coef_ == pytest.approx(logistic.coef_)
    assert softmax.predict_proba(CANCER[0]) == pytest.approx(logistic.predict_proba(CANCER[0]))


@pytest.mark.parametrize("loss", ["huber", "absolute"])
def test_the_sweep_follows_large_labels(loss):
    X, y = DIABETES[0], DIABETES[1] * 1e4
    assert ss.ShuffledSGDRegressor(loss).fit(X, y).score(X, y) > 0.48


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loss": "hinge"}, "loss must be one of squared, huber, absolute"),
        ({"step": "fast"}, "step rule must be one of best-bound"),
        ({"step": -1}, "step must be"),
        ({"step": 10.0}, "diverged"),
        ({"epochs": 0}, "epochs must be"),
        ({"ridge": -1}, "ridge must"),
        ({"average": True}, "average must be one of"),
        ({"random_state": "seed"}, "cannot be used to seed"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(InputError, match=message):
        ss.ShuffledSGDRegressor(**options).fit(*DIABETES)


def test_a_step_that_does_harm_is_pointed_out():
    with pytest.warns(ConvergenceWarning, match="smaller step"):
        ss.ShuffledSGDClassifier(step=1e4, ridge=0, epochs=1).fit(*CANCER)


def test_the_solver_alone_does_not_import_scikit_learn():
    script = "import sys, shuffled_sgd as ss; ss.sgd; assert 'sklearn' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)
