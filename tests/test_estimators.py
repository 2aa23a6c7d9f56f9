import pickle
import subprocess
import sys
import warnings

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

import shuffled_sgd as ss
from shuffled_sgd.errors import InputError
from shuffled_sgd.theory.step_choice import choose_step

CANCER, WINE, DIABETES = (
    (scale(X), y)
    for X, y in (load(return_X_y=True) for load in (load_breast_cancer, load_wine, load_diabetes))
)
NOISE = np.random.default_rng(0).standard_normal((300, 5))
LINEAR = NOISE @ [1, 2, 3, -1, 0.5] + 7 + 0.1 * np.random.default_rng(1).standard_normal(300)
# As SGDClassifier and SGDRegressor declare: repeated rows change the orders.
STOCHASTIC = {
    f"check_sample_weight_equivalence_on_{kind}_data": "a weight is not exactly a repetition"
    for kind in ("dense", "sparse")
}


@pytest.mark.slow
@parametrize_with_checks(
    [ss.ShuffledSGDClassifier(), ss.ShuffledSGDRegressor()],
    expected_failed_checks=lambda _: STOCHASTIC,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("data", [CANCER, WINE])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_measured_step_nears_the_optimum(data, weighted):
    X, y = data
    weights = np.where(y == 0, 0.05, 1.0) if weighted else None
    ours = ss.ShuffledSGDClassifier(step="measured", epochs=500).fit(X, y, weights)
    logs = np.log(np.bincount(y, weights))
    centre = np.zeros((len(ours.coef_), X.shape[1] + 1))
    centre[:, -1] = np.diff(logs) if len(logs) == 2 else logs - logs.mean()

    def probabilities(w):
        z = np.c_[X, np.ones(len(X))] @ w.reshape(centre.shape).T
        return softmax(np.c_[0 * z, z] if len(logs) == 2 else z, axis=1)

    def objective(w):  # LogisticRegression's with C = 1, and the intercept in the penalty
        losses = -np.log(probabilities(w)[np.arange(len(y)), y])
        return np.sum(losses * (weights if weighted else 1)) + np.sum((w - centre.ravel()) ** 2) / 2

    best = minimize(objective, centre.ravel()).x
    assert np.c_[ours.coef_, ours.intercept_].ravel() == pytest.approx(best, abs=0.05)
    assert ours.predict_proba(X) == pytest.approx(probabilities(best), abs=0.05)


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
    model.set_params(fit_intercept=False).fit(*CANCER)
    run = ss.sgd(*CANCER, "hinge", seed=7, average=average or "epochs", **options)
    assert model.coef_[0] == pytest.approx(run.x_average if average else run.x)
    assert (model.step_, model.n_iter_) == (0.01, 3)


def test_the_best_bound_step_keeps_the_average_that_it_is_about():
    options = {"epochs": 5, "ridge": 0.01, "scheme": "ig"}
    model = ss.ShuffledSGDClassifier(step="best-bound", fit_intercept=False, **options).fit(*CANCER)
    bound = ss.loss_bound(*CANCER, "logistic", **options)
    assert (model.step_, bound.average) == (pytest.approx(bound.step), "epochs")
    run = ss.sgd(*CANCER, "logistic", bound.step, **options)
    assert model.coef_[0] == pytest.approx(run.x_average)


def test_best_bound_bounds_the_problem_that_starts_at_the_best_constant(monkeypatch):
    steps = []

    def noting_the_step(*arguments, **options):
        steps.append(choose_step(*arguments, **options))
        return steps[-1]

    monkeypatch.setattr("shuffled_sgd.tools.fit.choose_step", noting_the_step)
    X, y = NOISE, NOISE[:, 0] > 1
    model = ss.ShuffledSGDClassifier(step="best-bound", ridge=0.1, scheme="ig").fit(X, y)
    moved = np.r_[model.coef_[0], model.intercept_ - np.log(y.mean() / (1 - y.mean()))]
    reached = log_loss(y, model.predict_proba(X)) + 0.05 * moved @ moved
    bound = steps[0].bound
    assert bound.f_start == pytest.approx(log_loss(y, np.full(len(y), y.mean())))
    assert reached <= bound.bound < bound.f_start


@pytest.mark.parametrize("options", [{}, {"ridge": 1}, {"ridge": 1, "loss": "softmax"}])
def test_a_rare_class_keeps_its_probability(options):
    X, y = NOISE[:100], np.arange(100) < 4
    ours = ss.ShuffledSGDClassifier(**options).fit(X, y).predict_proba(X)
    peer = LogisticRegression().fit(X, y).predict_proba(X)
    assert ours.mean(axis=0) == pytest.approx(peer.mean(axis=0), abs=0.003)


@pytest.mark.parametrize("loss", ["huber", "absolute"])
@pytest.mark.parametrize("outlier", [999999, -1e30])
def test_one_wild_label_does_not_move_a_robust_regressor(loss, outlier):
    y = np.r_[outlier, LINEAR[1:]]
    assert ss.ShuffledSGDRegressor(loss).fit(NOISE, y).score(NOISE[1:], y[1:]) > 0.999
    # With few rows, the default ridge shapes the model.
    options = {"step": 0.01, "epochs": 1000}
    wild, mild = (
        ss.ShuffledSGDRegressor(loss, **options).fit(NOISE[:12], np.r_[first, y[1:12]])
        for first in (outlier, np.sign(outlier) * 100)
    )
    assert wild.coef_ == pytest.approx(mild.coef_)


@pytest.mark.parametrize("loss", ["squared", "huber", "absolute"])
def test_constant_labels_are_predicted(loss):
    model = ss.ShuffledSGDRegressor(loss).fit(NOISE, np.full(300, 0.1))
    assert (model.predict(NOISE) == 0.1).all()


@pytest.mark.parametrize("loss", ["squared", "huber", "absolute"])
@pytest.mark.parametrize("unit", [1e-30, 1e-16, 1e4, 1e16, 1e30])
def test_the_unit_of_the_labels_does_not_matter(loss, unit):
    y = LINEAR * unit
    assert ss.ShuffledSGDRegressor(loss).fit(NOISE, y).score(NOISE, y) > 0.999


@pytest.mark.parametrize("storage", [np.array, sparse.csr_matrix])
def test_unscaled_columns_get_a_warning_and_rare_categories_do_not(storage):
    X, y = load_breast_cancer(return_X_y=True)
    model = ss.ShuffledSGDClassifier(step="measured", epochs=2)
    with pytest.warns(ConvergenceWarning, match="not scaled.*scale='median'"):
        model.fit(storage(X), y)
    with warnings.catch_warnings(action="error"):
        model.fit(storage(np.c_[scale(X), np.eye(len(y))]), y)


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


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loss": "hinge"}, "loss must be one of squared, huber, absolute"),
        ({"step": "fast"}, "step rule must be one of auto, best-bound"),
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


@pytest.mark.slow
def test_the_solver_alone_does_not_import_scikit_learn():
    script = "import sys, shuffled_sgd as ss; ss.sgd; assert 'sklearn' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("kind", [ss.ShuffledSGDClassifier, ss.ShuffledSGDRegressor])
def test_a_pickle_of_the_first_estimators_still_works(kind):
    model, old = kind(epochs=2).fit(*CANCER), kind(epochs=2).fit(*CANCER)
    for name in ("tol", "certify", "class_weight", "dual_gap_", "scale", "_unit_rows"):
        vars(old).pop(name, None)
    old = pickle.loads(pickle.dumps(old))
    assert (repr(old), old.dual_gap_) == (repr(model), None)
    assert clone(old).get_params() == model.get_params()
    assert (old.set_params(epochs=2).fit(*CANCER).coef_ == model.coef_).all()
    assert not hasattr(pickle.loads(pickle.dumps(kind())), "dual_gap_")


@pytest.mark.parametrize("average", ["late", None])
def test_best_bound_replaces_an_output_that_no_theorem_covers(average):
    model = ss.ShuffledSGDClassifier(step="best-bound", epochs=3)
    assert (
        clone(model).set_params(average=average).fit(*CANCER).coef_ == model.fit(*CANCER).coef_
    ).all()
