"""The rules for the step η in x ← x − (η/b) Σ ∇f_i(x). `theory.step_choice` applies them."""

from collections.abc import Callable
from dataclasses import dataclass
from math import sqrt
from typing import Any, Literal

# What a step rests on. proved: a theorem allows it. sampled: a theorem's formula, with means over
# random orders in place of upper bounds. measured: trial runs. steered: the run's own gap, which
# is proved afterwards. heuristic: none of these.
Basis = Literal["proved", "sampled", "measured", "steered", "heuristic", "given"]
TUNING_RUNS = 10  # at the steps near a sweep's best: one run's best step depends much on its seed


@dataclass(frozen=True)
class StepRule:
    name: str
    basis: Basis
    label: str
    formula: str | None = None  # in LaTeX
    # That formula, from a `ProblemConstants` and a `Plan`. It needs a smooth loss.
    step: Callable[[Any, Any], float] | None = None
    advice: str | None = None  # for --help. A rule without it is only there for comparison.


def step_cap(n: int, b: int, constant: float, l_tilde: float | None = None) -> float:
    """The largest step that a smooth theorem allows: b/(√2·n·L), where L is √(L̂L̃) for a pair."""
    return b / (n * sqrt(2 * constant) * sqrt(l_tilde or constant))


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
TRIANGLE = StepRule(
    "triangle",
    "sampled",  # and proved where the scheme's orders are known in advance
    "our cap, triangle constant",
    r"b/(\sqrt{2}\,nL_{\triangle})",
    lambda constants, plan: step_cap(plan.n, plan.b, constants.triangle_for(plan)),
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
        lambda constants, plan: step_cap(plan.n, plan.b, constants.l_max),
    ),
    StepRule(
        "sampled",
        "sampled",
        "cap of Cai et al., mean order",
        r"b/(n(2\hat{L}\tilde{L})^{1/2})",
        lambda constants, plan: step_cap(plan.n, plan.b, *constants.sample_means(plan)),
    ),
    StepRule(
        "paper",
        "sampled",
        "step of Cai et al.'s Figure 1",
        r"b/(n(\hat{L}\tilde{L})^{1/2})",
        lambda constants, plan: sqrt(2) * step_cap(plan.n, plan.b, *constants.sample_means(plan)),
    ),
    TRIANGLE,
    StepRule(
        "inverse_l_max",
        "heuristic",
        "inverse of the largest smoothness",
        r"1/L_{\max}",
        lambda constants, _: 1 / constants.l_max,
    ),
    StepRule(
        "triangle-guaranteed",
        "proved",
        "our cap, every order",
        r"b/(\sqrt{2}\,nL_{\triangle})",
        lambda constants, plan: step_cap(
            plan.n, plan.b, constants.triangle_for_every_order(plan.b)
        ),
    ),
)
STEP_RULES = {rule.name: rule for rule in _RECORDS}
