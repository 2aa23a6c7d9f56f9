"""The built-in methods against their definitions, and their budgets of gradients."""

from dataclasses import replace

import numba
import numpy as np
import pytest
from literal import SMOOTH, Literal, example
from pytest import approx
from scipy import sparse

from shuffled_sgd.definitions.choices import SCHEDULES
from shuffled_sgd.definitions.methods import METHODS, method_named
from shuffled_sgd.errors import InputError
from shuffled_sgd.kernels.exponential import vector_exp
from shuffled_sgd.optimum import infimum
from shuffled_sgd.solver import baselines
from shuffled_sgd.solver.general_problem import FiniteSum
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.sgd import solve
from shuffled_sgd.solver.sweep import FINITE_SUM_GRID, sweep, tune

N, EPOCHS, BETA = 14, 4, 0.7
NAMES = [name.replace("BETA", str(BETA)) for name in METHODS]


def batches(order, b):
    return [order[first : first + b] for first in range(0, len(order), b)]


def by_definition(name, literal, orders, steps, b):
    """The end of each epoch, by the formulas of docs/methods.md."""
    n, ridge, grad = len(literal.y), literal.ridge, literal.gradient
    x = velocity = literal.zero
    ends, table = [x], np.zeros((n, *x.shape))
    for t, (order, step) in enumerate(zip(orders, steps, strict=True)):
        if name == "nasg" and t >= 1:
            x = ends[t] + (t - 1) / (t + 2) * (ends[t] - ends[t - 1])
        anchor, full = x, np.mean([grad(i, x) for i in range(n)], axis=0)
        for batch in batches(order, b):
            direction = sum(grad(i, x) for i in batch) / b
            if name == "svrg":
                direction = direction + sum(full - grad(i, anchor) for i in batch) / b
            elif name == "saga":
                direction = direction + sum(table.mean(axis=0) - table[i] for i in batch) / b
                for i in batch:
                    table[i] = grad(i, x) - ridge * x
            elif name.startswith("momentum"):
                direction = velocity = BETA * velocity + direction
            x = x - step * direction
        ends.append(x)
    return ends


def gradients_after(plan, epochs):
    """The count of docs/methods.md. Each balanced order but the first takes the rows in pairs."""
    for_epoch = 3 * plan.n if plan.method.name == "svrg" else plan.n
    for_order = 2 * (plan.n // 2) if plan.scheme.name == "balanced" else 0
    return epochs * for_epoch + max(epochs - 1, 0) * for_order


def data(loss, seed=0):
    """Half of the entries are zero, and so is one row."""
    A, y = example(seed, N, loss, d=6)
    A *= np.random.default_rng(seed).random(A.shape) < 0.5
    A[3] = 0
    return A, y


def as_finite_sum(A, y, loss, ridge):
    literal = Literal(A, y, loss)
    return FiniteSum(
        n=len(y),
        start=literal.zero,
        loss_gradient=lambda rows, x: np.mean([literal.gradient(i, x) for i in rows], axis=0),
        loss_value=literal.f,
        ridge=ridge,
    )


def plan_of(name, scheme="rr", b=1, epochs=EPOCHS, **changes):
    return replace(Plan.of(N, epochs, scheme, b, seed=5), method=method_named(name), **changes)


def noting_orders(plan, orders):
    def order(epoch_orders, epoch):
        orders.append(plan.scheme.order(epoch_orders, epoch))
        return orders[-1]

    return replace(plan, scheme=replace(plan.scheme, order=order, repeats=False))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("loss", SMOOTH)
@pytest.mark.parametrize("ridge", [0.0, 0.3])
def test_a_method_is_its_definition_on_dense_rows_sparse_rows_and_a_finite_sum(name, loss, ridge):
    A, y = data(loss)
    literal, steps = Literal(A, y, loss, ridge), [0.05, 0.03, 0.04, 0.02]
    problems = [Problem.of(rows, y, loss, ridge) for rows in (A, sparse.csr_array(A))]
    problems.append(as_finite_sum(A, y, loss, ridge))
    # With replacement, batches of 4 and of N hold rows twice. The last batch of 4 is short.
    for scheme, b in [("rr", 1), ("iid", 1), ("iid", 4), ("iid", N), ("ig", 4), ("balanced", 3)]:
        for problem in problems:
            run = solve(problem, noting_orders(plan_of(name, scheme, b), orders := []), steps)
            ends = by_definition(name, literal, orders, steps, b)
            assert run.x == approx(ends[-1], rel=1e-10, abs=1e-13)
            assert run.objective == approx([literal.f(x) for x in ends], rel=1e-10)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("shrinkage", [0.0, 1e-12, -0.5])
def test_ridge_may_shrink_x_to_nothing_in_one_step(name, shrinkage):
    A, y = data("logistic")
    step = 0.5
    ridge = (1 - shrinkage) / step
    plan = plan_of(name, "iid")
    run = solve(Problem.of(sparse.csr_array(A), y, "logistic", ridge), plan, step)
    literal = Literal(A, y, "logistic", ridge)
    assert run.x == approx(by_definition(name, literal, plan.orders(), [step] * EPOCHS, 1)[-1])


@pytest.mark.parametrize("b", [1, 3])
def test_momentum_over_several_stretches_of_an_epoch(monkeypatch, b):
    monkeypatch.setattr(baselines, "_SHORTEST_STRETCH", 3)
    A, y = data("squared")
    plan = plan_of(f"momentum:{BETA}", b=b)
    run = solve(Problem.of(sparse.csr_array(A), y, "squared", 0.2), plan, 0.03)
    literal = Literal(A, y, "squared", 0.2)
    assert run.x == approx(by_definition("momentum", literal, plan.orders(), [0.03] * 4, b)[-1])


@pytest.mark.parametrize("name", ["svrg", "saga"])
@pytest.mark.parametrize("loss", SMOOTH)
@pytest.mark.parametrize(("scheme", "b"), [("rr", 1), ("iid", 1), ("iid", 4), ("ig", 1)])
def test_variance_reduction_reaches_the_verified_optimum(name, loss, scheme, b):
    A, y = data(loss)
    problem = Problem.of(sparse.csr_array(A), y, loss, 0.1)
    step = 0.3 * b / (problem.loss.constant * problem.norms.max() + 0.1)
    optimum = infimum(problem)
    reduced, plain = (solve(problem, plan_of(m, scheme, b, 1500), step) for m in (name, "sgd"))
    assert reduced.objective[-1] == approx(optimum, abs=1e-11)
    assert plain.objective[-1] > optimum + 1e-7


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("loss", ["logistic", "softmax"])
@pytest.mark.parametrize("average", [None, "late"])
def test_steps_that_share_a_pass_give_their_own_runs(name, loss, average):
    A, y = data(loss)
    problem = Problem.of(sparse.csr_array(A), y, loss, 0.25, sample_weight=np.linspace(0, 2, N))
    problem = problem.shifted(np.linspace(0.3, 0.6, problem.outputs))
    plan = plan_of(name, "iid", 3, average=average, schedule=SCHEDULES["cosine"]).with_budget(10)
    steps = np.r_[np.geomspace(1e-3, 1, 22), 4.0, 1e200]  # at 4, ridge shrinks x to zero
    runs = [solve(problem, plan, step, average_objective=True) for step in steps[:-1]]
    expected = [(run.objective_average if average else run.objective)[-1] for run in runs]
    assert sweep(problem, plan, steps) == approx([*expected, np.inf], rel=1e-9)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("scheme", ["iid", "balanced"])
def test_the_count_is_that_of_the_gradients_taken_and_fills_the_budget(name, scheme):
    A, y = data("logistic")
    taken, general = [], as_finite_sum(A, y, "logistic", 0.1)

    def counting(rows, x):
        taken.append(len(rows))
        return general.loss_gradient(rows, x)

    plan = plan_of(name, scheme, 4).with_budget(10.5)
    counts = [0]
    problem = replace(general, loss_gradient=counting)
    run = solve(problem, plan, 0.01, callback=lambda *_: counts.append(sum(taken)))
    assert run.gradients.tolist() == counts
    assert counts == [gradients_after(plan, k) for k in range(plan.epochs + 1)]
    assert sum(taken) == counts[-1] <= 10.5 * N < gradients_after(plan, plan.epochs + 1)
    assert solve(Problem.of(A, y, "logistic", 0.1), plan, 0.01).gradients.tolist() == counts


def test_a_budget_holds_even_if_the_method_is_changed_afterwards():
    plan = replace(plan_of("sgd").with_budget(10), method=method_named("svrg"))
    run = solve(Problem.of(*data("logistic"), "logistic"), plan, 0.01)
    assert run.gradients.tolist() == [0, 3 * N, 6 * N, 9 * N]
    assert run.status == "finished"


def test_a_schedule_follows_the_share_of_the_budget():
    plan = plan_of("svrg", schedule=SCHEDULES["linear"]).with_budget(10)
    run = solve(Problem.of(*data("logistic"), "logistic"), plan, 0.1)
    assert run.steps == approx([0.1, 0.07, 0.04])


def test_a_budget_is_not_cut_by_rounding_and_must_hold_an_epoch():
    assert Plan.of(100, 1).with_budget(2.3).budget == 230
    with pytest.raises(InputError, match="too few for one epoch of svrg"):
        plan_of("svrg").with_budget(2)


def test_a_finite_sum_is_tuned_like_the_linear_problem_that_it_equals():
    A, y = data("squared")
    plan = plan_of("saga", "iid", 2).with_budget(3)
    linear = tune(Problem.of(A, y, "squared", 0.1), plan, FINITE_SUM_GRID, runs=2)
    general = tune(as_finite_sum(A, y, "squared", 0.1), plan, FINITE_SUM_GRID, runs=2)
    assert general.step == linear.step
    assert general.objectives.min() == approx(linear.objectives.min())


@pytest.mark.parametrize("name", ["sgd", "saga"])
def test_dropping_steps_that_are_far_behind_saves_runs_and_keeps_the_best(name):
    A, y = data("logistic")
    plan, general, taken = plan_of(name, "iid", 2), as_finite_sum(A, y, "logistic", 0.1), []

    def counting(rows, x):
        taken.append(len(rows))
        return general.loss_gradient(rows, x)

    steps = np.geomspace(0.01, 3, 16)
    every_run = tune(Problem.of(A, y, "logistic", 0.1), plan, steps, runs=10)
    fewer_runs = tune(replace(general, loss_gradient=counting), plan, steps, runs=10)
    assert fewer_runs.step == every_run.step
    assert fewer_runs.objectives.min() == approx(every_run.objectives.min())
    assert sum(taken) < 0.75 * 10 * len(every_run.steps) * gradients_after(plan, EPOCHS)


def test_the_exponential_of_sweeps_is_that_of_numpy():
    exp = numba.njit(lambda numbers: [vector_exp(z) for z in numbers])
    z = np.random.default_rng(0).uniform(-1, 1, 3000) * np.repeat([1e-9, 3, 700], 1000)
    np.testing.assert_allclose(exp(z), np.exp(z), rtol=2.0**-51)
    far = np.array([-np.inf, -1e300, -701, 701, 1e300, np.inf, np.nan])
    np.testing.assert_equal(exp(far), [0, 0, 0, np.inf, np.inf, np.inf, np.nan])


def test_tuning_goes_past_the_grid_although_the_objective_is_negative():
    problem = FiniteSum(
        n=N,
        start=np.zeros(1),
        loss_gradient=lambda rows, x: 1e-4 * (x - 1),
        loss_value=lambda x: 1e-4 * (x[0] - 1) ** 2 / 2 - 1e-5,
    )
    assert tune(problem, plan_of("sgd", b=N, epochs=1), FINITE_SUM_GRID * 100).step > 5000


def test_only_sgd_averages_over_all_steps():
    with pytest.raises(InputError, match="only sgd has an average over all steps"):
        solve(Problem.of(*data("logistic"), "logistic"), plan_of("saga", average="steps"), 0.1)


@pytest.mark.parametrize("name", ["momentum", "momentum:1", "momentum:-0.1", "momentum:nan"])
def test_momentum_needs_a_number_below_one(name):
    with pytest.raises(InputError, match=r"like momentum:0\.9"):
        method_named(name)


def test_a_method_has_one_name():
    assert method_named("momentum:.90").name == "momentum:0.9"
    with pytest.raises(InputError, match="one of sgd, momentum:BETA, nasg, svrg, saga"):
        method_named("adam")
