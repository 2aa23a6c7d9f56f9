from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import SGDClassifier, SGDRegressor

import shuffled_sgd as ss
from shuffled_sgd.orders import SCHEMES, epoch_orders
from shuffled_sgd.solver.losses import LOSSES
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.sweep import sweep

FORMULAS = {
    "squared": lambda z, t: (z - t) ** 2 / 2,
    "logistic": lambda z, t: np.logaddexp(0, -t * z),
    "huber": lambda z, t: np.where(abs(z - t) <= 1, (z - t) ** 2 / 2, abs(z - t) - 0.5),
    "squared_hinge": lambda z, t: np.maximum(0, 1 - t * z) ** 2,
    "hinge": lambda z, t: np.maximum(0, 1 - t * z),
    "absolute": lambda z, t: abs(z - t),
}
PEERS = {
    "squared": (SGDRegressor, {"loss": "squared_error"}),
    "logistic": (SGDClassifier, {"loss": "log_loss"}),
    "huber": (SGDRegressor, {"loss": "huber", "epsilon": 1.0}),
    "squared_hinge": (SGDClassifier, {"loss": "squared_hinge"}),
    "hinge": (SGDClassifier, {"loss": "hinge"}),
    "absolute": (SGDRegressor, {"loss": "epsilon_insensitive", "epsilon": 0.0}),
}


def example(seed=0, n=40, d=6):
    rng = np.random.default_rng(seed)
    return rng.standard_normal((n, d)) * (rng.random((n, d)) < 0.6), rng.choice([-1.0, 1.0], n)


@pytest.mark.parametrize("loss", LOSSES)
def test_values_derivatives_and_constants(loss):
    z, ours = np.linspace(-30, 30, 4001) + 1e-4, LOSSES[loss]
    for t in (-1.0, 1.0):
        slope = (FORMULAS[loss](z + 1e-6, t) - FORMULAS[loss](z - 1e-6, t)) / 2e-6
        assert ours.value(z, t) == pytest.approx(FORMULAS[loss](z, t), rel=1e-12, abs=0)
        assert ours.derivative(z, t) == pytest.approx(slope, abs=1e-6)
        steepest = abs(np.diff(slope) / np.diff(z) if ours.smooth else slope).max()
        assert ours.constant == pytest.approx(steepest, rel=1e-3)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("ridge", [0.0, 0.3])
def test_ig_is_scikit_learn_without_shuffling(loss, storage, ridge):
    A, y = example()
    model, options = PEERS[loss]
    peer = model(
        **options, alpha=ridge, learning_rate="constant", eta0=0.02, max_iter=5, tol=None,
        shuffle=False, fit_intercept=False,
    ).fit(A, y)  # fmt: skip
    run = ss.sgd(storage(A), y, loss, step=0.02, epochs=5, scheme="ig", ridge=ridge)
    assert run.x == pytest.approx(peer.coef_.ravel(), rel=1e-9, abs=1e-12)


@given(
    st.integers(0, 999), st.sampled_from(list(LOSSES)), st.sampled_from(SCHEMES), st.integers(1, 11)
)
def test_it_is_the_literal_algorithm(seed, loss, scheme, b):
    A, y = example(seed, n=11)
    steps, ridge, x = [0.1, 0.05, 0.02], seed % 3 / 2, np.linspace(-1, 1.1, 7)
    run = ss.sgd(
        sparse.csr_array(A) if seed % 2 else A, y, loss, steps, 3, scheme, b, seed,
        ridge=ridge, intercept=True, x0=x, average_objective=True,
    )  # fmt: skip
    A = np.c_[A, np.ones(11)]
    iterates = [x]
    for step, order in zip(steps, islice(epoch_orders(11, scheme, seed), 3), strict=True):
        for batch in np.split(order, range(b, 11, b)):
            duals = LOSSES[loss].derivative(A[batch] @ x, y[batch])
            x = x - step / b * (duals @ A[batch] + len(batch) * ridge * x)
        iterates.append(x)

    def f(x):
        return FORMULAS[loss](A @ x, y).mean() + ridge / 2 * x @ x

    average = np.average(iterates[1:], axis=0, weights=steps)
    assert run.x == pytest.approx(x)
    assert run.x_average == pytest.approx(average)
    assert run.objective == pytest.approx([f(x) for x in iterates])
    assert run.objective_average[-1] == pytest.approx(f(average))


def test_ridge_that_wipes_out_the_iterate():
    A, y = example()
    run = ss.sgd(A, y, "hinge", step=0.5, epochs=2, scheme="ig", ridge=2.0, order=np.arange(40))
    assert np.abs(run.x) == pytest.approx(0.5 * np.abs(A[-1]))


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_a_sweep_is_its_single_runs_and_records_divergence(storage):
    A, y = example()
    steps = np.geomspace(1e-3, 1e3, 19)
    ends = sweep(Problem.of(storage(A), y, "squared", 0.01), steps, 6, batch_size=3, seed=4)
    assert np.isfinite(ends[0])
    assert ends[-1] == np.inf
    for step, end in zip(steps, ends, strict=True):
        run = ss.sgd(storage(A), y, "squared", step, 6, batch_size=3, seed=4, ridge=0.01)
        assert np.isfinite([*run.x, *run.x_average, *run.objective]).all()
        assert end == pytest.approx(run.objective[-1] if run.status == "finished" else np.inf)


def test_empty_columns_keep_their_places():
    A, y = example()
    places = np.array([900, 3, 70, 4, 500, 20])
    wide = sparse.lil_array((40, 1000))
    wide[:, places] = A
    x = ss.sgd(wide, y, step=0.1, epochs=2).x
    assert x[places] == pytest.approx(ss.sgd(A, y, step=0.1, epochs=2).x)
    assert np.count_nonzero(x) == 6


@pytest.mark.parametrize("scheme", SCHEMES)
def test_algorithm_1_is_algorithm_2_on_linear_predictors(scheme):
    A, y = example()
    options = {"step": 0.05, "epochs": 4, "scheme": scheme, "batch_size": 3, "seed": 2}
    general = ss.sgd_finite_sum(
        lambda i, x: (A[i] @ x - y[i]) * A[i],
        lambda x: np.mean((A @ x - y) ** 2) / 2,
        len(y),
        np.zeros(6),
        **options,
    )
    linear = ss.sgd(A, y, "squared", **options)
    for field in ("x", "x_average", "objective"):
        assert getattr(general, field) == pytest.approx(getattr(linear, field))


def test_a_step_from_each_order():
    A, y = example()
    run = ss.sgd(A, y, step=lambda order: (1 + order[0]) / 1000, epochs=3)
    assert run.steps.tolist() == [(1 + o[0]) / 1000 for o in islice(epoch_orders(40, "rr", 0), 3)]


def test_the_larger_of_two_labels_is_the_positive_class():
    A, y = example()
    assert (ss.sgd(A, y > 0, step=0.1, epochs=2).x == ss.sgd(A, y, step=0.1, epochs=2).x).all()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"loss": "cubic"}, "loss must be"),
        ({"scheme": "random"}, "scheme must be"),
        ({"step": None}, "step"),
        ({"step": 0}, "step"),
        ({"step": np.nan}, "step"),
        ({"epochs": 0}, "epochs"),
        ({"y": np.arange(40)}, "two classes"),
        ({"y": [1, -1]}, "shape"),
        ({"ridge": -1}, "ridge"),
        ({"seed": -1}, "seed"),
        ({"order": np.arange(40)}, "draws its own"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    A, y = example()
    with pytest.raises(ValueError, match=cause):
        ss.sgd(**{"A": A, "y": y, "step": 0.1, "epochs": 1} | arguments)
