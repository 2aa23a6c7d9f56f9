"""What every method shares: the loop over the epochs, its steps, and divergence."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs import checks
from shuffled_sgd.inputs.matrix import as_matrix
from shuffled_sgd.kernels.own_methods import BudgetSpent
from shuffled_sgd.messages import Note, spelled
from shuffled_sgd.progress import with_progress
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.state import State

Step = float | ArrayLike | Callable[[np.ndarray], float]
Callback = Callable[[int, np.ndarray], object]

_BLOW_UP = 1e12
_STEP_BY_NUMBER = (
    "a function given as step gets the epoch's order, but this one is written for its number;"
    " pass a schedule as a list: step=[schedule(k) for k in range(epochs)]"
)


@dataclass(frozen=True)
class Run:
    """A run of SGD. One that diverged ends with the epoch before, so every value is finite.

    Attributes
    ----------
    x : ndarray
        The last iterate.
    x_average : ndarray
        The average that was asked for, which is what the theorems and `gap` are about. With the
        step "auto" it is the late average with the lowest loss so far, or else the start.
    objective : ndarray
        f at the start and after each epoch.
    objective_average : ndarray or None
        The same for the average, with `average_objective`.
    steps : ndarray
        The step of each epoch.
    gradients : ndarray
        How many gradients of single rows the run had taken, at the start and after each epoch.
    status : {"finished", "diverged"}
    transform : callable
        Scales any rows as the run's were, and appends the intercept: `transform(A) @ x` predicts.
    lower_bound, radius : float or None
        Proved: no x with ‖x‖ ≤ radius has a loss below `lower_bound`. With ridge the radius is
        infinite. These and the next two are None unless the run had `certify`, `tol` or "auto".
    gap : float or None
        The loss of `x_average` less `lower_bound`, rounded up. Only with ridge does it bound the
        distance from the optimal loss.
    dual : ndarray or None
        The duals that give the bound: one for each row of A, or for each row and class.
    """

    x: np.ndarray
    x_average: np.ndarray
    objective: np.ndarray
    objective_average: np.ndarray | None
    steps: np.ndarray
    gradients: np.ndarray
    status: Literal["finished", "diverged"]
    transform: Callable[[Any], Any] = field(default=as_matrix, repr=False, compare=False)
    lower_bound: float | None = None
    gap: float | None = None
    radius: float | None = None
    dual: np.ndarray | None = field(default=None, repr=False)
    steered: bool = field(default=False, repr=False)
    gap_warning: Note | None = field(default=None, repr=False)

    def warning(self) -> str | None:
        """What to tell the user of a run that went wrong."""
        if self.status == "diverged":
            return f"the run diverged in epoch {len(self.objective)}: take a smaller step"
        if self.gap_warning:
            return spelled(self.gap_warning.parts)
        if self.steered:  # its model is never worse than its start
            return None
        first, last = self.objective[[0, -1]]
        if last > first + 1e-9 * abs(first):
            return (
                f"the run ended above its start: f is {last:.6g} at the last iterate, and was"
                f" {first:.6g}. The step may be too large for these orders"
            )
        return None


class Epoch(NamedTuple):
    number: int  # from 0
    order: np.ndarray
    steps: np.ndarray  # of each run, with the decay
    decay: float  # the schedule's factor


def advance_epochs(
    state: State,
    plan: Plan,
    steps_for: Callable[[int, np.ndarray], ArrayLike],
    progress: bool = False,
    what: str = "epochs",
) -> Iterator[Epoch]:
    """Advance the state, and yield each epoch that it completes within the plan's budget.

    `steps_for` gives each run's step from the epoch's number and order. `what` labels the bar.
    """
    orders = with_progress(plan.orders(state.pair_signs), what, plan.epochs, progress)
    spent = 0  # by the completed epochs
    try:
        for number, order in enumerate(orders):
            decay = plan.decay_at(number, spent)
            steps = decay * np.atleast_1d(steps_for(number, order))
            state.advance(order, steps)
            yield Epoch(number=number, order=order, steps=steps, decay=decay)
            if not state.gradients_left:
                return
            if plan.budget and state.gradients == spent:
                raise InputError(
                    f"{plan.method.name} took no gradient in epoch {number}, so a budget of passes"
                    " cannot end its run: give a number of epochs"
                )
            spent = state.gradients
    except BudgetSpent:
        if not spent:
            raise plan.too_few_passes() from None


def divergence_limit(start: float) -> float:
    """The f from which a run has diverged. It is never tiny, even if f starts at 0."""
    return _BLOW_UP * max(abs(start), 1.0)


@np.errstate(all="ignore")  # overflow is how divergence shows
def run_epochs(
    state: State,
    plan: Plan,
    step: Step | None,
    average_objective: bool = False,
    callback: Callback | None = None,
    progress: bool = False,
) -> Run:
    """Advance the state through the plan's epochs, and stop early if it diverges or meets `tol`."""
    step_for = _step_function(step, plan.epochs)
    at_start = state.objectives(state.x)[0]
    if not np.isfinite(at_start):
        raise InputError("the objective at the start is not finite")
    curve = state.curve(at_start)
    average_curve = state.curve(at_start) if average_objective else None
    status: Literal["finished", "diverged"] = "finished"
    steps, gradients, first_step = [], [0], 0.0
    for epoch in advance_epochs(state, plan, step_for, progress):
        if finite := np.isfinite(state.x.sum()):
            curve.append(state.x)
        if not (finite and curve.ends_below(divergence_limit(at_start))):
            status = "diverged"
            break
        steps.append(epoch.steps[0])
        gradients.append(state.gradients)
        # Weights relative to the first step, since step times x can leave float64's range.
        first_step = first_step or steps[-1]
        relative_step = steps[-1] / (first_step or 1.0)
        state.accept(epoch.order, epoch.steps, plan.weight_of(epoch.number) * relative_step)
        if average_curve is not None:
            average_curve.append(state.average())
        if callback:
            callback(epoch.number, state.x.copy())
        if state.meets_tolerance():
            break
    return Run(
        x=state.accepted,
        x_average=state.average(),
        objective=curve.values()[: len(steps) + 1],
        objective_average=None if average_curve is None else average_curve.values(),
        steps=np.array(steps),
        gradients=np.array(gradients),
        status=status,
    )


def with_warning(run: Run) -> Run:
    """The run, after a RuntimeWarning to the user if it went wrong."""
    if warning := run.warning():
        warnings.warn(warning, RuntimeWarning, stacklevel=3)
    return run


def _step_function(step: Step | None, epochs: int) -> Callable[[int, np.ndarray], float]:
    """The step of an epoch, from its number and its order."""
    if callable(step):
        return lambda _, order: _step_of_order(step, order)
    if step is None or checks.array("step", step).ndim == 0:
        constant = checks.positive("step", step)
        return lambda *_: constant
    steps = checks.vector("step", step, epochs)
    if steps.min() < 0 or not steps.any():
        raise InputError("a list of steps must hold a positive number, and no negative one")
    return lambda epoch, _: steps[epoch]


def _step_of_order(function: Callable[[Any], float], order: np.ndarray) -> float:
    """The user's step for this order. A function of the epoch's number is a common mistake."""
    try:
        return checks.positive("step", function(order.copy()))
    except Exception:
        takes_a_number = False
        with suppress(Exception):
            takes_a_number = isinstance(step := function(1), Real) and float(step) > 0
        if takes_a_number:
            raise InputError(_STEP_BY_NUMBER) from None
        raise
