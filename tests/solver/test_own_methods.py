"""Methods and models from a user's file. Those of the manual must equal the built-in ones."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from literal import example
from pytest import approx
from scipy import sparse
from scipy.optimize import approx_fprime

from shuffled_sgd.definitions.choices import SCHEDULES
from shuffled_sgd.definitions.methods import method_named
from shuffled_sgd.definitions.schemes import SCHEMES
from shuffled_sgd.definitions.studies import OwnFunction
from shuffled_sgd.errors import InputError
from shuffled_sgd.paper.experiments.own_functions import load_method, load_problem
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.sgd import solve
from shuffled_sgd.solver.sweep import sweep

N = 23
PAGE = (Path(__file__).parents[2] / "docs/methods.md").read_text(encoding="utf-8")
IN_PYTHON, COMPILED, MODEL = re.findall(r"^```python\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)
EVERY_SCHEME = [re.sub("[A-Z]+", "3", name) for name in SCHEMES]
HEADER = "import math, numba\nimport numpy as np\n"


@pytest.fixture
def saved(tmp_path):
    """Saves code, and names a function in it."""

    def save(code, function="mine"):
        (path := tmp_path / "own.py").write_text(code)
        return OwnFunction(str(path), function)

    return save


def problem_of(loss="logistic"):
    A, y = example(1, N, loss, d=5)
    return Problem.of(sparse.csr_array(A * (A > -0.5)), y, loss, 0.1)


def plan_of(method, scheme="rr", b=1, passes=10):
    plan = Plan.of(N, 1, scheme, b, seed=3)
    return replace(plan, method=method, schedule=SCHEDULES["cosine"]).with_budget(passes)


def assert_equal_runs(own, built_in, problem, schemes=EVERY_SCHEME):
    for scheme in schemes:
        for b in (1, 4):
            found = solve(problem, plan_of(own, scheme, b), 0.05)
            expected = solve(problem, plan_of(method_named(built_in), scheme, b), 0.05)
            assert found.x == approx(expected.x, rel=1e-9)
            assert found.gradients.tolist() == expected.gradients.tolist()
            assert found.status == "finished"


@pytest.mark.parametrize("loss", ["logistic", "softmax"])
@pytest.mark.parametrize(
    ("code", "function", "built_in"),
    [
        (IN_PYTHON, "plain", "sgd"),
        (IN_PYTHON, "momentum", "momentum:0.9"),
        (IN_PYTHON, "svrg", "svrg"),
        (COMPILED, "momentum", "momentum:0.9"),
    ],
    ids=["plain", "momentum", "svrg", "compiled"],
)
def test_the_manuals_methods_are_right_under_every_scheme(saved, code, function, built_in, loss):
    assert_equal_runs(load_method(saved(code, function)), built_in, problem_of(loss))


def test_a_compiled_method_is_counted_and_stopped_within_an_epoch(saved):
    code = HEADER + IN_PYTHON.replace("def svrg", "@numba.njit(cache=True)\ndef svrg")
    svrg = load_method(saved(code.replace("batch_size, n)", "batch_size, n, spare=2)"), "svrg"))
    assert_equal_runs(svrg, "svrg", problem_of(), ["iid"])
    weighted = replace(problem_of(), weights=np.linspace(0, 2, N), offsets=np.array([0.4]))
    assert_equal_runs(svrg, "svrg", weighted, ["rr"])
    steps = np.array([0.01, 0.1, 1e200])
    expected = sweep(problem_of(), plan_of(method_named("svrg")), steps)
    assert sweep(problem_of(), plan_of(svrg), steps) == approx(expected)
    with pytest.raises(InputError, match=r"too few for one epoch of .*own\.py:svrg"):
        solve(problem_of(), plan_of(svrg, passes=2), 0.1)


def test_a_method_of_varying_cost_is_never_given_a_gradient_past_the_budget(saved, capsys):
    code = """
def mine(x, order, step, gradient, epoch):
    for _ in range(epoch + 1):
        try:
            x = x - step * gradient(order, x)
            print("pass")
        except Exception:
            pass
    return x
"""
    method = load_method(saved(code))
    run = solve(problem_of(), plan_of(method, passes=8), 0.1)
    assert run.gradients.tolist() == [0, N, 3 * N, 6 * N]
    assert capsys.readouterr().out.count("pass") == 8
    assert sweep(problem_of(), plan_of(method, passes=8), np.array([0.1])) == approx(
        run.objective[-1]
    )


def test_a_method_that_takes_no_gradient_cannot_run_for_ever(saved):
    method = load_method(saved("def mine(x, order, step, gradient): return x"))
    with pytest.raises(InputError, match="took no gradient in epoch 0"):
        solve(problem_of(), plan_of(method), 0.1)


@pytest.mark.parametrize("decorator", ["", "@numba.njit\n"], ids=["python", "compiled"])
def test_bad_rows_and_points_are_refused(saved, decorator):
    code = """def mine(x, order, step, gradient, n, batch_size):
    rows = [np.array([0, n]), np.array([-1]), order[:0], order][batch_size - 1]
    return gradient(rows, x[1:] if batch_size == 4 else x)
"""
    method = load_method(saved(HEADER + decorator + code))
    for b, cause in enumerate(["a list of row numbers"] * 3 + ["an x of"], start=1):
        with pytest.raises(InputError, match=rf"own\.py:mine failed.*needs {cause}"):
            solve(problem_of(), plan_of(method, b=b), 0.1)


@pytest.mark.filterwarnings("ignore:.*unsafe cast")
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return gradient(3, x)", r"compile .* in line 5: gradient\(\) needs a list of row"),
        ("return gradient([0.5], x)", r"compile .* in line 5: gradient\(\) needs a list of row"),
        ("return gradient(order > 3, x)", r"compile .* in line 5: gradient\(\) needs a list of"),
        ("return x + missing", "compile .*name 'missing' is not defined"),
        ("state['t'] = 1.0; return x", r"compile .* in line 5: .*state holds only arrays"),
        ("state['t'] = np.eye(2); return x", "compile .*state holds only arrays"),
        ("x -= gradient(order, x)", "failed: it must return the new x.* not None"),
    ],
)
def test_a_fault_in_a_compiled_method_gets_a_short_message(saved, body, message):
    code = f"{HEADER}@numba.njit\ndef mine(x, order, step, gradient, state):\n    {body}\n"
    with pytest.raises(InputError, match=message) as raised:
        solve(problem_of(), plan_of(load_method(saved(code))), 0.1)
    assert "\n" not in str(raised.value)


def test_the_manuals_model_has_the_right_gradient_and_the_studys_ridge(saved):
    model = load_problem(saved(MODEL, "build"), problem_of(), seed=0)
    expected = approx_fprime(model.start, model.objective, 1e-7)
    assert model.mean_gradient(np.arange(N), model.start) == approx(expected, abs=1e-6)
    penalty = model.objective(model.start) - model.loss_value(model.start)
    assert penalty == approx(0.1 / 2 * model.start @ model.start)
    again, other = (load_problem(saved(MODEL, "build"), problem_of(), seed) for seed in (0, 1))
    assert again.start.tolist() == model.start.tolist() != other.start.tolist()


def test_own_methods_run_on_an_own_model(saved):
    model = load_problem(saved(MODEL, "build"), problem_of(), seed=0)
    assert_equal_runs(load_method(saved(IN_PYTHON, "svrg")), "svrg", model, ["iid"])
    compiled = load_method(saved(COMPILED, "momentum"))
    assert_equal_runs(compiled, "momentum:0.9", model, ["balanced"])


def test_a_model_may_reuse_its_arrays(saved):
    code = """
def mine(A, y, rng):
    A, out = A.toarray(), np.zeros(A.shape[1])
    def gradient(rows, x):
        out[:] = A[rows].T @ (A[rows] @ x - y[rows]) / len(rows)
        x[:] = 0
        return out
    return np.zeros(A.shape[1]), gradient, lambda x: np.mean((A @ x - y) ** 2) / 2
"""
    linear, plan = replace(problem_of("squared"), ridge=0.0), plan_of(method_named("svrg"))
    general = load_problem(saved(HEADER + code), linear, seed=0)
    assert solve(general, plan, 0.02).objective == approx(solve(linear, plan, 0.02).objective)


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        ("np.zeros(2)", "must return x0, gradient"),
        ("[np.nan], lambda rows, x: x, sum", "x0 holds NaN"),
        ("0.0, lambda rows, x: x, sum", "x0 must be an array"),
        ("[1.0], lambda rows, x: x, lambda x: np.inf", "not finite at x0"),
        ("[1.0, 2.0], lambda rows, x: x, lambda x: x", "objective must return one number"),
        ("[1.0, 2.0], lambda rows, x: 1.0, sum", r"gradient must have x0's shape \(2,\)"),
        ("[1.0], lambda rows, x: 1 / 0, sum", "in line 4: ZeroDivisionError"),
    ],
)
def test_a_faulty_model_is_named(saved, returned, message):
    own = saved(f"{HEADER}def mine(A, y, rng):\n    return {returned}\n")
    with pytest.raises(InputError, match=rf"own\.py:mine.*{message}"):
        solve(load_problem(own, problem_of(), seed=0), plan_of(method_named("sgd")), 0.1)


def test_an_overflow_in_a_model_is_divergence(saved):
    returned = "[1.0], lambda rows, x: -np.array([math.exp(x[0])]), lambda x: -math.exp(x[0])"
    own = saved(f"{HEADER}def mine(A, y, rng):\n    return {returned}\n")
    run = solve(load_problem(own, problem_of(), seed=0), plan_of(method_named("sgd")), 1.0)
    assert run.status == "diverged"
