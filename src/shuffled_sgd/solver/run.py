"""What every variant of SGD shares: the loop over the epochs, its steps, and divergence."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs import checks
from shuffled_sgd.inputs.matrix import as_matrix
from shuffled_sgd.messages import Note, spelled
from shuffled_sgd.progress import with_progress
from shuffled_sgd.solver.curve import Curve
from shuffled_sgd.solver.plan import Plan

Step = float | ArrayLike | Callable[[np.ndarray], float]
Callback = Callable[[int, np.ndarray], object]

_BLOW_UP = 1e12
_SCHEDULE = (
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
        if self.gap_warning or self.steered:  # whose model is never worse than its start
            return spelled(self.gap_warning.parts) if self.gap_warning else None
        first, last = self.objective[[0, -1]]
        if last > first + 1e-9 * abs(first):
            return (
                f"the run ended above its start: f is {last:.6g} at the last iterate, and was"
                f" {first:.6g}. The step may be too large for these orders"
            )
        return None


class State(Protocol):
    """What `run_epochs` drives. `iterates.Iterates` says what each member does."""

    x: np.ndarray
    accepted: np.ndarray

    def advance(self, order: np.ndarray, steps: np.ndarray) -> None: ...
    def accept(self, order: np.ndarray, steps: np.ndarray, weight: float) -> None: ...
    def meets_tolerance(self) -> bool: ...
    def average(self) -> np.ndarray: ...
    def objectives(self, x: np.ndarray) -> np.ndarray: ...
    def curve(self, at_start: float) -> Curve: ...
    def pair_signs(self, order: np.ndarray) -> np.ndarray: ...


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
    step_for = _schedule(step, plan.epochs)
    at_start, steps = state.objectives(state.x)[0], []
    if not np.isfinite(at_start):
        raise InputError("the objective at the start is not finite")
    curve = state.curve(at_start)
    average_curve = state.curve(at_start) if average_objective else None
    status: Literal["finished", "diverged"] = "finished"
    first_step = 0.0
    orders = with_progress(plan.orders(state.pair_signs), "epochs", plan.epochs, progress)
    for epoch, order in enumerate(orders):
        eta = np.array([step_for(epoch, order) * plan.decay_at(epoch)])
        state.advance(order, eta)
        curve.append(state.x)
        if not (curve.ends_below(divergence_limit(at_start)) and np.isfinite(state.x.sum())):
            status = "diverged"
            break
        # Weights relative to the first step, since step times x can leave float64's range.
        first_step = first_step or eta[0]
        state.accept(order, eta, plan.weight_of(epoch) * (eta[0] / (first_step or 1.0)))
        steps.append(eta[0])
        if average_curve is not None:
            average_curve.append(state.average())
        if callback:
            callback(epoch, state.x.copy())
        if state.meets_tolerance():
            break
    accepted = curve.values()[: len(steps) + 1]
    averaged = None if average_curve is None else average_curve.values()
    return Run(state.accepted, state.average(), accepted, averaged, np.array(steps), status)


def with_warning(run: Run) -> Run:
    """The run, after a RuntimeWarning to the user if it went wrong."""
    if warning := run.warning():
        warnings.warn(warning, RuntimeWarning, stacklevel=3)
    return run


def _schedule(step: Step | None, epochs: int) -> Callable[[int, np.ndarray], float]:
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
    try:
        return checks.positive("step", function(order.copy()))
    except Exception:
        takes_a_number = False
        with suppress(Exception):
            takes_a_number = isinstance(step := function(1), Real) and float(step) > 0
        if takes_a_number:
            raise InputError(_SCHEDULE) from None
        raise
