"""What `analyze` returns, and its printed form: the advice, a table, and code to copy."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

import pandas as pd
from tabulate import tabulate

from shuffled_sgd.definitions.choices import AVERAGES
from shuffled_sgd.definitions.losses import LOSSES
from shuffled_sgd.definitions.step_rules import STEP_RULES
from shuffled_sgd.inputs.label_coding import Coding
from shuffled_sgd.inputs.matrix import Matrix
from shuffled_sgd.inputs.preparation import Preparation
from shuffled_sgd.messages import Note, Option, Part, Spelling, as_keyword, spelled
from shuffled_sgd.tools.analysis.recipes import Recipe, code_for
from shuffled_sgd.words import bound_at_printed_step, counted, round_down, round_up

Sentence = str | tuple[Part, ...]


@dataclass(frozen=True)
class Analysis:
    """The steps and constants of a dataset. Print it, or read the keys of `analyze --json`.

    Attributes
    ----------
    step_best_bound, loss_bound, bound_average, bound_statement, bound_epochs, f_start
        From `loss_bound`. None without usable labels.
    step_prior, step_guaranteed, step_triangle_guaranteed, step_sampled
        The steps of those rules. None for a nonsmooth loss.
    step_nonexpansive
        2/L̃, up to which two runs with the same orders never move apart. Its L̃ is the
        certificate's for the loss alone, or L_max for "iid", plus the ridge. None if nonsmooth.
    step_measured, measured_at_edge, epochs
        From the sweep. None without `tune`.
    l_max, l_hat_mean, l_hat_std, l_hat_upper, l_tilde_mean, l_tilde_std, l_tilde_upper
        `_mean` and `_std` are over sampled orders, and `_upper` holds for every order.
    l_triangle_upper
        The bound on L△ for every order.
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
    l_triangle_upper: float
    gain_guaranteed: float
    gain_sampled: float
    step_prior: float | None
    step_guaranteed: float | None
    step_triangle_guaranteed: float | None
    step_sampled: float | None
    step_nonexpansive: float | None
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
    # What the printed advice needs of the run's `Plan`, which itself cannot be pickled.
    run: str = field(repr=False, compare=False)  # in words
    run_epochs: int = field(repr=False, compare=False)
    with_replacement: bool = field(repr=False, compare=False)
    average: str | None = field(repr=False, compare=False)
    preparation: Preparation = field(repr=False, compare=False)
    coding: Coding = field(repr=False, compare=False)
    remarks: list[Note] = field(default_factory=list, repr=False, compare=False)
    # The analyses for the later batch sizes.
    others: tuple["Analysis", ...] = field(default=(), repr=False, compare=False)

    @property
    def notes(self) -> list[str]:
        return [note.line() for note in self.remarks]

    @property
    def batches(self) -> list[dict[str, Any]]:
        listed = [each.name for each in fields(self) if each.repr]  # the plain numbers and texts
        return [{name: getattr(each, name) for name in listed} for each in (self, *self.others)]

    def to_dict(self) -> dict[str, Any]:
        """Everything but the two frames."""
        return {"notes": self.notes, **self.batches[0], "batches": self.batches}

    def transform(self, A: Any) -> Matrix:
        """A with the analysis's scaling and intercept. The steps are for this matrix."""
        return self.preparation.transform(A)

    def __str__(self) -> str:
        kind = "Classifier" if LOSSES[self.loss].classification else "Regressor"
        training = f'fit `ShuffledSGD{kind}("{self.loss}")`'
        return describe(self, None if self.f_start is None else training, as_keyword)


def describe(found: Analysis, training: str | None, spelling: Spelling) -> str:
    """The printed form of an analysis.

    `training` tells the reader how to get this package's default fit, such as "run `…`". It is
    None where the labels allow no fit.
    """
    recipe = _recommended(found)
    here = (
        f"To train with this package, {training}. That fit chooses its own step, and proves how"
        " far it ends from the optimum."
    )
    sections = [
        "\n".join([*(note.line(spelling) for note in found.remarks), _heading(found)]),
        _wrapped([here if training else "Training needs labels that suit the loss."], spelling),
        _wrapped(_training_elsewhere(found, recipe), spelling),
        _table(found),
        _wrapped(_steps_explained(found), spelling),
        _wrapped(_constants_explained(found), spelling),
        code_for(recipe) if recipe else None,
    ]
    return "\n\n".join(filter(None, sections))


def _wrapped(sentences: Iterable[Sentence], spelling: Spelling) -> str:
    """As one paragraph. No line breaks inside the code between two backticks."""
    text = " ".join(s if isinstance(s, str) else spelled(s, spelling) for s in sentences)
    # textwrap breaks only at spaces, so those in code are hidden from it as NUL characters.
    text = re.sub("`.*?`", lambda code: code[0].replace(" ", "\0"), text)
    lines = textwrap.fill(text, 96, break_long_words=False, break_on_hyphens=False)
    return lines.replace("\0", " ")


def _heading(found: Analysis) -> str:
    loss = LOSSES[found.loss]
    parts = [f"{loss.name} loss, {loss.formula}"]
    if found.ridge:
        parts.append(f"ridge {found.ridge:g}")
    if found.intercept:
        parts.append("an intercept")
    lines = [f"The analysis is for {'; '.join(parts)}."]
    if "z" in loss.formula:
        label = "its label, as 1 or -1" if loss.labels == "binary" else "its label"
        lines.append(f"In that formula, z is a row's prediction and t is {label}.")
    if found.scaling:
        lines.append(f"The data is scaled so that {found.scaling}.")
    return "\n".join(lines)


def _recommended(found: Analysis) -> Recipe | None:
    """The one constant step that is advised, with the run that it is meant for."""
    if found.step_measured:
        rule, step, average = "measured", found.step_measured, found.average
    elif found.step_best_bound and (found.loss_bound or 0) < (found.f_start or 0):
        rule, step, average = "best-bound", found.step_best_bound, found.bound_average
    elif found.step_guaranteed:
        rule, step, average = "guaranteed", found.step_guaranteed, "epochs"
    else:
        return None
    return Recipe(
        rule=rule,
        step=step,
        average=average,
        loss=LOSSES[found.loss],
        ridge=found.ridge,
        scheme=found.scheme,
        batch_size=found.batch_size,
        epochs=found.run_epochs,
        preparation=found.preparation,
        coding=found.coding,
    )


def _training_elsewhere(found: Analysis, recipe: Recipe | None) -> Iterator[Sentence]:
    run, tune = found.run, Option("tune", True)
    if recipe is None:
        yield "To train with other software, measure a constant step with ", tune, "."
        yield from _why_no_bound(found)
        return
    step = f"{round_down(recipe.step)} ({recipe.rule})"
    yield f"To train with other software, take the constant step {step}."
    output = AVERAGES[recipe.average] if recipe.average else "the last iterate"
    if recipe.rule == "measured":
        yield from _measured(found, run, output)
    elif recipe.rule == "best-bound":
        bound = bound_at_printed_step(found.loss_bound or 0, recipe.step)
        yield (
            f"Proved: in {run}, the loss falls from {found.f_start:.4g} to at most {bound} at"
            f" {output}, {found.bound_sense}."
        )
    else:
        yield "It is the largest step that the paper's theorems allow, and it trains slowly."
        if found.bases[recipe.rule] != "proved":
            yield "They do not cover this scheme."
        yield from _why_no_bound(found)
    if not found.intercept:
        yield "That model has no constant term; ", Option("intercept", True), " adds one."
    if found.tuning is None and found.f_start is not None:
        yield "A step without a proof often does better: ", tune, " measures one."


def _why_no_bound(found: Analysis) -> Iterator[str]:
    if found.loss_bound is not None:
        start = f"the starting loss, {found.f_start:.4g}"
        yield f"No step has a bound below {start}, after {found.run}."
    elif found.bound_statement:
        yield found.bound_statement


def _measured(found: Analysis, run: str, output: str) -> Iterator[Sentence]:
    assert found.tuning is not None
    steps, lowest = found.tuning.step, found.tuning.objective.min()
    yield (
        f"Of {len(steps)} steps tried, it did best in {run}: the loss fell from"
        f" {found.f_start:.4g} to {lowest:.4g} at {output}. That is no proof. A slightly larger"
        " step may be unstable, and this one suits only the loss and the batches of the code below:"
        " a sum in place of a mean, or another batch size, needs another step."
    )
    if found.measured_at_edge:
        yield "It is the largest or the smallest step tried. A step beyond may do better."
        largest = found.step_measured == steps.max()
        if largest and LOSSES[found.loss].classification and not found.ridge:
            yield (
                "The classes are probably separable, so that the loss has no minimum and ever"
                " larger weights lower it: add ",
                Option("ridge", float(f"{1 / found.n:.2g}")),
                ".",
            )


class _Cell(NamedTuple):
    """An entry of the table, with the name and the basis of its row."""

    name: str
    basis: str
    text: str | None  # None where there is no value


def _table(found: Analysis) -> str:
    """A column for each batch size. Rows without any value are left out."""
    analyses = (found, *found.others)
    rows = []
    for cells in zip(*map(_column, analyses), strict=True):
        if any(cell.text for cell in cells):
            rows.append([cells[0].name, cells[0].basis, *(cell.text or "-" for cell in cells)])
    titles = ["", "basis", *(f"batch size {each.batch_size}" for each in analyses)]
    return tabulate(rows, titles, disable_numparse=True)


def _column(found: Analysis) -> Iterator[_Cell]:
    yield from _step_cells(found)
    yield from _constant_cells(found)
    yield _Cell("drift of the given order", "exact", f"{found.drift:.4g}" if found.drift else None)


def _step_cells(found: Analysis) -> Iterator[_Cell]:
    """Steps are rounded down and the bound up, so that what is printed stays proved."""
    for name, rule in STEP_RULES.items():
        step = getattr(found, f"step_{name.replace('-', '_')}", None)
        yield _Cell(
            f"{name} step", found.bases.get(name, rule.basis), round_down(step) if step else None
        )
    step = found.step_nonexpansive
    yield _Cell("nonexpansive step", "proved", round_down(step) if step else None)
    bound = None
    if found.loss_bound is not None and found.step_best_bound:
        bound = bound_at_printed_step(found.loss_bound, found.step_best_bound)
        bound += f" (average over {found.bound_average})"
    yield _Cell("bound on the loss", "proved", bound)


def _constant_cells(found: Analysis) -> Iterator[_Cell]:
    smooth = LOSSES[found.loss].smooth
    letter = "L" if smooth else "G"
    general = "^g" if smooth and found.ridge else ""
    yield _Cell(f"{letter}_max", "exact", round_up(found.l_max))
    for name, upper, mean, std in (
        ("hat", found.l_hat_upper, found.l_hat_mean, found.l_hat_std),
        ("tilde", found.l_tilde_upper, found.l_tilde_mean, found.l_tilde_std),
    ):
        yield _Cell(f"{letter}_{name}{general}, at most", "proved", round_up(upper))
        yield _Cell(f"{letter}_{name}{general}, mean ± s.d.", "sampled", f"{mean:.5g} ± {std:.2g}")
    yield _Cell(f"{letter}_triangle{general}, at most", "proved", round_up(found.l_triangle_upper))
    yield _Cell(f"gain over {letter}_max", "proved", f"{found.gain_guaranteed:.3g}x")
    yield _Cell(f"gain over {letter}_max", "sampled", f"{found.gain_sampled:.3g}x")


def _nonexpansive(found: Analysis) -> str:
    constant = "L_max" if found.with_replacement else "L_tilde"
    formula = f"2/{constant}"
    if found.ridge:
        formula = f"2/({constant} + ridge), with the {constant} of the loss without ridge"
    return (
        f"The nonexpansive step is {formula}. Up to it, no two runs that visit the rows in the"
        " same order drift apart. That does not bound the loss."
    )


def _steps_explained(found: Analysis) -> Iterator[str]:
    yield "The basis says what a number rests on."
    if found.step_best_bound:
        yield "The best-bound step has the lowest proved bound on the loss."
    if LOSSES[found.loss].smooth:
        yield (
            "The guaranteed step is the largest that the paper allows for every order of the rows,"
            " and the prior step the largest that earlier theory allows. The gain is their ratio."
            " The triangle-guaranteed step also holds for every order. It rests on our constant"
            " L_triangle, and is never below the guaranteed step."
        )
        yield _nonexpansive(found)


def _constants_explained(found: Analysis) -> Iterator[str]:
    """The sentences that say what the constants in the printed table mean."""
    smooth = LOSSES[found.loss].smooth
    letter = "L" if smooth else "G"
    yield (
        f"{letter}_max is the largest {'smoothness' if smooth else 'squared Lipschitz'} constant"
        f" of one row's loss. The paper replaces it by {letter}_hat, for a whole epoch, and"
        f" {letter}_tilde, for its worst batch. Both depend on the order of the rows."
        f" {letter}_triangle is ours, and replaces the root of their product."
    )
    yield f"Sampled values rest on means over {counted(found.permutations, 'random order')}."
    if found.drift:
        yield "The drift is about 1 for rows in a random order, and far larger for sorted rows."
    if found.ridge and smooth:
        yield (
            "With ridge, the table has the paper's constants for losses of any form, L̂ᵍ and L̃ᵍ"
            " (marked ^g). The bound on the loss may use smaller ones."
        )
    elif found.ridge:
        yield "The constants leave out ridge."
