"""The bounds on f: against exact means over all orders, and term by term."""

from itertools import islice, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from literal import SMOOTH, Literal, all_orders, example, tail_sums
from oracles import dense_l_hat, dense_l_tilde, dense_triangle
from pytest import approx
from scipy import sparse

import shuffled_sgd as ss
from shuffled_sgd.definitions.losses import LOSSES
from shuffled_sgd.orders import EpochOrders
from shuffled_sgd.readers.read import read_file
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.theory.loss_bound import lowest_bound
from shuffled_sgd.theory.problem_constants import ProblemConstants
from shuffled_sgd.theory.theorems import theorems_for

pytestmark = pytest.mark.filterwarnings("ignore:the run")

CASES = [(name, 0.0) for name in LOSSES] + [(name, 0.3) for name in SMOOTH]


def setting(seed, n, loss, ridge):
    A, y = example(seed, n, loss)
    literal = Literal(A, y, loss, ridge)
    u = np.random.default_rng(seed).standard_normal(literal.zero.shape) / 2
    return A, y, literal, u


def constants(A, loss, ridge, b, order=None):
    """Of one order or, from the certificate, of all."""
    constant = LOSSES[loss].constant ** (1 if LOSSES[loss].smooth else 2)
    if order is None:
        upper = ss.upper_bounds(A, b, constant)
        l_hat, l_tilde = upper.l_hat, upper.l_tilde
    else:
        l_hat, l_tilde = (constant * each(A, order, b) for each in (dense_l_hat, dense_l_tilde))
    return l_hat + ridge * dense_l_hat(np.ones((len(A), 1)), None, b), l_tilde + ridge


@pytest.mark.parametrize(("loss", "ridge"), CASES)
@pytest.mark.parametrize("b", [1, 2, 3])
@pytest.mark.parametrize("scheme", ["rr", "so"])
def test_the_mean_over_all_orders_with_steps_up_to_the_cap(loss, ridge, b, scheme):
    A, y, literal, _ = setting(b, 3, loss, ridge)
    l_hat, l_tilde = constants(A, loss, ridge, b)
    steps = [None, 0.99999 * b / (3 * np.sqrt(2 * l_hat * l_tilde))]
    steps += [0.3 / l_tilde, 0.99 / l_tilde] if scheme == "rr" else []
    orders = all_orders(3)
    sequences = list(product(orders, repeat=2)) if scheme == "rr" else [[o] * 30 for o in orders]
    for step in steps:
        options = {"step": step, "scheme": scheme, "batch_size": b, "ridge": ridge}
        found = ss.loss_bound(A, y, loss, epochs=len(sequences[0]), **options)
        ends = [literal.at_average(each, found.step, b, found.average) for each in sequences]
        assert np.mean(ends) <= found.bound


@given(
    st.integers(0, 999),
    st.sampled_from(CASES),
    st.sampled_from(["ig", "flipflop", "buffer:3", "blocks:2", "balanced"]),
    st.integers(1, 7),
)
def test_every_run_of_any_other_scheme(seed, case, scheme, b):
    A, y, literal, _ = setting(seed, 7, *case)
    options = {"epochs": 40, "scheme": scheme, "batch_size": b, "seed": seed, "ridge": case[1]}
    found = ss.loss_bound(A, y, case[0], **options)
    assert found.average == "epochs"
    assert "expectation" not in found.statement
    assert literal.f(ss.sgd(A, y, case[0], found.step, **options).x_average) <= found.bound


@pytest.mark.parametrize(("scheme", "share"), [("ig", 1), ("so", 1), ("rr", 0.5)])
def test_long_runs_need_the_noise_term(scheme, share):
    A, y, literal, _ = setting(1, 4, "squared", 0.0)
    best = np.linalg.lstsq(A, y)[0]
    l_hat, l_tilde = constants(A, "squared", 0.0, 1)
    step = share / l_tilde if scheme == "rr" else 1 / (4 * np.sqrt(2 * l_hat * l_tilde))
    options = {"step": step, "epochs": 3000, "scheme": scheme}
    found = ss.loss_bound(A, y, "squared", comparator=best, **options)
    runs = [ss.sgd(A, y, "squared", seed=k, average=found.average, **options) for k in range(4)]
    reached = np.mean([literal.f(run.x_average) for run in runs])
    assert literal.f(best) + best @ best / (2 * step * 4 * 3000) < reached <= found.bound


@pytest.mark.parametrize(("loss", "ridge"), CASES)
@pytest.mark.parametrize("b", [1, 2])
@pytest.mark.parametrize("scheme", ["rr", "so", "flipflop"])
def test_each_term_and_each_formula(loss, ridge, b, scheme):
    n, epochs = 5, 3
    A, y, literal, u = setting(b, n, loss, ridge)
    gradients = literal.gradients(u)
    mean = gradients.mean(axis=0)
    variance = ((gradients - mean) ** 2).sum() / n
    l_max = LOSSES[loss].constant * (A**2).sum(axis=1).max() + ridge
    orders = (
        list(islice(EpochOrders(n, scheme, 0), epochs)) if scheme == "flipflop" else all_orders(n)
    )
    pairs = [constants(A, loss, ridge, b, o) for o in (orders if scheme == "flipflop" else [None])]
    l_hat, l_tilde = np.max(pairs, axis=0)
    large = scheme == "rr" and LOSSES[loss].smooth
    step = 0.9 / l_tilde if large else 0.9 * b / (n * np.sqrt(2 * l_hat * l_tilde))

    l_triangle = None
    expected = literal.f(u) + b * np.sum(u**2) / (2 * step * n * epochs)
    if large:
        expected += step * (variance / b + mean @ mean) / (2 * (1 - step * l_tilde))
        expected *= (1 + np.sqrt(2) * step * l_max / b) ** 2
    elif scheme == "flipflop" and not ridge:
        triangles = [dense_triangle(A, order, b) for order in orders]
        norms = [np.linalg.norm(U, 2) / n for U in triangles]
        constant = LOSSES[loss].constant
        if LOSSES[loss].smooth:  # U has the factor L, and y the factor 1/√L
            duals = np.einsum("id,idc->ic", A, gradients.reshape(n, 2, -1)) / (A**2).sum(1)[:, None]
            noises = [np.sum((U @ duals[o]) ** 2) for U, o in zip(triangles, orders, strict=True)]
            expected += step**2 * constant * np.mean(noises) / (n * b**2)
        else:
            expected += 2 * step * n * constant**2 * np.mean(norms) / b
        l_triangle = constant * max(norms)
    elif LOSSES[loss].smooth:
        tails = np.mean([tail_sums(gradients, order, b) for order in orders])
        expected += step**2 * l_tilde * tails / (n * b)
    else:
        g = np.sqrt(pairs).prod(axis=1).mean()
        if (for_every_order := ss.upper_bounds(A, b).l_triangle) < g * (1 - 1e-9):
            g = l_triangle = for_every_order
        expected += 2 * step * n * g / b

    options = {"step": step, "scheme": scheme, "batch_size": b, "ridge": ridge, "comparator": u}
    found = ss.loss_bound(sparse.csr_array(A) if b == 1 else A, y, loss, epochs=epochs, **options)
    assert found.average == ("steps" if large else "epochs")
    assert (found.comparator == u).all()
    assert [found.f_start, found.f_comparator] == approx([literal.f(0 * u), literal.f(u)])
    assert [found.distance, found.gradient_norm] == approx([*map(np.linalg.norm, (u, mean))])
    assert [found.variance, found.l_max] == approx([variance, l_max])
    assert [found.l_hat, found.l_tilde, found.bound] == approx([l_hat, l_tilde, expected], 2e-6)
    assert found.l_triangle == (l_triangle and approx(l_triangle, 2e-6))


@pytest.mark.parametrize(("loss", "ridge"), [("squared", 0.0), ("softmax", 0.3)])
@pytest.mark.parametrize("b", [1, 2])
def test_orders_that_are_not_known_in_advance_get_the_worst_case(loss, ridge, b):
    A, y, _, u = setting(0, 5, loss, ridge)
    options = {"epochs": 3, "step": 1e-2, "batch_size": b, "ridge": ridge, "comparator": u}
    fixed = [ss.loss_bound(A, y, loss, scheme="ig", order=o, **options) for o in all_orders(5)]
    rng = np.random.default_rng(0)
    for scheme in ("balanced", lambda epoch: rng.permutation(5)):
        found = ss.loss_bound(A, y, loss, scheme=scheme, **options)
        assert "for any orders" in found.statement
        assert found.bound >= max(each.bound for each in fixed)
    reverse = ss.loss_bound(A, y, loss, scheme=lambda epoch: [4, 3, 2, 1, 0], **options)
    assert "depends on the epoch alone" in reverse.statement
    assert reverse.bound == approx(fixed[-1].bound, 1e-9)


@pytest.mark.parametrize("loss", ["logistic", "hinge"])
@pytest.mark.parametrize("unit", [1e-30, 1.0, 1e30])
def test_the_chosen_step_is_the_best_in_any_unit(loss, unit):
    A, _ = example(0, 500, loss)
    y, options = A[:, 0] > 0, {"loss": loss, "epochs": 100, "intercept": unit == 1}
    found = ss.loss_bound(A * unit, y, **options)
    assert found.bound < 0.9 * found.f_start
    for factor in (0.1, 0.5, 2):
        assert ss.loss_bound(A * unit, y, step=factor * found.step, **options).bound > found.bound
    again = ss.loss_bound(A * unit, y, step=found.step, comparator=found.comparator, **options)
    assert again.bound == approx(found.bound)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"scheme": "iid"}, "with replacement"),
        ({"loss": "hinge", "ridge": 1}, "nonsmooth loss with ridge"),
        ({"step": 1.0}, "must be below 1"),
        ({"step": 0.6, "scheme": "so"}, "must be below 0.5"),
        ({"step": 0.8, "scheme": "flipflop"}, "must be below 0.7071"),
        ({"A": np.zeros((2, 2))}, "zero"),
    ],
)
def test_no_theorem_means_no_bound(arguments, reason):
    found = ss.loss_bound(**{"A": np.eye(2), "y": [1, -1], "loss": "squared"} | arguments, epochs=3)
    assert (found.bound, found.average) == (None, None)
    assert reason in found.statement


@pytest.mark.parametrize(
    ("file", "loss", "b", "one_shuffle", "best"),
    [
        ("a9a", "logistic", 1, 0.471, 0.337),
        ("a9a", "logistic", 64, 0.460, 0.337),
        ("a1a", "logistic", 1, 0.467, 0.373),
        ("sonar_scale", "logistic", 1, 0.609, 0.579),
        ("duke.bz2", "squared", 1, 0.364, 0.364),
    ],
)
def test_independently_found_bounds(real_data, file, loss, b, one_shuffle, best):
    dataset = read_file(real_data / "mirror" / file)
    constants = ProblemConstants(Problem.of(dataset.matrix, dataset.labels, loss))
    for scheme, value in (("so", one_shuffle), ("rr", best)):
        plan = Plan.of(len(dataset.labels), 30, scheme, b)
        *others, triangle = theorems_for(constants, plan)
        assert triangle.l_triangle
        without_triangle = lowest_bound(constants, plan, theorems=others).bound
        assert 0.97 * value < without_triangle <= 1.01 * value
        share = 0.97 if scheme == "so" else 1  # only rr has bound 2, which may be lower still
        assert lowest_bound(constants, plan).bound <= share * without_triangle
