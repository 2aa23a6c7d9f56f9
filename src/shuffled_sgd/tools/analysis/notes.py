"""What a user should know of how their data was taken, in sentences."""

from collections.abc import Sequence

import numpy as np

from shuffled_sgd.inputs.dominance import dominance_notes, scale_mismatch
from shuffled_sgd.inputs.label_coding import FEW_CLASSES
from shuffled_sgd.messages import Note, Option
from shuffled_sgd.solver.problem import Problem


def problem_notes(problem: Problem, columns: Sequence[object] | None) -> list[Note]:
    """Without names, columns count from 1."""
    preparation, coding, notes = problem.preparation, problem.coding, []
    if coding.positive is not None:
        notes.append(Note(f"The positive class is {coding.positive!r}."))
    elif not coding.classes:
        values = np.unique(problem.labels)
        if 2 <= len(values) <= min(FEW_CLASSES, problem.n / 2) and not (values % 1).any():
            better = Option("loss", "logistic" if len(values) == 2 else "softmax")
            found = f"The labels look like {len(values)} classes, but {problem.loss.name} loss"
            notes.append(Note(found, " takes them for quantities: see ", better, "."))

    def name_of(k: int) -> object:
        column = int(preparation.columns[k])
        return column + 1 if columns is None else columns[column]

    if preparation.scale is None:
        features = problem.matrix[:, :-1] if preparation.intercept else problem.matrix
        if dominant := dominance_notes(features, name_of, "pass ", Option("scale", "median")):
            notes += dominant
        elif mismatch := scale_mismatch(problem.matrix, preparation):
            notes.append(Note(*mismatch.parts, ".", is_warning=True))
    return notes
