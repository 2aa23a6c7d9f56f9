"""What a user should know of how their data was taken, in sentences."""

from collections.abc import Sequence

import numpy as np

from shuffled_sgd.inputs.dominance import dominance_notes, scale_mismatch
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.run import Run
from shuffled_sgd.theory.drift import SUSPICIOUS_DRIFT
from shuffled_sgd.words import down, up

_FEW_CLASSES = 20


def problem_notes(problem: Problem, columns: Sequence[object] | None) -> list[str]:
    """Without names, columns count from 1."""
    preparation, coding, notes = problem.preparation, problem.coding, []
    if coding.positive is not None:
        notes.append(f"The positive class is {coding.positive!r}.")
    elif not coding.classes:
        values = np.unique(problem.labels)
        if 2 <= len(values) <= min(_FEW_CLASSES, problem.n / 2) and not (values % 1).any():
            better = "logistic" if len(values) == 2 else "softmax"
            notes.append(
                f"The labels look like {len(values)} classes, but {problem.loss.name} loss takes"
                f" them for quantities: see --loss {better}."
            )

    def name_of(k: int) -> object:
        column = int(preparation.columns[k])
        if column == preparation.width:
            return "intercept"
        return column + 1 if columns is None else columns[column]

    if preparation.scale is None:
        remedy = "pass --scale standardise"
        if dominant := dominance_notes(problem.matrix, name_of, "--drop", remedy):
            notes += dominant
        elif mismatch := scale_mismatch(problem.matrix, preparation.intercept):
            notes.append(f"Warning: {mismatch}: {remedy}.")
    return notes


def drift_notes(drift: float | None) -> list[str]:
    if drift is None or drift <= SUSPICIOUS_DRIFT:
        return []
    return [
        f"Warning: the given order has a drift of {drift:,.0f}, where a random one has about 1."
        " It may be sorted: shuffle it, or measure the harm with `shuffled-sgd orders`."
    ]


def gap_notes(problem: Problem, run: Run) -> list[str]:
    """What a run proved. If that is little, `run.warning()` says why."""
    if run.gap is None or run.lower_bound is None or run.radius is None:
        return []
    lower, loss = down(run.lower_bound), run.lower_bound + run.gap
    if problem.ridge:
        proved = (
            f"Proved: the model's training loss, {loss:.6g} with its ridge, is at most"
            f" {up(run.gap, 2)} above the lowest possible. That gap is"
            f" {up(100 * run.gap / loss, 3)}% of the model's loss."
        )
    else:
        proved = (
            f"Proved: no weights shorter than {down(run.radius)} have a loss below {lower}."
            f" The model's training loss is {loss:.6g}, and longer weights may do better."
        )
    return [proved]
