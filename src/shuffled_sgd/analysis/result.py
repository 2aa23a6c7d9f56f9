"""What `analyze` returns."""

from dataclasses import dataclass, field, fields
from typing import Any

import pandas as pd

from shuffled_sgd.analysis.text import describe
from shuffled_sgd.inputs.labels import Coding
from shuffled_sgd.inputs.matrix import Matrix
from shuffled_sgd.inputs.preparation import Preparation
from shuffled_sgd.solver.plan import Plan


@dataclass(frozen=True)
class Analysis:
    """The steps and constants of a dataset. Print it, or read the keys of `analyze --json`.

    Attributes
    ----------
    step_best_bound, loss_bound, bound_average, bound_statement, bound_epochs, f_start
        From `loss_bound`. None without usable labels.
    step_prior, step_guaranteed, step_sampled
        The steps of those rules. None for a nonsmooth loss.
    step_measured, measured_at_edge, epochs
        From the sweep. None without `tune`.
    l_max, l_hat_mean, l_hat_std, l_hat_upper, l_tilde_mean, l_tilde_std, l_tilde_upper
        `_mean` and `_std` are over sampled orders, and `_upper` holds for every order.
    gain_guaranteed, gain_sampled
        L_max / √(L̂ L̃): how many times the earlier theory's step.
    drift : float or None
        Of the given order, at zero.
    notes : list of str
    batches : list of dict
        The fields for each batch size.
    samples, tuning : DataFrame
        `l_hat` and `l_tilde` for each order; `objective` for each `step`.
    """

    n: int
    d: int
    loss: str
    ridge: float
    intercept: bool
    scaling: str | None
    batch_size: int
    scheme: str
    permutations: int
    seed: int
    l_max: float
    l_hat_mean: float
    l_hat_std: float
    l_hat_upper: float
    l_tilde_mean: float
    l_tilde_std: float
    l_tilde_upper: float
    gain_guaranteed: float
    gain_sampled: float
    step_prior: float | None
    step_guaranteed: float | None
    step_sampled: float | None
    step_best_bound: float | None
    loss_bound: float | None
    bound_average: str | None
    bound_statement: str | None
    bound_epochs: int | None
    f_start: float | None
    drift: float | None
    step_measured: float | None
    measured_at_edge: bool | None
    epochs: int | None
    samples: pd.DataFrame = field(repr=False, compare=False)
    tuning: pd.DataFrame | None = field(repr=False, compare=False)
    bound_sense: str | None = field(repr=False, compare=False)
    plan: Plan = field(repr=False, compare=False)
    preparation: Preparation = field(repr=False, compare=False)
    coding: Coding = field(repr=False, compare=False)
    notes: list[str] = field(default_factory=list, repr=False, compare=False)
    others: tuple["Analysis", ...] = field(
        default=(), repr=False, compare=False
    )  # of the later batch sizes

    @property
    def batches(self) -> list[dict[str, Any]]:
        listed = [each.name for each in fields(self) if each.repr]
        return [{name: getattr(part, name) for name in listed} for part in (self, *self.others)]

    def to_dict(self) -> dict[str, Any]:
        """Everything but the two frames."""
        return {"notes": self.notes, **self.batches[0], "batches": self.batches}

    def transform(self, A: Any) -> Matrix:
        """Any rows, scaled as these were and with their intercept: the matrix of these steps."""
        return self.preparation.transform(A)

    def __str__(self) -> str:
        return describe(self)
