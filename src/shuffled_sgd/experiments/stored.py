"""The experiments with SGD on a stored dataset, as the pipeline's jobs call them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from shuffled_sgd.data.store import load
from shuffled_sgd.experiments.bounds import Comparison
from shuffled_sgd.experiments.runs import problem_of
from shuffled_sgd.experiments.steps import step_sweep
from shuffled_sgd.experiments.study import Study, with_rows_arranged


def run_study(
    path: Path,
    problem: Mapping[str, Any],
    rows: str,
    needs_labels: bool,
    **study: Any,
) -> pd.DataFrame:
    if (dataset := load(path)).labels is None and not needs_labels:
        return pd.DataFrame()
    arranged = with_rows_arranged(problem_of(dataset, **problem), rows)
    return Study(arranged, **study).gaps().assign(rows=rows)


def run_steps(
    path: Path, problem: Mapping[str, Any], per_order: pd.DataFrame, epochs: int, seed: int
) -> pd.DataFrame:
    if (dataset := load(path)).labels is None:
        return pd.DataFrame()
    return step_sweep(problem_of(dataset, **problem), per_order, epochs, seed)


def run_theorems(
    path: Path, problem: Mapping[str, Any], batch_size: int, epsilon: float, **runs: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    comparison = Comparison(problem_of(load(path), **problem), **runs)
    return comparison.gaps(batch_size), comparison.complexities(epsilon)
