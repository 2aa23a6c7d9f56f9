"""How L̂ and L̃ vary with the order and with the batch size. Beyond the paper."""

from pathlib import Path

import numpy as np
import pandas as pd

from shuffled_sgd.constants.certificate import bounds_for_all_orders, estimate
from shuffled_sgd.constants.sampling import sample
from shuffled_sgd.constants.search import search_best, search_worst
from shuffled_sgd.constants.smoothness import Smoothness
from shuffled_sgd.paper.experiments.per_order import stored_smoothness


def measure_orders(
    path: Path, per_order: pd.DataFrame, permutations: int, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`order_range` and `against_batch_size` of a stored dataset."""
    with stored_smoothness(path, permutations) as smoothness:
        batches = against_batch_size(smoothness, permutations, seed)
        extremes = order_range(smoothness, per_order.l_hat.mean()).assign(seed=seed)
    return extremes.assign(permutations=len(per_order)), batches


def order_range(smoothness: Smoothness, sampled_mean: float) -> pd.DataFrame:
    """One row with L̂ from the best order found to the bound for all, for b = 1 and L_i = 1."""
    row = {
        "best_found": search_best(smoothness, b=1).l_hat,
        "mean_sampled": sampled_mean,
        "estimate": estimate(smoothness, 1),
        "worst_found": search_worst(smoothness, b=1).l_hat,
        "certificate": bounds_for_all_orders(smoothness, 1).l_hat,
        "full_smoothness": smoothness.full_smoothness,
        "l_max": smoothness.l_max,
    }
    return pd.DataFrame([row])


def against_batch_size(smoothness: Smoothness, permutations: int, seed: int) -> pd.DataFrame:
    """Sampled means and the certificate at up to nine batch sizes from 1 to n."""
    rows = []
    for b in np.unique(np.geomspace(1, smoothness.n, 9).round().astype(int)).tolist():
        sampled = sample(smoothness, range(permutations), b, seed)
        upper = bounds_for_all_orders(smoothness, b)
        for constant, values in sampled.items():
            rows.append(
                {
                    "batch_size": b,
                    "constant": constant,
                    "mean_sampled": values.mean(),
                    "std_sampled": values.std(),
                    "certificate": getattr(upper, str(constant)),
                }
            )
    return pd.DataFrame(rows).assign(l_max=smoothness.l_max, seed=seed, permutations=permutations)
