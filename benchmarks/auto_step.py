"""The step rule "auto" and its proved gap, with ridge 1/n unless said. Times are CPU times.

These are parts of `benchmarks.speed`.
"""

import time
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.preprocessing import scale

import shuffled_sgd as ss
from benchmarks import accuracy
from benchmarks import datasets as named
from benchmarks.datasets import Datasets, two_classes
from benchmarks.timing import Rows, digits, ms, race
from shuffled_sgd.optimum import infimum
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.sweep import sweep
from shuffled_sgd.tools.fit import default_epochs

EPOCHS = 30
MOST_EPOCHS = 100
GIVE_UP = 8  # seconds for one fit, after which a solver gets no larger budget

cpu_race = partial(race, clock=time.process_time)


class Case(NamedTuple):
    name: str
    A: Any
    y: np.ndarray
    loss: str
    epochs: int
    ridge: bool = True
    scheme: str = "rr"
    batch_size: int = 1
    intercept: bool = False


def quality(data: Datasets) -> Rows:
    """A steered run against the best constant step, each with the late average."""
    for case in chain(_varied_problems(data), _scaled_problems(data)):
        ridge, order = case.ridge / len(case.y), (case.scheme, case.batch_size)
        problem = Problem.of(case.A, case.y, case.loss, ridge, case.intercept)
        with warnings.catch_warnings(action="ignore"):
            options: dict[str, Any] = {"ridge": ridge, "intercept": case.intercept}
            run = ss.sgd(case.A, case.y, case.loss, "auto", case.epochs, *order, **options)
        plan = Plan.of(problem.n, case.epochs, *order, average="late")
        ours, best = run.lower_bound + run.gap, _best_constant(problem, plan, run.steps.mean())
        numbers = str(case.epochs), f"{ours:.5g}", f"{ours / best:.3f}", f"{run.gap:.1e}"
        yield case.name, case.loss, *numbers


def _best_constant(problem: Problem, plan: Plan, guess: float) -> float:
    """The lowest loss on a grid of steps √2 apart, searched ever more finely around the best."""
    loss = cache(lambda k: sweep(problem, plan, np.array([guess * 2 ** (k / 2)]))[0])
    best = 0
    for stride in (4, 2, 1):
        while (lower := min((best, best - stride, best + stride), key=loss)) != best:
            best = lower
    return loss(best)


def _varied_problems(data: Datasets) -> Iterator[Case]:
    for name, A, y in data.each(named.A9A):
        yield from (Case(name, A, y, loss, 30) for loss in ("logistic", "squared", "hinge"))
        yield Case(name, A, y, "squared_hinge", 40)
        yield Case(f"{name}, batches of 64", A, y, "logistic", 30, batch_size=64)
        yield Case(f"{name}, no ridge", A, y, "squared", 30, ridge=False)
        rows = np.argsort(y, kind="stable")
        yield Case(f"{name}, sorted by label, IG", A[rows], y[rows], "logistic", 20, scheme="ig")
    for name, A, y in data.each(named.HOUSING):
        yield from (Case(name, A, y, loss, 40) for loss in ("huber", "absolute"))
    A, y = load_breast_cancer(return_X_y=True)
    yield Case("breast_cancer, standardised", scale(A), y, "logistic", 100)
    yield Case("breast_cancer, not scaled", A, y, "logistic", 100)
    yield from (Case(*each, "logistic", 100) for each in data.each(named.DUKE))
    for name, A, y in data.each(named.SONAR):
        yield Case(f"{name}, no ridge", A, y, "hinge", 100, ridge=False)
    yield from (Case(*each, "logistic", 20) for each in data.each(named.RCV1))
    yield from (Case(*each, "softmax", 10) for each in data.each(named.NEWS_UNIT, named.MNIST_UNIT))


def _scaled_problems(data: Datasets) -> Iterator[Case]:
    for cases in (accuracy.classification, accuracy.regression):
        for name, X, y, scaler in cases(data.folder):
            loss = "squared" if cases is accuracy.regression else _log_loss(y)
            A, epochs = scaler.fit_transform(X), default_epochs(len(y))
            yield Case(f"{name}, scaled, with an intercept", A, y, loss, epochs, intercept=True)


def _log_loss(y: np.ndarray) -> str:
    return "softmax" if len(np.unique(y)) > 2 else "logistic"


def proof(data: Datasets) -> Rows:
    """Time until a gap of 1% is proved, against a default fit. Both have an intercept."""
    for name, A, y in data.each(named.A9A, named.NEWS_UNIT, named.RCV1, named.MNIST_UNIT):
        model = ss.ShuffledSGDClassifier(
            scale="none", ridge=1 / len(y), tol=0.01, epochs=MOST_EPOCHS
        )
        with warnings.catch_warnings(action="ignore"):
            (ours, _), (peer, _) = cpu_race(
                partial(model.fit, A, y), partial(LogisticRegression().fit, A, y)
            )
        if model.n_iter_ < MOST_EPOCHS:
            yield name, str(model.n_iter_), ms(ours), ms(peer), digits(peer / ours)
        else:
            yield name, f"{MOST_EPOCHS} or more", f"{ms(ours)} or more", ms(peer), "-"


def steering(data: Datasets) -> Rows:
    """Whole runs, so that the steered one includes its final proof."""
    for name, A, y in data.each(named.A9A, named.RCV1, named.NEWS_UNIT, named.MNIST_UNIT):
        run = partial(ss.sgd, A, y, _log_loss(y), epochs=EPOCHS, ridge=1 / len(y))
        (ours, _), (plain, _) = cpu_race(partial(run, "auto"), partial(run, 1 / ss.l_max(A)))
        yield name, _log_loss(y), ms(ours / EPOCHS), ms(plain / EPOCHS), digits(ours / plain)


def solvers(data: Datasets) -> Rows:
    """Each solver's time at the smallest budget that ends within 1% and 0.1% of the optimum."""
    binary = ((name, A, two_classes(y)) for name, A, y in data.each(named.A9A, named.RCV1))
    odd = ((f"{name}, odd digits", A, y % 2) for name, A, y in data.each(named.MNIST_UNIT))
    for name, A, y in chain(binary, odd, data.each(named.NEWS_UNIT)):
        problem = Problem.of(A, y, _log_loss(y), 1 / len(y), all_columns=True)
        optimum = infimum(problem)
        with warnings.catch_warnings(action="ignore"):
            times = [_times_to(fit, problem, optimum) for fit in _solvers(A, y)]
        for k, target in enumerate(("1%", "0.1%")):
            yield name, target, *(each[k] for each in times)


def _solvers(A: Any, y: np.ndarray) -> Iterator[Callable[[int], np.ndarray] | None]:
    """From a number of iterations to the weights. None for a solver that lacks softmax."""
    loss, ridge = _log_loss(y), 1 / len(y)
    yield lambda epochs: ss.sgd(A, y, loss, "auto", epochs, ridge=ridge).x_average
    shared: dict[str, Any] = {"fit_intercept": False, "random_state": 0}
    models = [LogisticRegression(solver=s, tol=1e-12, **shared) for s in ("lbfgs", "saga")]
    if loss == "logistic":
        models.append(LogisticRegression(solver="liblinear", tol=1e-12, **shared))
        models.append(SGDClassifier("log_loss", alpha=ridge, tol=None, **shared))
    for model in models:
        yield lambda count, m=model: m.set_params(max_iter=count).fit(A, y).coef_.T.squeeze()
    yield from [None] * (4 - len(models))


def _times_to(
    fit: Callable[[int], np.ndarray] | None, problem: Problem, optimum: float
) -> list[str]:
    if fit is None:
        return ["-", "-"]
    found: list[str] = []
    budget, seconds = 1, 0.0
    fit(budget)  # it may have to compile
    while len(found) < 2 and seconds < GIVE_UP:
        start = time.process_time()
        x = fit(budget)
        seconds, gap = time.process_time() - start, problem.objective(x) / optimum - 1
        if (reached := int(gap <= 0.01) + int(gap <= 0.001)) > len(found):
            if seconds < 1:  # a short time is the least of several
                ((seconds, _),) = cpu_race(partial(fit, budget))
            found += [ms(seconds)] * (reached - len(found))
        budget += 1 + budget // 3
    return found + [f"over {ms(seconds)}"] * (2 - len(found))


HEADINGS = {
    quality: (["Data", "Loss"], ["Epochs", "Loss reached", "Over the best step's", "Proved gap"]),
    proof: (["Data"], ["Epochs", "Ours (ms)", "`LogisticRegression` (ms)", "Times as fast"]),
    steering: (["Data", "Loss"], ["Steered (ms)", "Constant step (ms)", "Times as long"]),
    solvers: (["Data", "True gap"], ["Ours", "L-BFGS", "SAGA", "liblinear", "`SGDClassifier`"]),
}
