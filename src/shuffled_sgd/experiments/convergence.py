"""Runs of shuffled SGD with b = 1 from zero: Figure 1, the schemes, and the sweep over steps."""

import numpy as np
import pandas as pd

from shuffled_sgd.constants.certificate import certify
from shuffled_sgd.constants.search import search_best, search_worst
from shuffled_sgd.definitions.step_rules import step_cap
from shuffled_sgd.errors import InputError
from shuffled_sgd.experiments.runs import gaps
from shuffled_sgd.solver.optimum import infimum
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.sweep import step_grid, sweep
from shuffled_sgd.theory.problem_constants import ProblemConstants


def sampled_steps(problem: Problem, per_order: pd.DataFrame) -> dict[str, float]:
    """Figure 1's steps, from the dataset's constants for L_i = 1."""
    if not problem.loss.smooth:
        raise InputError(f"these steps need a smooth loss, not {problem.loss.name}")
    n = len(problem.labels)
    l_max, l_hat = problem.loss.constant * per_order[["l_max", "l_hat"]].mean()
    return {
        "prior": step_cap(n, 1, l_max, l_max),
        "theorem": step_cap(n, 1, l_hat, l_max),
        "paper": np.sqrt(2) * step_cap(n, 1, l_hat, l_max),
    }


def step_rules(
    problem: Problem, per_order: pd.DataFrame, epochs: int, runs: int, seed: int
) -> pd.DataFrame:
    """RR at each of Figure 1's steps, with the same orders."""
    steps, least = sampled_steps(problem, per_order), infimum(problem)
    frames = (
        gaps(problem, least, runs, seed, step=step, epochs=epochs).assign(step_rule=rule, step=step)
        for rule, step in steps.items()
    )
    return pd.concat(frames).assign(loss=problem.loss.name, infimum=least)


def schemes(problem: Problem, epochs: int, runs: int, seed: int) -> pd.DataFrame:
    """Each scheme at the cap of its own theorem, and all at the step that suits RR best.

    Sampling with replacement has no theorem, and borrows RR's cap.
    """
    smoothness, least = ProblemConstants(problem, runs).linear, infimum(problem)
    orders = {"given": np.arange(smoothness.n)}
    orders |= {
        "best": search_best(smoothness, b=1).order,
        "worst": search_worst(smoothness, b=1).order,
    }
    for_all = certify(smoothness, 1).l_hat
    variants: list[tuple[str, str, np.ndarray | None, float]]
    variants = [(scheme, scheme, None, for_all) for scheme in ("rr", "so", "iid")]
    variants += [
        (f"ig_{name}", "ig", order, smoothness.l_hat(order, 1)) for name, order in orders.items()
    ]
    grid = step_grid(smoothness.n, 1, smoothness.l_max)
    tuned = grid[sweep(problem, Plan.of(problem.n, epochs, seed=seed), grid).argmin()]

    frames = []
    for name, scheme, order, l_hat in variants:
        for rule, step in (
            ("cap", step_cap(smoothness.n, 1, l_hat, smoothness.l_max)),
            ("tuned", tuned),
        ):
            frame = gaps(
                problem, least, runs, seed, step=step, epochs=epochs, scheme=scheme, order=order
            )
            frames.append(frame.assign(scheme=name, step_rule=rule, step=step))
    return pd.concat(frames).assign(loss=problem.loss.name)


def step_sweep(problem: Problem, per_order: pd.DataFrame, epochs: int, seed: int) -> pd.DataFrame:
    """One run of RR for each step of a grid, and for each named step.

    The mark `limit` is on the first step above the best that ends no lower than it began.
    """
    smoothness, least = ProblemConstants(problem).linear, infimum(problem)
    sampled = sampled_steps(problem, per_order)
    named = {
        "prior": sampled["prior"],
        "guaranteed": step_cap(smoothness.n, 1, certify(smoothness, 1).l_hat, smoothness.l_max),
        "paper": sampled["paper"],
        "inverse_l_max": 1 / smoothness.l_max,
    }
    steps = np.unique([*step_grid(smoothness.n, 1, smoothness.l_max), *named.values()])
    ends = sweep(problem, Plan.of(problem.n, epochs, seed=seed), steps)
    named["best"] = steps[ends.argmin()]
    if len(failing := steps[(steps > named["best"]) & (ends >= problem.at_zero)]):
        named["limit"] = failing[0]
    finished = np.isfinite(ends)
    return pd.DataFrame(
        {
            "loss": problem.loss.name,
            "epochs": epochs,
            "step": steps,
            "status": np.where(finished, "finished", "diverged"),
            "gap": np.where(finished, ends - least, np.nan),
            "gap_at_start": problem.at_zero - least,
            "marks": [" ".join(name for name in named if named[name] == step) for step in steps],
        }
    )
