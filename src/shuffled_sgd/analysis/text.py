"""How an analysis reads: the answer, the steps, the constants, and code to copy."""

import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tabulate import tabulate

from shuffled_sgd.analysis.recipes import recipes
from shuffled_sgd.analysis.rounding import bound_at_printed_step, down, up
from shuffled_sgd.definitions.choices import AVERAGES
from shuffled_sgd.definitions.losses import LOSSES
from shuffled_sgd.definitions.step_rules import STEP_RULES

if TYPE_CHECKING:
    from shuffled_sgd.analysis.result import Analysis


def describe(found: "Analysis") -> str:
    sections = [
        "\n".join([*found.notes, _heading(found)]),
        _paragraph(_answer(found)),
        _table(found),
        _paragraph(_remarks(found)),
        recipes(found),
    ]
    return "\n\n".join(filter(None, sections))


def _paragraph(sentences: Iterator[str]) -> str:
    return "\n".join(textwrap.fill(each, 96, break_on_hyphens=False) for each in sentences)


def _heading(found: "Analysis") -> str:
    parts = [f"{found.loss} loss, {LOSSES[found.loss].formula}"]
    parts += [f"ridge {found.ridge:g}"] if found.ridge else []
    parts += ["an intercept"] if found.intercept else []
    scaled = f"\nScaled so that {found.scaling}." if found.scaling else ""
    return f"For {'; '.join(parts)}.{scaled}"


def _answer(found: "Analysis") -> Iterator[str]:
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


def _table(found: "Analysis") -> str:
    """A column for each batch size."""
    parts = (found, *found.others)
    rows = [
        [*cells[0][:2], *(text or "-" for *_, text in cells)]
        for cells in zip(*map(_column, parts), strict=True)
        if any(text for *_, text in cells)
    ]
    titles = ["", "basis", *(f"batch size {part.batch_size}" for part in parts)]
    return tabulate(rows, titles, disable_numparse=True)


def _column(found: "Analysis") -> Iterator[tuple[str, str, object]]:
    """The name, the basis and the text of each row. There is no text where there is no value."""
    covered = bool(found.plan.scheme.covered_by)
    for name, rule in STEP_RULES.items():
        step = getattr(found, f"step_{name.replace('-', '_')}", None)
        basis = rule.basis if covered or rule.basis == "measured" else "not for this scheme"
        yield f"{name} step", basis, step and down(step)
    bound = None
    if found.loss_bound is not None and found.step_best_bound:
        bound = bound_at_printed_step(found.loss_bound, found.step_best_bound)
        bound += f" ({found.bound_average})"
    yield "best bound on f (average)", "proved", bound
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


def _remarks(found: "Analysis") -> Iterator[str]:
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
