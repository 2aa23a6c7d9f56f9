"""The sweep over constant steps for RR with b = 1. Beyond the paper."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shuffled_sgd.datasets.store import load
from shuffled_sgd.optimum import infimum
from shuffled_sgd.paper.experiments.runs import constants_of, problem_of
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.sweep import step_grid, tune
from shuffled_sgd.theory.step_choice import choose_step

_MARKED = ("prior", "guaranteed", "paper", "best-bound", "inverse_l_max")


def step_sweep(problem: Problem, per_order: pd.DataFrame, epochs: int, seed: int) -> pd.DataFrame:
    """One run for each step of a grid, and for some step rules.

    The lowest end has the mark `best`, or `edge` if a step beyond the sweep may do better. `limit`
    is on the first step above it that ends no lower than it began.
    """
    plan, optimal_value = Plan.of(problem.n, epochs, seed=seed), infimum(problem)
    constants = constants_of(problem, per_order)
    named = {rule: choose_step(problem, plan, rule, constants).step for rule in _MARKED}
    sweep = tune(
        problem, plan, np.unique([*step_grid(plan.n, 1, constants.l_max), *named.values()])
    )
    steps, ends = sweep.steps, sweep.objectives
    named["edge" if sweep.at_edge else "best"] = sweep.step
    if len(failing := steps[(steps > sweep.step) & (ends >= problem.at_zero)]):
        named["limit"] = failing[0]
    finished = np.isfinite(ends)
    return pd.DataFrame(
        {
            "loss": problem.loss.name,
            "epochs": epochs,
            "step": steps,
            "status": np.where(finished, "finished", "diverged"),
            "gap": np.where(finished, ends - optimal_value, np.nan),
            "gap_at_start": problem.at_zero - optimal_value,
            "marks": [" ".join(name for name in named if named[name] == step) for step in steps],
        }
    )


def run_steps(
    path: Path, problem: Mapping[str, Any], per_order: pd.DataFrame, epochs: int, seed: int
) -> pd.DataFrame:
    if (dataset := load(path)).labels is None:
        return pd.DataFrame()
    return step_sweep(problem_of(dataset, **problem), per_order, epochs, seed)
