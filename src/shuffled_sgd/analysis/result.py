"""What `analyze` returns, and its printed form: the answer, a table, and code to copy."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import Any

import pandas as pd
from tabulate import tabulate

from shuffled_sgd.analysis.recipes import Recipe, code_for
from shuffled_sgd.analysis.rounding import bound_at_printed_step, down, up
from shuffled_sgd.definitions.choices import AVERAGES
from shuffled_sgd.definitions.losses import LOSSES
from shuffled_sgd.definitions.step_rules import STEP_RULES
from shuffled_sgd.inputs.label_coding import Coding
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
    bases: dict[str, str] = field(repr=False, compare=False)  # what each rule's step rests on
    plan: Plan = field(repr=False, compare=False)
    preparation: Preparation = field(repr=False, compare=False)
    coding: Coding = field(repr=False, compare=False)
    notes: list[str] = field(default_factory=list, repr=False, compare=False)
    # The analyses for the later batch sizes.
    others: tuple["Analysis", ...] = field(default=(), repr=False, compare=False)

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
        return _describe(self)


def _describe(found: Analysis) -> str:
    sections = [
        "\n".join([*found.notes, _heading(found)]),
        _paragraph(_answer(found)),
        _table(found),
        _paragraph(_remarks(found)),
        _code_to_copy(found),
    ]
    return "\n\n".join(filter(None, sections))


def _paragraph(sentences: Iterator[str]) -> str:
    return "\n".join(textwrap.fill(each, 96, break_on_hyphens=False) for each in sentences)


def _heading(found: Analysis) -> str:
    parts = [f"{found.loss} loss, {LOSSES[found.loss].formula}"]
    parts += [f"ridge {found.ridge:g}"] if found.ridge else []
    parts += ["an intercept"] if found.intercept else []
    scaled = f"\nScaled so that {found.scaling}." if found.scaling else ""
    return f"For {'; '.join(parts)}.{scaled}"


def _answer(found: Analysis) -> Iterator[str]:
    run = (
        f"{found.plan.epochs} epochs of {found.plan.scheme.label} at batch size {found.batch_size}"
    )
    if found.step_best_bound is None or found.loss_bound is None:
        yield (
            found.bound_statement
            or "With usable labels, there would be a larger step and a bound on f."
        )
    elif not found.loss_bound < (found.f_start or 0):
        yield f"No step has a bound below f(0) = {found.f_start:.4g} after {run}."
    else:
        bound = bound_at_printed_step(found.loss_bound, found.step_best_bound)
        yield f"The best-bound step is {down(found.step_best_bound)}."
        yield (
            f"Proved: in {run}, f goes from {found.f_start:.4g} to at most {bound} at"
            f" {AVERAGES[str(found.bound_average)]}, {found.bound_sense}."
        )
    if found.tuning is not None and found.step_measured is not None:
        ends = found.tuning.set_index("step").objective
        output = AVERAGES[found.plan.average] if found.plan.average else "the last iterate"
        reached = f"{output} has f = {ends.min():.4g}"
        if found.step_guaranteed:
            reached += f", against {ends[found.step_guaranteed]:.4g} at the guaranteed step"
        if found.measured_at_edge:
            yield (
                f"The sweep ends at the step {down(found.step_measured)}, where {reached}."
                " A step beyond may do better."
            )
        else:
            yield f"The measured step is {down(found.step_measured)}: {reached}."


def _table(found: Analysis) -> str:
    """A column for each batch size."""
    parts = (found, *found.others)
    rows = [
        [*cells[0][:2], *(text or "-" for *_, text in cells)]
        for cells in zip(*map(_column, parts), strict=True)
        if any(text for *_, text in cells)
    ]
    titles = ["", "basis", *(f"batch size {part.batch_size}" for part in parts)]
    return tabulate(rows, titles, disable_numparse=True)


def _column(found: Analysis) -> Iterator[tuple[str, str, object]]:
    """The name, the basis and the text of each row. There is no text where there is no value."""
    for name, rule in STEP_RULES.items():
        step = getattr(found, f"step_{name.replace('-', '_')}", None)
        yield f"{name} step", found.bases.get(name, rule.basis), step and down(step)
    bound = None
    if found.loss_bound is not None and found.step_best_bound:
        bound = bound_at_printed_step(found.loss_bound, found.step_best_bound)
        bound += f" (average over {found.bound_average})"
    yield "bound on the loss", "proved", bound
    smooth = LOSSES[found.loss].smooth
    letter, general = "L" if smooth else "G", "^g" if smooth and found.ridge else ""
    yield f"{letter}_max", "exact", up(found.l_max)
    for name in ("hat", "tilde"):
        mean, std, upper = (getattr(found, f"l_{name}_{key}") for key in ("mean", "std", "upper"))
        yield f"{letter}_{name}{general}, at most", "proved", up(upper)
        yield f"{letter}_{name}{general}, mean ± s.d.", "sampled", f"{mean:.5g} ± {std:.2g}"
    yield f"gain over {letter}_max", "proved", f"{found.gain_guaranteed:.3g}x"
    yield f"gain over {letter}_max", "sampled", f"{found.gain_sampled:.3g}x"
    yield "drift of the given order", "exact", found.drift and f"{found.drift:.4g}"


def _remarks(found: Analysis) -> Iterator[str]:
    smooth = LOSSES[found.loss].smooth
    if smooth:
        yield (
            "The guaranteed step is the paper's cap for every order, and the prior one the earlier"
            f" theory's. Sampled values are over {found.permutations} random orders."
        )
    if found.ridge and smooth:
        yield "With ridge these are L̂ᵍ and L̃ᵍ, of a general finite sum. The bound has its own."
    elif found.ridge:
        yield "The constants leave out ridge."
    if found.tuning is None and found.f_start is not None:
        yield "A step without a proof often does better still: --tune measures it."


def _code_to_copy(found: Analysis) -> str:
    useful = found.loss_bound is not None and found.loss_bound < (found.f_start or 0)
    if found.step_measured:
        rule, step, average = "measured", found.step_measured, found.plan.average
    elif useful and found.step_best_bound:
        rule, step, average = "best-bound", found.step_best_bound, found.bound_average
    elif found.step_guaranteed:
        rule, step, average = "guaranteed", found.step_guaranteed, "epochs"
    else:
        return ""
    if found.scheme != "rr":
        return "There is code for scikit-learn and PyTorch only for random reshuffling."
    recipe = Recipe(
        loss=LOSSES[found.loss],
        ridge=found.ridge,
        preparation=found.preparation,
        coding=found.coding,
        epochs=found.plan.epochs,
        batch_size=found.batch_size,
        step=step,
        average=average,
    )
    return f"The {rule} step elsewhere, for the features X and the labels y:\n\n{code_for(recipe)}"
