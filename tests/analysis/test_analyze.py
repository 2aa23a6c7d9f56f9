import re

import numpy as np
import pandas as pd
import pytest
from oracles import dense_l_hat
from pytest import approx
from scipy import sparse
from sklearn import linear_model

import shuffled_sgd as ss
from shuffled_sgd.orders import permutation
from shuffled_sgd.solver.losses import LOSSES

RNG = np.random.default_rng(0)
A = RNG.random((30, 4)) * [1, 2, 3, 4]
Y = np.where(A[:, 0] + RNG.random(30) > 1, 1.0, -1.0)


def test_the_numbers_are_those_of_the_definitions():
    found = ss.analyze(A, Y, "logistic", batch_size=4, permutations=7, seed=3)
    sampled = [dense_l_hat(A, permutation(30, 3, k), 4) / 4 for k in range(7)]
    upper = ss.upper_bounds(A, 4, 0.25)
    assert found.l_max == approx((A**2).sum(axis=1).max() / 4)
    assert found.l_hat_mean == approx(np.mean(sampled))
    assert found.l_hat_std == approx(np.std(sampled, ddof=1), rel=1e-4)
    assert found.step_prior == approx(4 / (np.sqrt(2) * 30 * found.l_max))
    assert found.step_guaranteed == approx(4 / (30 * np.sqrt(2 * upper.l_hat * upper.l_tilde)))
    assert found.gain_guaranteed == approx(found.step_guaranteed / found.step_prior)


def test_ridge_makes_it_a_general_finite_sum():
    roots = np.sqrt((A**2).sum(axis=1) + 1 + 0.5)[:, None]
    found = ss.analyze(A, ridge=0.5, intercept=True, permutations=1)
    assert found.l_hat_mean == approx(dense_l_hat(roots, permutation(30, 0, 0)))


@pytest.mark.parametrize("storage", [np.array, sparse.csc_matrix, sparse.csr_array, pd.DataFrame])
@pytest.mark.parametrize("scale", [None, "unit-rows", "standardise"])
def test_any_storage_and_the_input_is_untouched(storage, scale):
    given = storage(A.copy())
    expected = {
        None: A,
        "unit-rows": A / np.linalg.norm(A, axis=1, keepdims=True),
        "standardise": (A - (not sparse.issparse(given)) * A.mean(axis=0)) / A.std(axis=0),
    }[scale]
    found = ss.analyze(given, Y, scale=scale, tune=True, permutations=1)
    assert found.l_hat_mean == approx(dense_l_hat(expected, permutation(30, 0, 0)))
    assert (sparse.csr_array(given).toarray() == A).all()


def test_a_frame_with_its_labels():
    frame = pd.DataFrame(A).assign(label=np.where(Y > 0, "yes", "no"))
    assert ss.analyze(frame, "label", "hinge", tune=True) == ss.analyze(A, Y, "hinge", tune=True)
    with pytest.warns(UserWarning, match="row index"):
        assert ss.analyze(frame.reset_index(), "label") == ss.analyze(A)
    with pytest.raises(ValueError, match="'label' holds"):
        ss.analyze(frame)


def test_tuning_finds_the_best_of_its_runs():
    found = ss.analyze(A, Y, tune=True, epochs=5)
    ends = {step: ss.sgd(A, Y, "squared", step, 5) for step in found.tuning.step}
    finished = {step: run.objective[-1] for step, run in ends.items() if run.status == "finished"}
    assert found.step_measured == min(finished, key=finished.get) > found.step_guaranteed


@pytest.mark.parametrize("loss", LOSSES)
def test_the_advice_for_scikit_learn_runs_our_algorithm(loss):
    found = ss.analyze(A, Y, loss, ridge=0.1, tune=True)
    model = eval(re.search(r"SGD\w+\(.*?\)", str(found), re.DOTALL)[0], vars(linear_model))
    model.set_params(shuffle=False, max_iter=3, tol=None).fit(A, Y)
    assert model.coef_.ravel() == approx(ss.sgd(A, Y, loss, model.eta0, 3, "ig", ridge=0.1).x)
    if LOSSES[loss].smooth:
        assert 0.999 * found.step_guaranteed < model.eta0 <= found.step_guaranteed
    else:
        assert found.step_guaranteed is found.step_prior is None


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"tune": True}, "no labels"),
        ({"y": Y[:5]}, "each of 30 rows"),
        ({"y": np.arange(30), "loss": "logistic"}, "name the positive class"),
        ({"scale": "big"}, "scale must be"),
        ({"A": 0 * A}, "every feature is zero"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        ss.analyze(**{"A": A} | arguments)
