"""The step of a rule, as a number."""

from typing import Any

from numpy.typing import ArrayLike

from shuffled_sgd.definitions.choices import named
from shuffled_sgd.definitions.step_rules import AUTO, STEP_RULES, StepRule
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs import checks
from shuffled_sgd.orders import SchemeLike
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.theory.coverage import OrderCase
from shuffled_sgd.theory.problem_constants import ProblemConstants
from shuffled_sgd.theory.step_choice import choose_step

_CONSTANT_RULES = {name: rule for name, rule in STEP_RULES.items() if rule is not AUTO}


def step_size(
    A: Any,
    y: Any,
    loss: str,
    rule: str,
    epochs: int | None = None,
    scheme: SchemeLike = "rr",
    batch_size: int = 1,
    seed: int = 0,
    *,
    ridge: float = 0.0,
    intercept: bool = False,
    scale: str | None = None,
    positive: object = None,
    order: ArrayLike | None = None,
    average: str | None = None,
    permutations: int = 100,
    progress: bool = False,
) -> float:
    """The constant step that a rule gives for `sgd` from zero with the same arguments.

    docs/method.md lists the rules, and what each rests on. No theorem covers sampling with
    replacement: for that scheme, a rule's formula gives the same step as for "rr", unproved.

    Parameters
    ----------
    A, loss, scheme, batch_size, seed, ridge, intercept, scale, positive, order, progress
        As in `sgd`.
    y : array-like, str or None
        As in `sgd`. Only "best-bound" and "measured" need labels.
    rule : str
        The name of any step rule but "auto", whose step changes during the run.
    epochs : int, optional
        Required where the step depends on it: for "best-bound" and "measured", and where "cap"
        or "triangle" takes the orders of all the run's epochs.
    average : {"epochs", "steps", "late"}, optional
        The `x_average` that "best-bound" or "measured" should make good. By default, "measured"
        takes the last iterate, and "best-bound" takes the average that `loss_bound` names.
    permutations : int
        The number of random orders, for the rules that sample them.

    Returns
    -------
    float
        The step η of x ← x − (η/b) Σ ∇f_i(x).
    """
    record = named("rule", rule, _CONSTANT_RULES)
    problem = Problem.of(
        A,
        y,
        loss,
        ridge,
        intercept,
        scale=scale,
        positive=positive,
        needs_labels=y is not None or record.step is None,
    )
    plan = Plan.of(
        problem.n,
        epochs=1 if epochs is None else epochs,
        scheme=scheme,
        batch_size=batch_size,
        seed=seed,
        order=order,
        average=average,
    )
    if epochs is None and _depends_on_epochs(record, plan):
        raise InputError(f"the {rule} step depends on the length of the run: give epochs")
    permutations = checks.count("permutations", permutations)
    constants = ProblemConstants(
        problem,
        expected_orders=permutations if record.basis == "sampled" else 1,
        permutations=permutations,
        progress=progress,
    )
    return float(choose_step(problem, plan, rule, constants).step)


def _depends_on_epochs(rule: StepRule, plan: Plan) -> bool:
    if rule.step is None:  # it has no formula, and looks at the loss after the last epoch
        return True
    takes_own_orders = rule.uses_known_orders and OrderCase.of(plan) is OrderCase.KNOWN
    return takes_own_orders and not plan.scheme.repeats
