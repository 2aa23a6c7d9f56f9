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
from shuffled_sgd.solver.sweep import Sweep, step_grid, sweep, tune
from shuffled_sgd.theory.step_choice import choose_step

_MARKED_RULES = (
    "prior",
    "guaranteed",
    "paper",
    "triangle-guaranteed",
    "triangle",
    "best-bound",
    "inverse_l_max",
)


def run_steps(
    path: Path,
    problem: Mapping[str, Any],
    per_order: pd.DataFrame,
    *,
    epochs: int,
    runs: int,
    seed: int,
) -> pd.DataFrame:
    """`step_sweep` of a stored dataset. Empty without labels."""
    dataset = load(path)
    if dataset.labels is None:
        return pd.DataFrame()
    return step_sweep(
        problem_of(dataset, **problem), per_order, epochs=epochs, runs=runs, seed=seed
    )


def step_sweep(
    problem: Problem, per_order: pd.DataFrame, *, epochs: int, runs: int, seed: int
) -> pd.DataFrame:
    """The runs' final gap at each step of a grid, and at the steps of some rules.

    `gap` is the mean, and is empty if a run diverged. `marks` names the rules with that step. The
    lowest mean has the mark `best`, or `edge` if a step beyond the sweep may do better. `limit` is
    on the first step above it whose runs end no lower than they began.
    """
    plan, optimal_value = Plan.of(problem.n, epochs, seed=seed), infimum(problem)
    constants = constants_of(problem, per_order)
    marked = {rule: choose_step(problem, plan, rule, constants).step for rule in _MARKED_RULES}
    grid = np.unique([*step_grid(plan.n, 1, constants.l_max), *marked.values()])

    first_plan, *other_plans = plan.repetitions(runs)
    first = tune(problem, first_plan, grid)  # which extends the grid if its best step is at an edge
    steps = first.steps
    ends = np.array([first.objectives, *(sweep(problem, each, steps) for each in other_plans)])
    mean = Sweep(steps, ends.mean(axis=0))

    marked["edge" if mean.at_edge else "best"] = mean.step
    failing = steps[(steps > mean.step) & (mean.objectives >= problem.at_zero)]
    if len(failing):
        marked["limit"] = failing[0]

    finished = np.isfinite(mean.objectives)
    gaps = pd.DataFrame(np.where(finished, ends - optimal_value, np.nan))  # a row for each run
    return pd.DataFrame(
        {
            "loss": problem.loss.name,
            "epochs": epochs,
            "runs": runs,
            "seed": seed,
            "step": steps,
            "status": np.where(finished, "finished", "diverged"),
            "gap": gaps.mean(),
            "gap_std": gaps.std(),
            "gap_at_start": problem.at_zero - optimal_value,
            "marks": [" ".join(name for name in marked if marked[name] == step) for step in steps],
        }
    )
