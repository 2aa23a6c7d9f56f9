"""The parts of `benchmarks.speed` that time the methods of docs/methods.md, in CPU time."""

import re
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from benchmarks import datasets as named
from benchmarks.datasets import Datasets, two_classes
from benchmarks.timing import Rows, digits, ms, race
from shuffled_sgd.definitions.methods import Method, method_named
from shuffled_sgd.definitions.studies import OwnFunction
from shuffled_sgd.paper.experiments.own_functions import load_method
from shuffled_sgd.solver.methods import start_runs
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.sgd import solve

MANUAL = Path(__file__).parents[1] / "docs/methods.md"
BUILT_IN = "sgd", "momentum:0.9", "nasg", "svrg", "saga"
EPOCHS, RIDGE = 20, 1e-4

_race = partial(race, clock=time.process_time)


def _run(problem: Problem, method: Method) -> None:
    """With replacement, as scikit-learn's SAGA draws its rows."""
    plan = replace(Plan.of(problem.n, EPOCHS, "iid"), method=method)
    run = solve(problem, plan, _step(problem))
    assert run.status == "finished"


def _step(problem: Problem) -> float:
    return 0.1 / problem.norms.max()


def _problem(A: Any, labels: np.ndarray) -> Problem:
    return Problem.of(A, two_classes(labels), "logistic", RIDGE)


def saga(data: Datasets) -> Rows:
    """Both sides start from the matrix. Ours also evaluates the loss after each epoch."""
    for name, A, labels in data.each(named.A9A, named.RCV1):
        (ours, _), (peer, _) = _race(
            partial(_our_saga, A, labels), partial(_peers_saga, _for_peer(A), labels)
        )
        yield name, ms(ours / EPOCHS), ms(peer / EPOCHS), digits(peer / ours)


def _our_saga(A: Any, labels: np.ndarray) -> None:
    _run(_problem(A, labels), method_named("saga"))


def _for_peer(A: Any) -> sparse.csr_array:
    indices, starts = A.indices.astype(np.int32), A.indptr.astype(np.int32)
    return sparse.csr_array((A.data.astype(float), indices, starts), A.shape)


def _peers_saga(A: sparse.csr_array, labels: np.ndarray) -> None:
    model = LogisticRegression(
        C=1 / (RIDGE * len(labels)), solver="saga", fit_intercept=False, max_iter=EPOCHS, tol=0
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(A, two_classes(labels))
    assert model.n_iter_[0] == EPOCHS


def methods(data: Datasets) -> Rows:
    for name, A, labels in data.each(named.A9A, named.RCV1):
        problem = _problem(A, labels)
        times = _race(*(partial(_run, problem, method_named(method)) for method in BUILT_IN))
        yield name, *(ms(seconds / EPOCHS) for seconds, _ in times)


def compiled(data: Datasets) -> Rows:
    """One call of the manual's functions, under `numba.njit` and as they stand."""
    code = re.findall(r"^```python\n(.*?)^```", MANUAL.read_text("utf-8"), re.M | re.S)[0]
    for name, A, labels in data.each(named.A9A):
        problem = _problem(A, labels)
        for function in ("svrg", "plain"):
            decorated = code.replace(f"def {function}", f"@numba.njit\ndef {function}")
            (fast, compiled_x), (slow, python_x) = _race(
                _one_epoch(problem, _load(decorated, function)),
                _one_epoch(problem, _load(code, function)),
            )
            np.testing.assert_allclose(compiled_x, python_x, rtol=1e-6)
            yield f"`{function}`", name, ms(fast), ms(slow), digits(slow / fast)


def _one_epoch(problem: Problem, method: Method) -> Callable[[], np.ndarray]:
    """A function that makes the next epoch of a run, without evaluating the loss."""
    plan = replace(Plan.of(problem.n, 1), method=method)
    state, order = start_runs(problem, plan, problem.start), next(plan.orders())

    def advance() -> np.ndarray:
        state.advance(order, np.array([_step(problem)]))
        return state.x

    return advance


def _load(code: str, function: str) -> Method:
    with TemporaryDirectory() as folder:
        path = Path(folder) / "methods.py"
        path.write_text(f"import numba\n{code}", "utf-8")
        return load_method(OwnFunction(str(path), function))


HEADINGS = {
    saga: (["An epoch of SAGA"], ["Ours (ms)", "scikit-learn's (ms)", "Times as fast"]),
    methods: (["An epoch"], [f"`{method}` (ms)" for method in BUILT_IN]),
    compiled: (["An epoch of your own", "Data"], ["Compiled (ms)", "Python (ms)", "Times as fast"]),
}
