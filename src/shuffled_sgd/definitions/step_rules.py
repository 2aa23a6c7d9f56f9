"""The rules for the step η in x ← x − (η/b) Σ ∇f_i(x). `theory.step_choice` applies them."""

from collections.abc import Callable
from dataclasses import dataclass
from math import sqrt
from typing import Any, Literal

from shuffled_sgd.definitions.choices import named

# What a step rests on. proved: a theorem allows it. sampled: a theorem's formula, with means over
# random orders in place of upper bounds. measured: trial runs. steered: the run's own gap, which
# is proved afterwards. heuristic: none of these.
Basis = Literal["proved", "sampled", "measured", "steered", "heuristic", "given"]


@dataclass(frozen=True)
class StepRule:
    name: str
    basis: Basis
    label: str
    formula: str | None = None  # in LaTeX
    # That formula, from a `ProblemConstants` and a `Plan`. It needs a smooth loss.
    step: Callable[[Any, Any], float] | None = None
    aliases: tuple[str, ...] = ()
    advice: str | None = None  # for --help. A rule without it is only there for comparison.


def step_cap(n: int, b: int, l_hat: float, l_tilde: float) -> float:
    """b / (n √(2 L̂ L̃)): the largest step that the paper's smooth theorems allow."""
    return b / (n * sqrt(2 * l_hat) * sqrt(l_tilde))


AUTO = StepRule(
    "auto",
    "steered",
    "automatic step",
    advice="adjusts the step during the run, and proves a lower bound on the loss",
)
BEST_BOUND = StepRule(
    "best-bound",
    "proved",
    "step with the lowest bound",
    advice="has the lowest proved bound on the loss",
)
MEASURED = StepRule(
    "measured",
    "measured",
    "lowest loss in a sweep",
    advice="reaches the lowest loss in trial runs, without a proof",
)
_RECORDS = (
    AUTO,
    BEST_BOUND,
    MEASURED,
    StepRule(
        "guaranteed",
        "proved",
        "cap of Cai et al., every order",
        r"b/(n(2\hat{L}\tilde{L})^{1/2})",
        lambda constants, plan: step_cap(plan.n, plan.b, *constants.for_every_order(plan.b)),
    ),
    StepRule(
        "cap",
        "proved",
        "cap of Cai et al., the scheme's orders",
        r"b/(n(2\hat{L}_\pi\tilde{L}_\pi)^{1/2})",
        lambda constants, plan: step_cap(plan.n, plan.b, *constants.for_orders_of(plan)),
    ),
    StepRule(
        "prior",
        "proved",
        "cap of Mishchenko et al.",
        r"b/(\sqrt{2}\,nL_{\max})",
        lambda constants, plan: plan.b / (sqrt(2) * plan.n * constants.l_max),
    ),
    StepRule(
        "sampled",
        "sampled",
        "cap of Cai et al., mean order",
        r"b/(n(2\hat{L}\tilde{L})^{1/2})",
        lambda constants, plan: step_cap(plan.n, plan.b, *constants.sample_means(plan)),
        aliases=("theorem",),
    ),
    StepRule(
        "paper",
        "sampled",
        "step of Cai et al.'s Figure 1",
        r"b/(n(\hat{L}\tilde{L})^{1/2})",
        lambda constants, plan: sqrt(2) * step_cap(plan.n, plan.b, *constants.sample_means(plan)),
    ),
    StepRule(
        "inverse_l_max",
        "heuristic",
        "inverse of the largest smoothness",
        r"1/L_{\max}",
        lambda constants, _: 1 / constants.l_max,
    ),
)
STEP_RULES = {rule.name: rule for rule in _RECORDS}
STEP_RULE_NAMES = STEP_RULES | {alias: rule for rule in _RECORDS for alias in rule.aliases}


def step_rule_named(name: object) -> StepRule:
    return named("the step rule", name, STEP_RULE_NAMES)
