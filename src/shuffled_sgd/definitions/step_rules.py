"""The rules for the step η in x ← x − (η/b) Σ ∇f_i(x). `theory.step_choice` applies them."""

from collections.abc import Callable
from dataclasses import dataclass
from math import sqrt
from typing import Any, Literal

# What a step rests on.
Basis = Literal[
    "proved",  # a theorem allows it
    "sampled",  # a theorem's formula, with means over random orders in place of upper bounds
    "measured",  # trial runs
    "steered",  # the run's own gap, which is proved afterwards
    "heuristic",  # none of these
    "given",  # the user's number
]
# A sweep repeats the steps near its best so many times, since one run depends much on its seed.
TUNING_RUNS = 10
# The random orders behind a sampled step, where Table 2 has none for it.
SAMPLED_ORDERS = 100


@dataclass(frozen=True)
class StepRule:
    name: str
    basis: Basis
    label: str
    formula: str | None = None  # in LaTeX
    # That formula, from a `ProblemConstants` and a `Plan`. It needs a smooth loss.
    step: Callable[[Any, Any], float] | None = None
    advice: str | None = None  # for --help. A rule without it is only there for comparison.
    # Where a run's orders are known in advance, the rule takes their constants, and is proved.
    uses_known_orders: bool = False


def step_cap(n: int, b: int, constant: float, l_tilde: float | None = None) -> float:
    """The largest step that a smooth theorem allows: b/(√2·n·L), where L is √(L̂L̃) for a pair."""
    return b / (n * sqrt(2 * constant) * sqrt(l_tilde or constant))


def _papers_cap(plan: Any, pair: Any) -> float:
    return step_cap(plan.n, plan.b, pair.l_hat, pair.l_tilde)


AUTO = StepRule(
    name="auto",
    basis="steered",
    label="automatic step",
    advice="adjusts the step during the run, and proves a lower bound on the loss",
)
BEST_BOUND = StepRule(
    name="best-bound",
    basis="proved",
    label="step with the lowest bound",
    advice="has the lowest proved bound on the loss",
)
MEASURED = StepRule(
    name="measured",
    basis="measured",
    label="lowest loss in a sweep",
    advice="reaches the lowest loss in trial runs, without a proof",
)
TRIANGLE = StepRule(
    name="triangle",
    basis="sampled",
    label="triangle cap",
    formula=r"b/(\sqrt{2}\,nL_{\triangle})",
    step=lambda constants, plan: step_cap(plan.n, plan.b, constants.triangle_for(plan)),
    uses_known_orders=True,
)
_RECORDS = (
    AUTO,
    BEST_BOUND,
    MEASURED,
    StepRule(
        name="guaranteed",
        basis="proved",
        label="cap of Cai et al., every order",
        formula=r"b/(n(2\hat{L}\tilde{L})^{1/2})",
        step=lambda constants, plan: _papers_cap(plan, constants.for_every_order(plan.b)),
    ),
    StepRule(
        name="cap",
        basis="proved",
        label="cap of Cai et al., the scheme's orders",
        formula=r"b/(n(2\hat{L}_\pi\tilde{L}_\pi)^{1/2})",
        step=lambda constants, plan: _papers_cap(plan, constants.for_orders_of(plan)),
        uses_known_orders=True,
    ),
    StepRule(
        name="prior",
        basis="proved",
        label="cap of Mishchenko et al.",
        formula=r"b/(\sqrt{2}\,nL_{\max})",
        step=lambda constants, plan: step_cap(plan.n, plan.b, constants.l_max),
    ),
    StepRule(
        name="sampled",
        basis="sampled",
        label="cap of Cai et al., mean order",
        formula=r"b/(n(2\hat{L}\tilde{L})^{1/2})",
        step=lambda constants, plan: _papers_cap(plan, constants.sample_means(plan)),
    ),
    StepRule(
        name="paper",
        basis="sampled",
        label="step of Cai et al.'s Figure 1",
        formula=r"b/(n(\hat{L}\tilde{L})^{1/2})",
        step=lambda constants, plan: sqrt(2) * _papers_cap(plan, constants.sample_means(plan)),
    ),
    TRIANGLE,
    StepRule(
        name="inverse_l_max",
        basis="heuristic",
        label="inverse of the largest smoothness",
        formula=r"1/L_{\max}",
        step=lambda constants, _: 1 / constants.l_max,
    ),
    StepRule(
        name="triangle-guaranteed",
        basis="proved",
        label="triangle cap, every order",
        formula=r"b/(\sqrt{2}\,nL_{\triangle})",
        step=lambda constants, plan: step_cap(
            plan.n, plan.b, constants.triangle_for_every_order(plan.b)
        ),
    ),
)
STEP_RULES = {rule.name: rule for rule in _RECORDS}
