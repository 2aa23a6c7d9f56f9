"""The losses ℓ(z) of a prediction z for a label t. Each is convex and never negative.

The kernels compile these functions, so they use only arithmetic and `math`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import exp, inf, log, log1p
from typing import Any, Literal

from shuffled_sgd.definitions.choices import named


@dataclass(frozen=True)
class Loss:
    name: str
    formula: str
    # What t is: any number, ±1, or the number of a class. In the last case z is a vector with an
    # entry for each class, and `derivative` overwrites it with the gradient.
    labels: Literal["real", "binary", "multiclass"]
    smooth: bool
    constant: float  # L if it is smooth, otherwise the Lipschitz constant G
    value: Callable[[Any, float], float]
    derivative: Callable[[Any, float], Any]
    # ℓ*(y), the largest y·z − ℓ(z) over all z, for a dual y at which that is finite.
    conjugate: Callable[[Any, float], float]
    # The nearest y at which ℓ* is finite. A vector is changed in place.
    nearest_dual: Callable[[Any, float], Any]
    scikit_learn: str | None  # the same loss, as arguments of SGDClassifier or SGDRegressor
    torch: str  # the losses of a batch, from the tensors z and t
    likelihood: bool = False  # exp(−ℓ(z, t)) is the probability of the class t

    def __reduce__(self) -> tuple[Callable[[str], "Loss"], tuple[str]]:
        return loss_named, (self.name,)  # some of its functions have no name to pickle

    @property
    def classification(self) -> bool:
        return self.labels != "real"

    @property
    def bounded_derivative(self) -> bool:
        return self.labels == "multiclass" or self.derivative(inf, -1.0) < inf


def _softmax(z: Any, t: float) -> float:
    top, total = max(z), 0.0
    for entry in z:
        total += exp(entry - top)
    return log(total) + (top - z[int(t)])


def _softmax_gradient(z: Any, t: float) -> None:
    top, total = max(z), 0.0
    for c in range(len(z)):
        z[c] = exp(z[c] - top)
        total += z[c]
    for c in range(len(z)):
        z[c] /= total
    z[int(t)] -= 1


def _logistic_conjugate(y: float, t: float) -> float:
    p = -t * y
    return p * log(max(p, 1e-300)) + (1 - p) * log(max(1 - p, 1e-300))


def _softmax_conjugate(y: Any, t: float) -> float:
    total = 0.0
    for c in range(len(y)):
        q = y[c] + (c == int(t))
        total += q * log(max(q, 1e-300))
    return total


def _softmax_dual(y: Any, t: float) -> None:
    """Change y so that it holds probabilities once 1 is added for class t.

    A margin keeps the other classes' sum below 1 despite rounding.
    """
    y[int(t)], total = 0.0, 0.0
    for c in range(len(y)):
        y[c] = max(y[c], 0.0)
        total += y[c]
    most = 1 - len(y) * 1e-15
    if total > most:
        for c in range(len(y)):
            y[c] *= most / total
    y[int(t)] = -min(total, most)


_RECORDS = (
    Loss(
        name="squared",
        formula="(z - t)^2 / 2",
        labels="real",
        smooth=True,
        constant=1.0,
        value=lambda z, t: (z - t) ** 2 / 2,
        derivative=lambda z, t: z - t,
        conjugate=lambda y, t: y * y / 2 + t * y,
        nearest_dual=lambda y, t: y,
        scikit_learn='loss="squared_error"',
        torch="(z - t) ** 2 / 2",
    ),
    Loss(
        name="logistic",
        formula="log(1 + exp(-t z))",
        labels="binary",
        smooth=True,
        constant=0.25,
        value=lambda z, t: log1p(exp(-abs(t * z))) + max(-t * z, 0.0),
        derivative=lambda z, t: -t / (1 + exp(t * z)),
        conjugate=_logistic_conjugate,
        nearest_dual=lambda y, t: -t * min(max(-t * y, 0.0), 1.0),
        scikit_learn='loss="log_loss"',
        torch="torch.nn.functional.softplus(-t * z)",
        likelihood=True,
    ),
    Loss(
        name="huber",
        formula="Huber's with delta = 1",
        labels="real",
        smooth=True,
        constant=1.0,
        value=lambda z, t: (z - t) ** 2 / 2 if abs(z - t) <= 1 else abs(z - t) - 0.5,
        derivative=lambda z, t: min(max(z - t, -1.0), 1.0),
        conjugate=lambda y, t: y * y / 2 + t * y,
        nearest_dual=lambda y, t: min(max(y, -1.0), 1.0),
        scikit_learn='loss="huber", epsilon=1',
        torch='torch.nn.functional.huber_loss(z, t, reduction="none")',
    ),
    Loss(
        name="squared_hinge",
        formula="max(0, 1 - t z)^2",
        labels="binary",
        smooth=True,
        constant=2.0,
        value=lambda z, t: max(1 - t * z, 0.0) ** 2,
        derivative=lambda z, t: -2 * t * max(1 - t * z, 0.0),
        conjugate=lambda y, t: y * y / 4 + t * y,
        nearest_dual=lambda y, t: -t * max(-t * y, 0.0),
        scikit_learn='loss="squared_hinge"',
        torch="(1 - t * z).clamp(min=0) ** 2",
    ),
    Loss(
        name="hinge",
        formula="max(0, 1 - t z)",
        labels="binary",
        smooth=False,
        constant=1.0,
        value=lambda z, t: max(1 - t * z, 0.0),
        derivative=lambda z, t: -t if t * z <= 1 else 0.0,  # at the kink, as in scikit-learn
        conjugate=lambda y, t: t * y,
        nearest_dual=lambda y, t: -t * min(max(-t * y, 0.0), 1.0),
        scikit_learn='loss="hinge"',
        torch="(1 - t * z).clamp(min=0)",
    ),
    Loss(
        name="absolute",
        formula="|z - t|",
        labels="real",
        smooth=False,
        constant=1.0,
        value=lambda z, t: abs(z - t),
        derivative=lambda z, t: 1.0 * (z > t) - 1.0 * (z < t),
        conjugate=lambda y, t: t * y,
        nearest_dual=lambda y, t: min(max(y, -1.0), 1.0),
        scikit_learn='loss="epsilon_insensitive", epsilon=0',
        torch="(z - t).abs()",
    ),
    Loss(
        name="softmax",
        formula="log(sum of exp(z_c)) - z_t",
        labels="multiclass",
        smooth=True,
        constant=0.5,
        value=_softmax,
        derivative=_softmax_gradient,
        conjugate=_softmax_conjugate,
        nearest_dual=_softmax_dual,
        scikit_learn=None,
        torch='torch.nn.functional.cross_entropy(z, t, reduction="none")',
        likelihood=True,
    ),
)
LOSSES = {loss.name: loss for loss in _RECORDS}


def loss_named(name: object) -> Loss:
    return named("loss", name, LOSSES)
