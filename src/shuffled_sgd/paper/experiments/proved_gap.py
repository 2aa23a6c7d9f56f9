"""The true and the proved gap of a steered run, beside two constant steps. Beyond the paper."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shuffled_sgd.datasets.store import load
from shuffled_sgd.definitions.step_rules import AUTO, BEST_BOUND
from shuffled_sgd.optimum import infimum
from shuffled_sgd.paper.experiments.runs import constants_of, problem_of
from shuffled_sgd.solver.certified import SteeredIterates
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.run import run_epochs
from shuffled_sgd.solver.sgd import solve
from shuffled_sgd.theory.step_choice import choose_step

_CONSTANT_STEP_RULES = ("paper", BEST_BOUND.name)


def run_proved_gap(path: Path, problem: Mapping[str, Any], epochs: int, seed: int) -> pd.DataFrame:
    """`proved_gaps` of a stored dataset, with ridge 1/n. Empty without labels or a smooth loss."""
    if (dataset := load(path)).labels is None:
        return pd.DataFrame()
    given = problem_of(dataset, **problem)
    if not given.loss.smooth:  # with ridge, it has neither those steps nor a reference optimum
        return pd.DataFrame()
    return proved_gaps(replace(given, ridge=1 / given.n), epochs, seed)


def proved_gaps(problem: Problem, epochs: int, seed: int) -> pd.DataFrame:
    """A row for each step rule and epoch of one run of random reshuffling.

    `gap` is the loss at the run's `output` less the reference optimum. `proved_gap` is what the
    steered run would report if it ended there, and is empty for the other rules.
    """
    plan, optimal_value = Plan.of(problem.n, epochs, seed=seed), infimum(problem)
    table = pd.concat([_steered(problem, plan), *_constant(problem, plan)], ignore_index=True)
    table.insert(0, "loss", problem.loss.name)
    return table.assign(
        gap=table.objective - optimal_value, ridge=problem.ridge, infimum=optimal_value
    )


def _steered(problem: Problem, plan: Plan) -> pd.DataFrame:
    chosen = choose_step(problem, plan, AUTO.name)
    state = SteeredIterates(problem, chosen.plan, np.zeros(problem.shape), chosen.step)
    proved: list[float | None] = []

    def prove(*_: object) -> None:
        # A proof ends a run, so it gets a copy of the state. The memo spares copying the data.
        copy = deepcopy(state, memo={id(problem): problem})
        proved.append(copy.proof().gap)

    run = run_epochs(state, chosen.plan, state.next_step, average_objective=True, callback=prove)
    curve = _curve(AUTO.name, chosen.plan, run.steps, run.objective_average)
    return curve.assign(proved_gap=[np.nan, *proved])


def _constant(problem: Problem, plan: Plan) -> Iterator[pd.DataFrame]:
    constants = constants_of(problem, None)
    for rule in _CONSTANT_STEP_RULES:
        chosen = choose_step(problem, plan, rule, constants)
        averaged = chosen.plan.average is not None
        run = solve(problem, chosen.plan, chosen.step, average_objective=averaged)
        objective = run.objective_average if averaged else run.objective
        yield _curve(rule, chosen.plan, run.steps, objective)


def _curve(rule: str, plan: Plan, steps: np.ndarray, objective: Any) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "step_rule": rule,
            "output": plan.average or "last",
            "epoch": range(len(objective)),
            "step": [np.nan, *steps],  # epoch 0 is the start
            "objective": objective,
        }
    )
