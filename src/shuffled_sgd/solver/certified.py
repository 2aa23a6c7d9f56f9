"""The state of a run that proves its gap, and of one that also steers its step by it."""

import numpy as np

from shuffled_sgd.kernels.duals import mix
from shuffled_sgd.solver.curve import Curve
from shuffled_sgd.solver.dual_bound import DualBound, Proof, check_provable
from shuffled_sgd.solver.iterates import Iterates
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem, length
from shuffled_sgd.solver.run import divergence_limit
from shuffled_sgd.solver.steering import StepScales, step_factor

# Measuring the gap costs about an epoch, so measurements get rarer. The wait between two of them
# grows by one epoch for every _SPACING epochs that have passed.
_SPACING = 4
_TIGHTENING = 1.5  # `DualBound.prove` usually divides the estimated gap by more than this
_RESTARTS = 6  # after so many, only divergence causes another


class CertifiedIterates(Iterates):
    """One run, which keeps the late average of its duals."""

    def __init__(self, problem: Problem, plan: Plan, start: np.ndarray) -> None:
        check_provable(problem, plan)
        super().__init__(problem, plan, start)
        self.bound = DualBound(problem)
        self._proof: Proof | None = None  # once it meets the tolerance
        self._epochs, self._late_weight = 0, 0.0
        self._averaged = 0  # the epochs in the average
        self._measured = 0  # the epochs that were in it when its gap was last measured

    def _update(self, order: np.ndarray, steps: np.ndarray) -> None:
        self._epochs, self._averaged = self._epochs + 1, self._averaged + 1
        weight = self._averaged**2 * steps[0]
        self._late_weight += weight
        self._share = weight / self._late_weight if weight else 0.0
        self._sgd_epoch(order, steps, self.bound.mean, self._share)

    def accept(self, order: np.ndarray, steps: np.ndarray, weight: float) -> None:
        super().accept(order, steps, weight)
        if self._plan.tol is not None and self._is_due():
            self._measured = self._averaged
            self._try_to_stop(self.bound.measure(self.average()).loss)

    def meets_tolerance(self) -> bool:
        return self._proof is not None

    @np.errstate(all="ignore")
    def proof(self) -> Proof:
        """The proof for `average()`, when the run has ended."""
        if self._proof is not None:
            return self._proof
        model = self.average()
        if self._measured < self._averaged:
            self.bound.measure(model)
        # For a steered run with ridge, the duals at the model hardly improve the bound.
        if not (self._plan.steered and self._problem.ridge):
            self.bound.measure(model, duals_at_x=True)
        return self.bound.prove(model)

    def _is_due(self) -> bool:
        """Whether to measure the gap now: after the wait or the last epoch, but not just before."""
        wait = 1 + self._measured // _SPACING
        epochs_left = self._plan.epochs - self._epochs
        has_waited = self._averaged - self._measured >= wait
        return not epochs_left or (has_waited and 2 * epochs_left >= wait)

    def _try_to_stop(self, loss: float) -> None:
        tol = self._plan.tol
        if tol is not None and loss - self.bound.estimate <= _TIGHTENING * tol * loss:
            proof = self.bound.prove(self.average())
            self._proof = proof if proof.gap <= tol * loss or not loss else None


class SteeredIterates(CertifiedIterates):
    """One run of the step rule "auto"."""

    def __init__(self, problem: Problem, plan: Plan, start: np.ndarray, step: float) -> None:
        super().__init__(problem, plan, start)
        self._step, self._largest = step, StepScales(problem, plan.b, start).largest
        self._late, self._mean_step = self.x.copy(), step  # both with the late average's weights
        self._model = self.x.copy()
        self._restarts, self._length = 0, 0.0

    def curve(self, at_start: float) -> Curve:
        self._lowest = self._last = self._at_start = at_start
        return super().curve(at_start)

    def next_step(self, order: np.ndarray) -> float:
        return self._step

    def advance(self, order: np.ndarray, steps: np.ndarray) -> None:
        """Make an epoch and steer at once, so that a diverging run restarts before it is ended."""
        super().advance(order, steps)
        mix(self._late.ravel(), self.x.ravel(), self._share)
        self._mean_step += self._share * (steps[0] - self._mean_step)
        before, self._length = self._length, length(self.x)
        grows_fast = not self._length <= 10 * before  # also true for NaN
        if self._is_due() or grows_fast:
            self._steer()

    def accept(self, order: np.ndarray, steps: np.ndarray, weight: float) -> None:
        self.accepted[:] = self.x

    def average(self) -> np.ndarray:
        """The best late average that was measured, or between measurements the current one."""
        return self._model if self._measured == self._averaged else self._late

    def _steer(self) -> None:
        parts = self.bound.measure(self._late)
        waited, self._measured = self._averaged - self._measured, self._averaged
        if parts.loss < self._lowest:
            self._lowest, self._model[:] = parts.loss, self._late
        self._try_to_stop(self._lowest)
        # A run seldom beats a start near the optimum. Endless restarts would take its step to zero.
        limit = self._at_start if self._restarts < _RESTARTS else divergence_limit(self._at_start)
        if not parts.loss <= limit:
            self._restart()
            return
        # The parts reflect the mean step so far, so the correction applies to that.
        done = self._epochs / self._plan.epochs
        wanted = self._mean_step * step_factor(parts, self._problem.ridge, done)
        # A step that fell much faster than 1/epochs would leave the late epochs no weight.
        least = max(0.5, (self._averaged / (self._averaged + waited)) ** 1.3)
        most = 1.0 if parts.loss > self._last else 3.0
        self._step = min(max(wanted, least * self._step), most * self._step, self._largest)
        self._last = parts.loss

    def _restart(self) -> None:
        self._restarts += 1
        self._step = self._mean_step = self._step / 8
        self.x[:] = self._late[:] = self._model
        self.bound.mean[:], self._last = 0.0, self._lowest
        self._averaged, self._measured, self._late_weight = 0, 0, 0.0
