"""The rules for the step η in x ← x − (η/b) Σ ∇f_i(x)."""

from collections.abc import Callable
from dataclasses import dataclass
from math import sqrt
from typing import Any, Literal

from shuffled_sgd.definitions.lookup import named


@dataclass(frozen=True)
class StepRule:
    name: str
    # proved: a theorem allows it. sampled: a theorem's formula with means over random orders.
    # measured: by runs. heuristic: none of these.
    basis: Literal["proved", "sampled", "measured", "heuristic"]
    label: str
    formula: str | None  # in LaTeX
    step: Callable[[Any], float]  # from a `theory.evidence.Evidence`
    needs_smooth: bool = True
    aliases: tuple[str, ...] = ()


def step_cap(n: int, b: int, l_hat: float, l_tilde: float) -> float:
    """b / (n √(2 L̂ L̃)): the largest step that the paper's smooth theorems allow."""
    return b / (n * sqrt(2 * l_hat) * sqrt(l_tilde))


_RECORDS = (
    StepRule(
        "best-bound",
        "proved",
        "step with the lowest bound",
        None,
        lambda known: known.best_bound.step,
        needs_smooth=False,
    ),
    StepRule(
        "guaranteed",
        "proved",
        "cap of Cai et al., every order",
        r"b/(n(2\hat{L}\tilde{L})^{1/2})",
        lambda known: step_cap(known.n, known.b, *known.certificate),
    ),
    StepRule(
        "cap",
        "proved",
        "cap of Cai et al., the scheme's orders",
        r"b/(n(2\hat{L}_\pi\tilde{L}_\pi)^{1/2})",
        lambda known: step_cap(known.n, known.b, *known.of_the_scheme),
    ),
    StepRule(
        "prior",
        "proved",
        "cap of Mishchenko et al.",
        r"b/(\sqrt{2}\,nL_{\max})",
        lambda known: known.b / (sqrt(2) * known.n * known.l_max),
    ),
    StepRule(
        "sampled",
        "sampled",
        "cap of Cai et al., mean order",
        r"b/(n(2\hat{L}\tilde{L})^{1/2})",
        lambda known: step_cap(known.n, known.b, *known.sampled),
        aliases=("theorem",),
    ),
    StepRule(
        "paper",
        "sampled",
        "step of Cai et al.'s Figure 1",
        r"b/(n(\hat{L}\tilde{L})^{1/2})",
        lambda known: sqrt(2) * step_cap(known.n, known.b, *known.sampled),
    ),
    StepRule(
        "inverse_l_max",
        "heuristic",
        "inverse of the largest smoothness",
        r"1/L_{\max}",
        lambda known: 1 / known.l_max,
    ),
    StepRule(
        "measured",
        "measured",
        "lowest loss in a sweep",
        None,
        lambda known: known.tuning.step,
        needs_smooth=False,
    ),
)
STEP_RULES = {rule.name: rule for rule in _RECORDS}
STEP_RULE_NAMES = STEP_RULES | {alias: rule for rule in _RECORDS for alias in rule.aliases}


def step_rule_named(name: object) -> StepRule:
    return named("the step rule", name, STEP_RULE_NAMES)
