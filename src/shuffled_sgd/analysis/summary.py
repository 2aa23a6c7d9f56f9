"""The constants and the steps of a dataset, in one call."""

from math import sqrt
from typing import Any

import numpy as np
import pandas as pd

from shuffled_sgd import checks
from shuffled_sgd.analysis.prepare import features, targets
from shuffled_sgd.analysis.result import Analysis
from shuffled_sgd.constants.certificate import certify
from shuffled_sgd.constants.sampling import sample
from shuffled_sgd.errors import InputError
from shuffled_sgd.solver.losses import loss_named
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.sweep import step_grid, sweep
from shuffled_sgd.theory.setting import constants_for
from shuffled_sgd.theory.steps import step_cap, step_prior


def analyze(
    A: Any,
    y: Any = None,
    loss: str = "squared",
    *,
    batch_size: int = 1,
    ridge: float = 0.0,
    intercept: bool = False,
    scale: str | None = None,
    positive: object = None,
    permutations: int = 100,
    seed: int = 0,
    tune: bool = False,
    epochs: int = 30,
    threads: int = 1,
    progress: bool = False,
) -> Analysis:
    """`A` is an array, a sparse matrix or a DataFrame, of which `y` may name a column.

    Only `tune` needs labels: it measures the best step for `epochs` epochs of RR.
    """
    if isinstance(A, pd.DataFrame) and isinstance(y, str):
        if y not in A:
            raise InputError(f"y names no column of A: {y!r}")
        A, y = A.drop(columns=y), A[y]
    chosen, ridge = loss_named(loss), checks.non_negative("ridge", ridge)
    permutations = checks.whole_number("permutations", permutations, 1)
    epochs = checks.whole_number("epochs", epochs, 1)
    prepared = features(A, scale, intercept)
    n = prepared.matrix.shape[0]
    b = checks.batch_size(batch_size, n)
    if y is not None and np.shape(y)[:1] != (n,):
        raise InputError(f"y must hold one label for each of {n} rows; its shape is {np.shape(y)}")
    used = tune or positive is not None or (y is not None and chosen.classification)
    labels = targets(y, chosen, positive) if used else np.empty(0)

    data = constants_for(prepared.matrix, chosen, ridge if chosen.smooth else 0.0, permutations)
    if not data.l_max:
        raise InputError("every feature is zero, so there is no step to find")
    samples = sample(data, range(permutations), b, seed, threads=threads, progress=progress)
    mean, spread, upper = samples.mean(), _spread(samples), certify(data, b)
    guaranteed = step_cap(n, b, upper.l_hat, upper.l_tilde)

    tuning = None
    if tune:
        steps = step_grid(n, b, data.l_max)
        steps[np.abs(np.log(steps / guaranteed)).argmin()] = guaranteed
        problem = Problem.of(prepared.matrix, labels, loss, ridge)
        ends = sweep(problem, steps, epochs, b, seed, progress)
        if not np.isfinite(ends).any():
            raise InputError("every run of the sweep diverged: scale the labels down")
        tuning = pd.DataFrame({"step": steps, "objective": ends})

    return Analysis(
        n=n,
        d=prepared.width,
        loss=loss,
        ridge=ridge,
        intercept=bool(intercept),
        scaling=prepared.scaling,
        batch_size=b,
        permutations=permutations,
        seed=int(seed),
        l_max=data.l_max,
        l_hat_mean=float(mean.l_hat),
        l_hat_std=float(spread.l_hat),
        l_hat_upper=upper.l_hat,
        l_tilde_mean=float(mean.l_tilde),
        l_tilde_std=float(spread.l_tilde),
        l_tilde_upper=upper.l_tilde,
        gain_guaranteed=data.l_max / sqrt(upper.l_hat) / sqrt(upper.l_tilde),
        gain_sampled=data.l_max / sqrt(mean.l_hat) / sqrt(mean.l_tilde),
        step_prior=step_prior(n, b, data.l_max) if chosen.smooth else None,
        step_guaranteed=guaranteed if chosen.smooth else None,
        step_sampled=step_cap(n, b, mean.l_hat, mean.l_tilde) if chosen.smooth else None,
        step_measured=None if tuning is None else float(tuning.step[tuning.objective.idxmin()]),
        epochs=epochs if tune else None,
        samples=samples,
        tuning=tuning,
    )


def _spread(samples: pd.DataFrame) -> pd.Series:
    """The standard deviation: without overflow, and exactly zero where the orders agree."""
    largest = samples.max()
    return (samples / largest).std().fillna(0.0) * largest
