"""What the theorems need to know of a problem: whose constants count, and the state at x*."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shuffled_sgd.constants.smoothness import Smoothness
from shuffled_sgd.errors import InputError
from shuffled_sgd.matrix import squared_norms
from shuffled_sgd.solver.losses import Loss
from shuffled_sgd.solver.problem import Problem


def constants_for(A: object, loss: Loss, ridge: float, orders: int = 1) -> Smoothness:
    """L̂ and L̃ for a smooth loss, Ĝ and G̃ for a nonsmooth one, L̂ᵍ and L̃ᵍ with ridge."""
    if not ridge:
        return Smoothness.of(A, loss.constant if loss.smooth else loss.constant**2, orders)
    if not loss.smooth:
        raise InputError(f"no theorem covers {loss.name} loss with ridge")
    return general_constants(squared_norms(A, loss.constant) + ridge, orders)


def general_constants(smoothness: np.ndarray, orders: int = 1) -> Smoothness:
    """L̂ᵍ and L̃ᵍ of a finite sum whose f_i are smoothness[i]-smooth."""
    return Smoothness(np.ones((len(smoothness), 1)), smoothness, orders)


@dataclass(frozen=True)
class AtOptimum:
    distance: float  # D = ‖x_0 − x*‖
    variance: float  # σ² = (1/n) Σ ‖∇f_i(x*)‖²
    dual_norm: float  # Σ y*_i² / L_i, with ‖∇f_i(x*)‖² for y*_i² in a general finite sum

    @classmethod
    def of(cls, problem: Problem, x: np.ndarray) -> Self:
        """For the start x_0 = 0."""
        loss, ridge, norms = problem.loss, problem.ridge, squared_norms(problem.matrix)
        predictions = problem.matrix @ x
        duals = loss.derivative(predictions, problem.labels)
        squares = duals**2 * norms + 2 * ridge * duals * predictions + ridge**2 * (x @ x)
        distance = float(np.linalg.norm(x))
        if ridge:
            return cls.general(distance, np.maximum(squares, 0), loss.constant * norms + ridge)
        return cls(distance, float(squares.mean()), float(duals @ duals / loss.constant))

    @classmethod
    def general(cls, distance: float, squares: np.ndarray, smoothness: np.ndarray) -> Self:
        """`squares` holds the ‖∇f_i(x*)‖²."""
        return cls(distance, float(squares.mean()), float((squares / smoothness).sum()))
