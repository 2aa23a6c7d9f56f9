"""Data-dependent smoothness constants and provable step sizes for shuffled SGD.

The names in `__all__` are the public interface. The modules behind them are internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.3.0"

if TYPE_CHECKING:
    from shuffled_sgd.analysis.result import Analysis as Analysis
    from shuffled_sgd.analysis.summary import analyze as analyze
    from shuffled_sgd.constants.certificate import UpperBounds as UpperBounds
    from shuffled_sgd.constants.certificate import estimate_l_hat as estimate_l_hat
    from shuffled_sgd.constants.certificate import upper_bounds as upper_bounds
    from shuffled_sgd.constants.one_order import l_hat as l_hat
    from shuffled_sgd.constants.one_order import l_max as l_max
    from shuffled_sgd.constants.one_order import l_tilde as l_tilde
    from shuffled_sgd.constants.sampling import sample_constants as sample_constants
    from shuffled_sgd.constants.search import FoundOrder as FoundOrder
    from shuffled_sgd.constants.search import best_order as best_order
    from shuffled_sgd.constants.search import worst_order as worst_order
    from shuffled_sgd.errors import InputError as InputError
    from shuffled_sgd.errors import NotConvergedError as NotConvergedError
    from shuffled_sgd.estimators import ShuffledSGDClassifier as ShuffledSGDClassifier
    from shuffled_sgd.estimators import ShuffledSGDRegressor as ShuffledSGDRegressor
    from shuffled_sgd.models.folder import load_model as load_model
    from shuffled_sgd.models.model import Model as Model
    from shuffled_sgd.optimum import Optimum as Optimum
    from shuffled_sgd.optimum import reference_optimum as reference_optimum
    from shuffled_sgd.orders import Sampler as Sampler
    from shuffled_sgd.solver.finite_sum import sgd_finite_sum as sgd_finite_sum
    from shuffled_sgd.solver.run import Run as Run
    from shuffled_sgd.solver.sgd import sgd as sgd
    from shuffled_sgd.theory.complexity import complexities as complexities
    from shuffled_sgd.theory.drift import drift as drift
    from shuffled_sgd.theory.guarantee import Guarantee as Guarantee
    from shuffled_sgd.theory.guarantee import guarantee as guarantee
    from shuffled_sgd.theory.guarantee import guarantee_finite_sum as guarantee_finite_sum
    from shuffled_sgd.theory.loss_bound import LossBound as LossBound
    from shuffled_sgd.theory.loss_bound import loss_bound as loss_bound

# Imported on first use: numba takes a second, which `--help` and the Snakefile must not pay.
_HOMES = {
    "Analysis": "analysis.result",
    "FoundOrder": "constants.search",
    "Guarantee": "theory.guarantee",
    "InputError": "errors",
    "LossBound": "theory.loss_bound",
    "Model": "models.model",
    "NotConvergedError": "errors",
    "Optimum": "optimum",
    "Run": "solver.run",
    "Sampler": "orders",
    "UpperBounds": "constants.certificate",
    "ShuffledSGDClassifier": "estimators",
    "ShuffledSGDRegressor": "estimators",
    "analyze": "analysis.summary",
    "best_order": "constants.search",
    "complexities": "theory.complexity",
    "drift": "theory.drift",
    "estimate_l_hat": "constants.certificate",
    "guarantee": "theory.guarantee",
    "guarantee_finite_sum": "theory.guarantee",
    "l_hat": "constants.one_order",
    "l_max": "constants.one_order",
    "l_tilde": "constants.one_order",
    "load_model": "models.folder",
    "loss_bound": "theory.loss_bound",
    "reference_optimum": "optimum",
    "sample_constants": "constants.sampling",
    "sgd": "solver.sgd",
    "sgd_finite_sum": "solver.finite_sum",
    "upper_bounds": "constants.certificate",
    "worst_order": "constants.search",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
