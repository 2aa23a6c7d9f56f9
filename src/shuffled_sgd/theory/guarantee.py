"""A theorem applied to a problem: the steps for K epochs, and the bound that they earn."""

from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd import checks
from shuffled_sgd.constants.certificate import certify
from shuffled_sgd.constants.eigen import Accuracy
from shuffled_sgd.constants.sampling import sample
from shuffled_sgd.constants.smoothness import Smoothness
from shuffled_sgd.errors import InputError
from shuffled_sgd.orders import epoch_orders
from shuffled_sgd.solver.optimum import optimum
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.theory import bounds
from shuffled_sgd.theory.setting import AtOptimum, constants_for, general_constants
from shuffled_sgd.theory.steps import step_balanced, step_cap, step_nonsmooth


@dataclass(frozen=True)
class Guarantee:
    """`bound[k − 1]` bounds f(x̂_k) − f(x*) for a run with `steps`.

    Where no theorem applies, both are None and `statement` says why.
    """

    steps: np.ndarray | None
    bound: np.ndarray | None
    basis: Literal["proved", "sampled", "none"]
    statement: str


@dataclass(frozen=True)
class Protocol:
    """How the run is made, and where its constants come from."""

    epochs: int
    scheme: str = "rr"
    batch_size: int = 1
    seed: int = 0
    order: ArrayLike | None = None
    per_order: bool = False
    permutations: int | None = None

    def __post_init__(self) -> None:
        checks.whole_number("epochs", self.epochs, 1)
        if self.permutations is not None:
            checks.whole_number("permutations", self.permutations, 1)


def guarantee(
    A: Any,
    y: ArrayLike,
    loss: str,
    *,
    epochs: int,
    scheme: str = "rr",
    batch_size: int = 1,
    seed: int = 0,
    ridge: float = 0.0,
    intercept: bool = False,
    order: ArrayLike | None = None,
    per_order: bool = False,
    permutations: int | None = None,
) -> Guarantee:
    """The theorem for `sgd` from zero with the same arguments.

    RR and SO use the certificate, or the mean over `permutations` sampled orders if that is given.
    With `per_order`, each epoch's step comes from the order that `seed` draws for it.
    """
    problem = Problem.of(A, y, loss, ridge, intercept)
    if ridge and not problem.loss.smooth:
        return _none("No theorem covers a nonsmooth loss with ridge.")
    protocol = Protocol(epochs, scheme, batch_size, seed, order, per_order, permutations)
    return for_problem(problem, optimum(problem).x, protocol)


def guarantee_finite_sum(
    smoothness: ArrayLike,
    gradient_norms: ArrayLike,
    distance: float,
    *,
    epochs: int,
    scheme: str = "rr",
    batch_size: int = 1,
    seed: int = 0,
    order: ArrayLike | None = None,
    per_order: bool = False,
    permutations: int | None = None,
) -> Guarantee:
    """The theorem for `sgd_finite_sum`, given each L_i, each ‖∇f_i(x*)‖, and ‖x_0 − x*‖."""
    constants = checks.vector("smoothness", smoothness, np.size(smoothness))
    if not constants.size or (constants <= 0).any():
        raise InputError("smoothness must hold a positive number for each f_i")
    squares = checks.vector("gradient_norms", gradient_norms, len(constants)) ** 2
    at = AtOptimum.general(checks.non_negative("distance", distance), squares, constants)
    protocol = Protocol(epochs, scheme, batch_size, seed, order, per_order, permutations)
    return _apply(general_constants(constants), at, protocol, "general")


def for_problem(problem: Problem, minimiser: np.ndarray | None, protocol: Protocol) -> Guarantee:
    if minimiser is None:
        return _none("f has no minimiser, and every theorem needs one.")
    data = constants_for(problem.matrix, problem.loss, problem.ridge, protocol.permutations or 1)
    kind = "general" if problem.ridge else "linear" if problem.loss.smooth else "nonsmooth"
    return _apply(data, AtOptimum.of(problem, minimiser), protocol, kind)


@np.errstate(all="ignore")
def _apply(data: Smoothness, at: AtOptimum, protocol: Protocol, kind: str) -> Guarantee:
    n, b = data.n, checks.batch_size(protocol.batch_size, data.n)
    epochs = protocol.epochs
    orders = epoch_orders(n, protocol.scheme, protocol.seed, protocol.order)
    if protocol.scheme == "iid":
        return _none("No theorem covers sampling with replacement.")
    if not data.l_max or (kind == "nonsmooth" and not at.distance):
        return _none("The start is already a minimiser.")
    if protocol.per_order and kind == "nonsmooth":
        raise InputError("per_order needs a smooth loss: Theorem 3 has no cap to recompute")

    ordered = protocol.scheme == "ig" or protocol.per_order
    basis: Literal["proved", "sampled"] = "proved"
    if ordered:
        visited = islice(orders, epochs if protocol.scheme == "rr" else 1)
        computed = [(data.l_hat(visit, b), data.l_tilde(visit, b)) for visit in visited]
        pairs = np.vectorize(Accuracy().ceiling)(computed)
    elif protocol.permutations is None:
        certificate = certify(data, b)
        pairs = np.array([(certificate.l_hat, certificate.l_tilde)])
    else:
        pairs = sample(data, range(protocol.permutations), b, protocol.seed).to_numpy()
        basis = "sampled"

    if kind == "nonsmooth":
        theorem, g_bar = 3, float(np.sqrt(pairs).prod(axis=1).mean())
        steps = np.full(epochs, step_nonsmooth(n, b, at.distance, g_bar, epochs))
        bound = bounds.bound_nonsmooth(n, b, at.distance, steps, g_bar)
    else:
        theorem = {"linear": (2, 6), "general": (4, 5)}[kind][ordered]
        steps, bound = _smooth(n, b, at, epochs, pairs, ordered)
    checks.representable(bound)
    sense = "for this run's orders" if ordered else "in expectation over the orders"
    return Guarantee(steps, bound, basis, f"Theorem {theorem}, {sense}.")


def _smooth(
    n: int, b: int, at: AtOptimum, epochs: int, pairs: np.ndarray, ordered: bool
) -> tuple[np.ndarray, np.ndarray]:
    """`pairs` has (L̂, L̃) for each epoch, or one row for all; or, unless `ordered`, a sample."""
    if ordered:
        noise = [bounds.noise_ordered(n, b, h, t, at.variance, at.dual_norm) for h, t in pairs]
    else:
        pairs = pairs.mean(axis=0, keepdims=True)
        noise = [bounds.noise_shuffled(n, b, pairs[0, 1], at.variance)]
    chosen = [
        min(step_cap(n, b, l_hat, l_tilde), step_balanced(n, b, at.distance, each, epochs))
        for (l_hat, l_tilde), each in zip(pairs, noise, strict=True)
    ]
    steps = np.resize(chosen, epochs)
    return steps, bounds.bound_smooth(n, b, at.distance, steps, np.resize(noise, epochs))


def _none(reason: str) -> Guarantee:
    return Guarantee(None, None, "none", reason)
