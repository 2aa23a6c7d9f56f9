"""The reference optimum: the least value of the objective f, and a point that attains it.

`verified` is the place to start. It puts the problem in well-scaled coordinates (`rescaled`), takes
candidates from `solvers`, and accepts one only if `duality` proves a lower bound near its value.
`lbfgs` stands apart: it finds a good point quickly, and verifies nothing.
"""

from shuffled_sgd.optimum.lbfgs import minimise_by_lbfgs
from shuffled_sgd.optimum.verified import (
    Infimum,
    Optimum,
    infimum,
    infimum_with_error,
    optimum,
    reference_optimum,
)

__all__ = [
    "Infimum",
    "Optimum",
    "infimum",
    "infimum_with_error",
    "minimise_by_lbfgs",
    "optimum",
    "reference_optimum",
]
