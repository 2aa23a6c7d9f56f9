"""Data-dependent smoothness constants and provable step sizes for shuffled SGD.

The names in `__all__` are the public interface. The modules behind them are internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from shuffled_sgd.constants.certificate import upper_bounds
    from shuffled_sgd.constants.per_order import l_hat, l_max, l_tilde
    from shuffled_sgd.constants.sampling import sample_constants
    from shuffled_sgd.solver.sgd import sgd

__all__ = ["l_hat", "l_max", "l_tilde", "sample_constants", "sgd", "upper_bounds"]

# Imported on first use: numba takes a second, which `--help` and the Snakefile must not pay.
_HOMES = {
    "l_hat": "constants.per_order",
    "l_max": "constants.per_order",
    "l_tilde": "constants.per_order",
    "sample_constants": "constants.sampling",
    "sgd": "solver.sgd",
    "upper_bounds": "constants.certificate",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
