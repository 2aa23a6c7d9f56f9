"""The experiments with SGD on a stored dataset, as the pipeline's jobs call them."""

from pathlib import Path

import pandas as pd

from shuffled_sgd.data.store import load
from shuffled_sgd.experiments.bounds import bound_against_gap, complexity_row
from shuffled_sgd.experiments.convergence import schemes, step_rules, step_sweep
from shuffled_sgd.experiments.runs import problem_of


def run_step_rules(
    path: Path, per_order: pd.DataFrame, epochs: int, runs: int, seed: int, **labels: str | None
) -> pd.DataFrame:
    if (dataset := load(path)).labels is None:
        return pd.DataFrame()
    return step_rules(problem_of(dataset, **labels), per_order, epochs, runs, seed)


def run_schemes_and_steps(
    path: Path, per_order: pd.DataFrame, epochs: int, runs: int, seed: int, **labels: str | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    if (dataset := load(path)).labels is None:
        return pd.DataFrame(), pd.DataFrame()
    problem = problem_of(dataset, **labels)
    return schemes(problem, epochs, runs, seed), step_sweep(problem, per_order, epochs, seed)


def run_theorems(
    path: Path,
    batch_size: int,
    epsilon: float,
    epochs: int,
    runs: int,
    seed: int,
    **labels: str | None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    problem = problem_of(load(path), **labels)
    bounds = bound_against_gap(problem, batch_size, epochs, runs, seed)
    return bounds, complexity_row(problem, epsilon)
