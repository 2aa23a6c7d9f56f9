import math
import re
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from literal import FORMULAS, Literal, balanced
from literal import example as suited_example
from scipy import sparse
from sklearn.linear_model import LogisticRegression, SGDClassifier, SGDRegressor

import shuffled_sgd as ss
from shuffled_sgd.definitions.losses import LOSSES
from shuffled_sgd.definitions.schemes import SCHEMES
from shuffled_sgd.kernels.compiled_losses import derivatives, values
from shuffled_sgd.orders import EpochOrders
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.sgd import solve
from shuffled_sgd.solver.sweep import sweep, tune

pytestmark = pytest.mark.filterwarnings("ignore:the run")

SCALAR = [name for name, loss in LOSSES.items() if loss.labels != "multiclass"]
NAMES = [re.sub("[A-Z]+", "4", name) for name in SCHEMES]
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


@pytest.mark.parametrize("loss", SCALAR)
def test_values_derivatives_and_constants(loss):
    z, ours = np.linspace(-30, 30, 4001) + 1e-4, LOSSES[loss]
    for t in (-1.0, 1.0):
        slope = (FORMULAS[loss](z + 1e-6, t) - FORMULAS[loss](z - 1e-6, t)) / 2e-6
        assert values(ours, z, t) == pytest.approx(FORMULAS[loss](z, t), rel=1e-12, abs=0)
        assert derivatives(ours, z, t) == pytest.approx(slope, abs=1e-6)
        steepest = abs(np.diff(slope) / np.diff(z) if ours.smooth else slope).max()
        assert ours.constant == pytest.approx(steepest, rel=1e-3)


@pytest.mark.parametrize("loss", PEERS)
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


def test_softmax_its_gradient_and_its_constant():
    loss, z = LOSSES["softmax"], np.random.default_rng(0).standard_normal((200, 4)) * 3
    z[0] = [0, 0, -40, -900]  # where the curvature is largest
    t, moves = np.arange(200) % 4, 1e-6 * np.eye(4)
    slopes = [FORMULAS["softmax"](z + h, t) - FORMULAS["softmax"](z - h, t) for h in moves]

    def gradient(row, label):
        loss.derivative(row := row.copy(), label)
        return row

    assert list(map(loss.value, z, t)) == pytest.approx(FORMULAS["softmax"](z, t))
    assert np.array(list(map(gradient, z, t))) == pytest.approx(
        np.transpose(slopes) / 2e-6, abs=1e-6
    )
    hessians = [[(gradient(row + h, 0) - gradient(row - h, 0)) / 2e-6 for h in moves] for row in z]
    assert np.linalg.eigvalsh(hessians).max() == pytest.approx(loss.constant, rel=1e-6)


@pytest.mark.parametrize("classes", [3, 19])
def test_softmax_converges_to_scikit_learns_model(classes):
    A, _ = example(n=60)
    y = np.array([f"class {k % classes:02}" for k in range(60)])
    peer = LogisticRegression(C=1 / 60, fit_intercept=False, tol=1e-12).fit(A, y)
    run = ss.sgd(A, y, "softmax", 0.5, 100, batch_size=60, ridge=1.0)
    assert run.x == pytest.approx(peer.coef_.T, abs=1e-6)


@pytest.mark.parametrize("loss", LOSSES)
@given(st.integers(0, 999), st.sampled_from(NAMES), st.integers(1, 11), st.booleans())
def test_it_is_the_literal_algorithm(loss, seed, scheme, b, over_steps):
    A, y = suited_example(seed, 11, loss, d=6)
    steps, ridge, seen = [0.1, 0.05, 0.02], seed % 3 / 2, []
    literal = Literal(np.c_[A, np.ones(11)], y, loss, ridge)
    start = np.random.default_rng(seed).standard_normal(literal.zero.shape)
    run = ss.sgd(
        sparse.csr_array(A) if seed % 2 else A, y, loss, steps, 3, scheme, b, seed,
        ridge=ridge, intercept=True, x0=start, average="steps" if over_steps else "epochs",
        average_objective=True, callback=lambda *arguments: seen.append(arguments),
    )  # fmt: skip
    orders = list(
        islice(EpochOrders(11, scheme, seed, batch_size=b), 1 if scheme == "balanced" else 3)
    )
    while len(orders) < 3:
        x = literal.run(orders, steps, b, start)[0][-1]
        orders.append(balanced(literal.gradients(x), orders[-1]))
    ends, visited = literal.run(orders, steps, b, start)

    average = visited.mean(axis=0) if over_steps else np.average(ends, axis=0, weights=steps)
    assert run.x == pytest.approx(ends[-1])
    assert run.x_average == pytest.approx(average)
    assert run.objective == pytest.approx([literal.f(x) for x in (start, *ends)])
    assert run.objective_average[-1] == pytest.approx(literal.f(average))
    assert [epoch for epoch, _ in seen] == [0, 1, 2]
    assert np.array([x for _, x in seen]) == pytest.approx(ends)


@pytest.mark.parametrize("loss", ["huber", "softmax"])
def test_sample_weights(loss):
    (A, y), weights = suited_example(0, 11, loss), np.arange(11) % 3
    literal = Literal(A, y, loss, 0.1, weights)
    run = solve(Problem.of(A, y, loss, 0.1, sample_weight=weights), Plan.of(11, 1, "ig"), 0.1)
    assert run.x == pytest.approx(literal.run([np.arange(11)], 0.1, 1)[0][0])
    assert run.objective[-1] == pytest.approx(literal.f(run.x))


@pytest.mark.parametrize("ridge", [1.9, 2.0, 3.0])
def test_the_average_over_steps_survives_strong_ridge(ridge):
    A, y = example(n=400)
    visited = Literal(A, y, "hinge", ridge).run([np.arange(400)] * 2, 0.5, 1)[1]
    run = ss.sgd(A, y, "hinge", 0.5, 2, "ig", ridge=ridge, average="steps")
    assert run.x_average == pytest.approx(visited.mean(axis=0), rel=1e-11)


@pytest.mark.parametrize("loss", SCALAR)
@pytest.mark.parametrize("epochs", [16, 35])
def test_a_long_run_has_f_after_every_epoch(loss, epochs):
    (A, y), ends = suited_example(0, 60, loss, d=3), []
    literal, start = Literal(A, y, loss, 0.1), np.ones(3)
    run = ss.sgd(
        sparse.csr_array(A) if epochs % 2 else A, y, loss, 0.002, epochs, ridge=0.1, x0=start,
        average_objective=True, callback=lambda _, x: ends.append(x),
    )  # fmt: skip
    averages = np.cumsum(ends, axis=0) / np.arange(1, epochs + 1)[:, None]
    for curve, points in (run.objective, ends), (run.objective_average, averages):
        assert curve == pytest.approx([literal.f(x) for x in (start, *points)], rel=1e-12)


@pytest.mark.parametrize(
    ("loss", "size", "ridge", "step"),
    [("squared", 1e6, 0, 1e-11), ("squared", 1e-6, 1, 3), ("absolute", 1e-6, 1, 3)],
)
def test_a_long_run_stops_at_the_first_epoch_that_blows_up(loss, size, ridge, step):
    (A, y), seen = example(n=60, d=2), []
    literal = Literal(size * A, y, loss, ridge)
    ends = literal.run([np.arange(60)] * 90, step, 60)[0]
    values = np.array([literal.f(x) for x in (literal.zero, *ends)])
    first = np.argmax(values >= 1e12 * max(values[0], 1))
    run = ss.sgd(
        size * A, y, loss, step, 90, "ig", 60, ridge=ridge, callback=lambda k, _: seen.append(k)
    )
    assert (run.status, seen) == ("diverged", list(range(first - 1)))
    assert run.objective == pytest.approx(values[:first])
    assert run.x == pytest.approx(ends[first - 2])


@pytest.mark.parametrize(("entry", "label", "weight"), [(1, 1e150, 1), (1e151, 1e4, 0)])
def test_a_long_run_that_overflows_has_diverged(entry, label, weight):
    A, weights = np.ones((1000, 1)), np.ones(1000)
    A[0], weights[0] = entry, weight
    problem = Problem.of(np.ones((1000, 1)), np.ones(1000), "squared", sample_weight=weights)
    problem = replace(problem, matrix=A, labels=np.full(1000, label))  # past the checked range
    run = solve(problem, Plan.of(1000, 12, "ig", 1000), 3.0)
    assert run.status == "diverged"
    assert np.isfinite(run.objective).all()


def test_a_function_of_the_epoch_is_a_scheme():
    A, y = example()
    orders = [np.roll(np.arange(40), epoch) for epoch in range(3)]
    run = ss.sgd(A, y, step=0.1, epochs=3, scheme=lambda epoch: orders[epoch].tolist())
    assert run.x == pytest.approx(Literal(A, y, "logistic").run(orders, 0.1, 1)[0][-1])


def test_a_run_that_ends_above_its_start_warns(recwarn):
    A, y = example()
    ss.sgd(A, y, step=0.01, epochs=2)
    assert not recwarn
    with pytest.warns(RuntimeWarning, match="ended above its start"):
        ss.sgd(A, y, step=5, epochs=2)
    with pytest.warns(RuntimeWarning, match="diverged in epoch 1"):
        assert ss.sgd(A, y, "squared", 1e3, 2, average="steps").x_average.tolist() == [0] * 6


def test_ridge_that_wipes_out_the_iterate():
    A, y = example()
    run = ss.sgd(A, y, "hinge", step=0.5, epochs=2, scheme="ig", ridge=2.0, order=np.arange(40))
    assert np.abs(run.x) == pytest.approx(0.5 * np.abs(A[-1]))


@pytest.mark.parametrize(
    ("storage", "loss", "scheme", "average"),
    [
        (np.asarray, "squared", "rr", None),
        (sparse.csr_array, "squared", "buffer:5", "steps"),
        (np.asarray, "squared", "balanced", "epochs"),
        (sparse.csr_array, "softmax", "ig", "steps"),
        (np.asarray, "softmax", "so", "epochs"),
    ],
)
def test_a_sweep_is_its_single_runs_and_records_divergence(storage, loss, scheme, average):
    A, y = suited_example(0, 40, loss, d=6)
    steps = np.append(np.geomspace(1e-3, 1, 23), 1e3)
    plan = Plan.of(40, 6, scheme, 3, 4, average=average)
    ends = sweep(Problem.of(storage(A), y, loss, 0.1), plan, steps)
    assert np.isfinite(ends[0])
    assert ends[-1] == np.inf
    for step, end in zip(steps, ends, strict=True):
        options = {"ridge": 0.1, "average": average or "epochs", "average_objective": True}
        run = ss.sgd(storage(A), y, loss, step, 6, scheme, 3, 4, **options)
        curve = run.objective_average if average else run.objective
        assert np.isfinite([run.x.sum(), run.x_average.sum(), *curve]).all()
        assert end == pytest.approx(curve[-1] if run.status == "finished" else np.inf)


@pytest.mark.parametrize("limits", [(1e-9, 1e-5), (1e2, 1e6)])
def test_a_sweep_goes_on_past_an_edge(limits):
    problem, plan = Problem.of(*example(), "logistic"), Plan.of(40, 5)
    tuning = tune(problem, plan, np.geomspace(*limits, 16))
    assert not tuning.at_edge
    assert 1e-3 < tuning.step < 1
    assert tuning.objectives == pytest.approx(sweep(problem, plan, tuning.steps))


def test_on_separable_data_the_edge_is_reported():
    problem = Problem.of(np.eye(2), [1, -1], "logistic")
    assert tune(problem, Plan.of(2, 5), np.geomspace(1, 100, 16)).at_edge


def test_empty_columns_keep_their_places():
    A, y = example()
    places = np.array([900, 3, 70, 4, 500, 20])
    wide = sparse.lil_array((40, 1000))
    wide[:, places] = A
    x = ss.sgd(wide, y, step=0.1, epochs=2).x
    assert x[places] == pytest.approx(ss.sgd(A, y, step=0.1, epochs=2).x)
    assert np.count_nonzero(x) == 6


@pytest.mark.parametrize("scheme", NAMES)
@pytest.mark.parametrize("average", ["epochs", "steps"])
def test_algorithm_1_is_algorithm_2_on_linear_predictors(scheme, average):
    A, y = example()
    options = {"step": 0.05, "epochs": 4, "scheme": scheme, "batch_size": 3, "seed": 2}
    options["average"] = average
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


@pytest.mark.parametrize("steps", [[0.04, 0.02, 0.0], [0.0, 0.04, 0.02]])
def test_a_list_of_steps_may_hold_zeros(steps):
    A, y = example()
    ends, visited = Literal(A, y, "squared", 0.1).run([np.arange(40)] * 3, steps, 1)
    averages = {"epochs": np.average(ends, axis=0, weights=steps), "steps": visited.mean(axis=0)}
    for average, expected in averages.items():
        run = ss.sgd(A, y, "squared", steps, 3, "ig", ridge=0.1, average=average)
        assert run.steps.tolist() == steps
        assert run.x == pytest.approx(ends[-1])
        assert run.x_average == pytest.approx(expected)


def test_a_step_from_each_order():
    A, y = example()
    run = ss.sgd(A, y, step=lambda order: (1 + order[0]) / 1000, epochs=3)
    assert run.steps.tolist() == [(1 + o[0]) / 1000 for o in islice(EpochOrders(40, "rr", 0), 3)]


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
        ({"step": [0.0]}, "a positive number"),
        ({"step": [0.1, -0.1], "epochs": 2}, "no negative one"),
        ({"epochs": 0}, "epochs"),
        ({"y": np.arange(40)}, "two classes"),
        ({"y": [1, -1]}, "shape"),
        ({"ridge": -1}, "ridge"),
        ({"ridge": 1e300}, "ridge must be at most"),
        ({"epochs": 10**9}, "epochs must be at most"),
        ({"average": "all"}, "average must be"),
        ({"step": lambda k: 0.1 / (k + 1)}, "pass a schedule as a list"),
        ({"step": lambda k: 0.1 if k < 5 else 0.01}, "pass a schedule as a list"),
        ({"step": lambda k: 1 / math.sqrt(k + 1)}, "pass a schedule as a list"),
        ({"step": lambda order: -1}, "positive number"),
        ({"seed": -1}, "seed"),
        ({"order": np.arange(40)}, "draws its own"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    A, y = example()
    with pytest.raises(ss.InputError, match=cause):
        ss.sgd(**{"A": A, "y": y, "step": 0.1, "epochs": 1} | arguments)
