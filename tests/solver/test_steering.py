"""The late average, `tol`, and the step rule "auto"."""

import numpy as np
import pytest
from literal import Literal, example
from pytest import approx
from sklearn.datasets import load_breast_cancer

import shuffled_sgd as ss
from shuffled_sgd.definitions.losses import LOSSES
from shuffled_sgd.errors import InputError
from shuffled_sgd.orders import permutation
from shuffled_sgd.solver import certified
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.sgd import solve
from shuffled_sgd.solver.steering import StepScales
from shuffled_sgd.solver.sweep import sweep
from shuffled_sgd.theory.step_choice import choose_step

pytestmark = pytest.mark.filterwarnings("error")

N = 600


def learnable(loss, seed=0):
    """Correlated columns, and labels that depend on them."""
    rng = np.random.default_rng(seed)
    A = rng.standard_normal((N, 8)) + rng.standard_normal((N, 1))
    z = A @ rng.standard_normal((8, 3)) / 2 + rng.standard_normal((N, 3))
    labels = {"real": z[:, 0], "binary": np.sign(z[:, 0]), "multiclass": z.argmax(axis=1) * 1.0}
    return A, labels[LOSSES[loss].labels]


def best_constant(A, t, loss, epochs, ridge, **options):
    plan = Plan.of(len(t), epochs, average="late", **options)
    return sweep(Problem.of(A, t, loss, ridge), plan, np.geomspace(1e-5, 10, 32)).min()


def test_the_late_average_weighs_epoch_j_by_its_step_times_j_squared():
    A, t = example(0, 7, "logistic")
    literal, steps = Literal(A, t, "logistic"), np.array([0.03, 0.01, 0.0, 0.02])
    orders, squares = [permutation(7, 0, k) for k in range(4)], np.arange(1, 5) ** 2
    late = np.average(literal.run(orders, steps, 1)[0], axis=0, weights=squares * steps)
    assert ss.sgd(A, t, "logistic", steps, 4, average="late").x_average == approx(late)
    own = ss.sgd_finite_sum(
        literal.gradient, literal.f, 7, literal.zero, step=steps, epochs=4, average="late"
    )
    assert own.x_average == approx(late)
    late = np.average(literal.run(orders, 0.2, 1)[0], axis=0, weights=squares)
    swept = sweep(Problem.of(A, t, "logistic"), Plan.of(7, 4, average="late"), np.array([0.2]))
    assert swept == approx([literal.f(late)])


@pytest.mark.parametrize("b", [1, 32])
@pytest.mark.parametrize("loss", LOSSES)
def test_auto_does_as_well_as_the_best_constant_step(loss, b):
    A, t = learnable(loss)
    run = ss.sgd(A, t, loss, "auto", 60, batch_size=b, ridge=1 / N, average_objective=True)
    reached = Literal(A, t, loss, 1 / N).f(run.x_average)
    assert reached < 1.005 * best_constant(A, t, loss, 60, 1 / N, batch_size=b)
    assert run.gap < 0.01 * reached and run.objective_average[-1] == approx(reached)
    assert len(run.steps) == len(run.objective) - 1 == 60


def test_the_steps_of_a_steered_run_repeat_it():
    A, t = learnable("logistic")
    run = ss.sgd(A, t, "logistic", "auto", 12, ridge=1 / N, average="steps")
    again = ss.sgd(
        A, t, "logistic", run.steps, 12, ridge=1 / N, average="late", average_objective=True
    )
    assert again.x == approx(run.x) and again.objective == approx(run.objective)
    assert np.isclose(again.objective_average, run.lower_bound + run.gap, rtol=1e-9).any()


@pytest.mark.parametrize("factor", [1e-3, 1e6])
@pytest.mark.parametrize("loss", ["logistic", "squared"])
def test_steering_recovers_from_a_bad_first_step(loss, factor):
    A, t = learnable(loss)
    problem = Problem.of(A, t, loss, 1 / N)
    chosen = choose_step(problem, Plan.of(N, 80), "auto")
    run = solve(problem, chosen.plan, factor * chosen.step)
    assert run.status == "finished" and np.isfinite(run.objective).all()
    assert run.gap < 0.01 * run.lower_bound


def test_the_step_function_gives_the_run_of_sgd():
    A, t = learnable("hinge")
    problem = Problem.of(A, t, "hinge", 0.01)
    chosen = choose_step(problem, Plan.of(N, 5), "auto")
    assert (chosen.basis, chosen.plan.average) == ("steered", "late")
    expected = ss.sgd(A, t, "hinge", "auto", 5, ridge=0.01)
    assert solve(problem, chosen.plan, chosen.step).gap == expected.gap


@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_auto_ignores_the_units(loss):
    (A, t), power = learnable(loss), 2 if loss == "squared" else 1
    run = ss.sgd(A, t, loss, "auto", 20, ridge=0.01)
    unit, y_unit = 2.0**-70, 2.0**60
    ridge = 0.01 * unit**2 * y_unit ** (power - 2)
    scaled = ss.sgd(A * unit, t * y_unit, loss, "auto", 20, ridge=ridge)
    assert scaled.x_average * unit / y_unit == approx(run.x_average)
    assert scaled.gap / y_unit**power == approx(run.gap)


def test_one_outlying_label_does_not_set_the_step():
    A, t = learnable("absolute")
    clean = ss.sgd(A, t, "absolute", "auto", 30, ridge=1 / N)
    t[0] = 1e6
    run = ss.sgd(A, t, "absolute", "auto", 30, ridge=1 / N)
    assert run.steps[0] == approx(clean.steps[0], rel=0.01)
    assert run.x_average == approx(clean.x_average, abs=0.03)


def test_large_batches_lose_no_epoch_to_a_restart():
    with pytest.warns(RuntimeWarning, match="proof is weak"):
        run = ss.sgd(*learnable("squared"), "squared", "auto", 3, batch_size=200)
    assert run.objective[1] < 0.8 * run.objective[0]


def test_the_model_is_never_worse_than_the_start():
    A, t = learnable("squared")
    optimum = np.linalg.solve(A.T @ A / N + 0.1 * np.eye(8), A.T @ t / N)
    run = ss.sgd(A, t, "squared", "auto", 30, ridge=0.1, x0=optimum)
    assert run.x_average == approx(optimum, rel=1e-7) and run.gap < 1e-10


@pytest.mark.parametrize(("A", "t"), [([[0.0], [0.0]], [1, 2]), ([[1.0], [2.0]], [0, 0])])
@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_a_problem_with_nothing_to_learn_meets_tol_at_once(A, t, loss):
    run = ss.sgd(A, t, loss, "auto", 9, batch_size=2, ridge=1.0, tol=1e-6)
    assert len(run.steps) == 1 and not run.x_average.any()


@pytest.mark.parametrize("step", ["auto", 0.02])
def test_tol_stops_a_run_once_it_is_proved(step):
    A, t = learnable("logistic")
    f, epochs = Literal(A, t, "logistic", 1 / N).f, []
    for tol in np.geomspace(0.1, 0.001, 21):
        run = ss.sgd(A, t, "logistic", step, 500, ridge=1 / N, tol=tol)
        assert tol / 30 < run.gap / f(run.x_average) <= tol
        assert run.gap == approx(f(run.x_average) - run.lower_bound)
        assert len(run.objective) == len(run.steps) + 1
        epochs.append(len(run.steps))
    assert epochs[0] < epochs[10] < epochs[20] < 500
    with pytest.warns(RuntimeWarning, match="after 2 epochs, above tol=1e-06. Try more epochs"):
        ss.sgd(A, t, "logistic", step, 2, ridge=1 / N, tol=1e-6)


def test_tol_rests_on_the_proof_and_not_on_the_estimate(monkeypatch):
    monkeypatch.setattr(certified, "_TIGHTENING", 1e9)  # every estimate now looks good enough
    A, t = learnable("logistic")
    for tol in (0.03, 0.02, 0.01):
        run = ss.sgd(A, t, "logistic", 0.005, 500, ridge=1 / N, tol=tol)
        assert run.gap <= tol * (run.lower_bound + run.gap)


def test_tol_takes_the_late_average():
    A, t = learnable("logistic")
    run = ss.sgd(A, t, "logistic", 0.02, 500, ridge=1 / N, tol=0.01, average="steps")
    late = ss.sgd(A, t, "logistic", 0.02, len(run.steps), ridge=1 / N, average="late")
    assert (run.x_average == late.x_average).all()


def test_with_tol_the_bound_of_best_bound_is_not_claimed():
    problem = Problem.of(*learnable("logistic"), "logistic", 0.01)
    proved = choose_step(problem, Plan.of(N, 5), "best-bound")
    chosen = choose_step(problem, Plan.of(N, 5, tol=0.1), "best-bound")
    assert (chosen.step, chosen.bound, chosen.plan.average) == (proved.step, None, "late")
    with pytest.raises(InputError, match="No theorem covers the average that gives later"):
        choose_step(problem, Plan.of(N, 5, average="late"), "best-bound")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tol": 0.1}, "tol needs ridge"),
        ({"tol": 0, "ridge": 1}, "tol must be a positive"),
        ({"tol": np.nan, "ridge": 1}, "tol must be a positive"),
        ({"certify": "no"}, "certify must be True or False"),
        ({"step": "best-bound"}, "a number or 'auto', not 'best-bound'"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        ss.sgd(*example(0, 4, "logistic"), **{"step": "auto", "epochs": 1} | options)


def notes(A, t, ridge, step="auto", epochs=20, **options):
    problem = Problem.of(A, t, "logistic", ridge)
    chosen = choose_step(problem, Plan.of(len(t), epochs, certify=True, **options), step)
    run = solve(problem, chosen.plan, chosen.step)
    return run, run.warning() or ""


def test_a_wide_gap_is_reported_with_its_likely_cause():
    raw, classes = load_breast_cancer(return_X_y=True)
    assert notes(raw, classes, 1e-3)[1].count("columns are not scaled") == 1
    with pytest.warns(RuntimeWarning, match="columns are not scaled"):
        ss.sgd(raw, classes, "logistic", "auto", 20, ridge=1e-3)

    A, t = learnable("logistic")
    A, rows = np.c_[A, np.ones(N)], np.argsort(t)
    assert "sorted by label" in notes(A[rows], t[rows], 1e-3, epochs=8, scheme="ig")[1]
    assert "sorted by label" in notes(A, t, 1e-3, epochs=8, scheme="ig", order=rows)[1]
    assert "ridge is tiny" in notes(A, t, 1e-7, epochs=3, scheme="ig")[1]
    assert "no ridge" in notes(A, np.sign(A[:, 0]), 0)[1]
    assert "weak" not in notes(A[rows], t[rows], 1e-3)[1]


@pytest.mark.parametrize(("loss", "most"), [("logistic", 6e-4), ("squared", 1e-3), ("hinge", 4e-3)])
def test_the_proved_gap_on_a9a(real_data, loss, most):
    from sklearn.datasets import load_svmlight_file

    A, t = load_svmlight_file(str(real_data / "mirror" / "a9a"))
    assert ss.sgd(A, t, loss, "auto", 30, ridge=1 / len(t)).gap < most


@pytest.mark.parametrize("b", [1, 8])
def test_the_step_scales_follow_the_weights(b):
    """For squared loss, a weight of 4 is a row twice as long."""
    (A, t), weights = learnable("squared"), np.geomspace(0.01, 100, N)
    weighted = Problem.of(A, t, "squared", sample_weight=weights)
    stretched = Problem.of(A * np.sqrt(weights)[:, None], t, "squared")
    found, expected = (StepScales(each, b, np.zeros(8)) for each in (weighted, stretched))
    assert [found.first, found.largest] == approx([expected.first, expected.largest])


def test_no_step_lets_the_ridge_overshoot():
    run = ss.sgd(*learnable("logistic"), "logistic", "auto", 5, ridge=1000.0)
    assert run.steps[0] == run.steps.max() == 0.5 / 1000


@pytest.mark.parametrize("unit", [2.0**-100, 2.0**100])
@pytest.mark.parametrize("loss", ["squared", "hinge"])
def test_the_allowance_for_rounding_follows_the_weights(loss, unit):
    """A power of two in the weights and the ridge scales each number of the proof exactly."""

    def proof(factor):
        weights = factor * np.linspace(0.5, 1.5, N)
        problem = Problem.of(*learnable(loss), loss, 0.1 * factor, sample_weight=weights)
        run = solve(problem, Plan.of(N, 20, average="late", certify=True), 1e-3 / factor)
        return run.lower_bound / factor, run.gap / factor

    assert proof(unit) == approx(proof(1.0), rel=1e-15, abs=0)
