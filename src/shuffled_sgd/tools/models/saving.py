"""A fit as the files that `train` saves."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shuffled_sgd.atomic import atomic, atomic_files
from shuffled_sgd.paper.report.style import save_figure
from shuffled_sgd.tidy import write_csv
from shuffled_sgd.tools.figures import training_curve
from shuffled_sgd.tools.fit import Fit
from shuffled_sgd.tools.models.folder import sealed_record, weights_table
from shuffled_sgd.tools.models.model import Model


def save(fit: Fit, model: Model, record: dict[str, Any], output: Path) -> None:
    """Replace the folder's files together. `record` becomes run.json."""
    run = fit.run
    coding = fit.problem.coding
    weights = weights_table(fit.preparation, coding, fit.last, fit.average, record["columns"])
    curve = pd.DataFrame({"objective": run.objective, "objective_average": run.objective_average})
    curve = curve.reset_index(names="epoch")
    if fit.chosen.plan.steered:
        curve["step"] = np.r_[np.nan, run.steps]
    text = json.dumps(sealed_record(record, model, weights), indent=2)
    with atomic_files(output, last="run.json") as folder:
        save_figure(training_curve(curve, record["file"]), folder / "curve.png")
        write_csv(weights, folder / "weights.csv")
        write_csv(curve, folder / "curve.csv")
        with atomic(folder / "run.json") as partial:
            partial.write_text(text + "\n", encoding="utf-8")


def record_of(fit: Fit) -> dict[str, Any]:
    """The keys of run.json that say how the weights were made, and how to use them."""
    problem, run = fit.problem, fit.run
    plan, bound = fit.chosen.plan, fit.chosen.bound
    return {
        "scale": problem.preparation.scale,
        "scaling": problem.preparation.description,
        "intercept": fit.preparation.intercept,
        "ridge": problem.ridge,
        "spectrum_cap": fit.spectrum_cap,
        "training_loss": fit.loss,
        "epochs": plan.epochs,
        "tol": plan.tol,
        "step": None if plan.steered else fit.chosen.step,
        "status": run.status,
        "epochs_run": len(run.steps),
        "average": plan.average or "epochs",
        "model": "weight_average" if plan.average else "weight",
        "loss_bound": bound and bound.bound,
        "bound_statement": bound and bound.statement,
        "gap": fit.gap if problem.ridge else run.gap,
        "lower_bound": run.lower_bound,
        "radius": None if run.radius == np.inf else run.radius,  # JSON has no infinity
    }
