"""A run of shuffled SGD on a user's data, with the step that a named rule gives."""

from math import sqrt
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shuffled_sgd.analysis.prepare import Features, features, targets
from shuffled_sgd.analysis.summary import analyze
from shuffled_sgd.errors import InputError
from shuffled_sgd.solver.losses import loss_named
from shuffled_sgd.solver.run import Run
from shuffled_sgd.solver.sgd import sgd


class Trained(NamedTuple):
    step: float
    status: str
    weights: pd.DataFrame
    curve: pd.DataFrame


def train(A: Any, y: Any, step: str | float, scheme: str, **options: Any) -> Trained:
    """`options` are those of `analyze`, all given."""
    loss = loss_named(options["loss"])
    labels = targets(y, loss, options["positive"])
    if isinstance(step, str):
        if not loss.smooth and step != "measured":
            raise InputError(f"{loss.name} loss has no {step} step: give a number, or 'measured'")
        found = analyze(A, y, tune=step == "measured", progress=True, **options).to_dict()
        step = sqrt(2) * found["step_sampled"] if step == "paper" else found[f"step_{step}"]
    prepared = features(A, options["scale"], options["intercept"])
    shared = {key: options[key] for key in ("loss", "epochs", "batch_size", "seed", "ridge")}
    run = sgd(
        prepared.matrix,
        labels,
        step=step,
        scheme=scheme,
        average_objective=True,
        progress=True,
        **shared,
    )
    curve = pd.DataFrame({"objective": run.objective, "objective_average": run.objective_average})
    return Trained(
        float(step), run.status, _weights(prepared, run), curve.reset_index(names="epoch")
    )


def _weights(prepared: Features, run: Run) -> pd.DataFrame:
    """Features count from 1, and an intercept is number 0."""
    extra = len(run.x) - len(prepared.columns)
    table = {
        "feature": np.append(prepared.columns + 1, [0] * extra).astype(int),
        "weight": run.x,
        "weight_average": run.x_average,
        "offset": np.append(prepared.offset, [0] * extra),
        "divisor": np.append(prepared.divisor, [1] * extra),
    }
    return pd.DataFrame(table).sort_values("feature")
