"""How L̂ and L̃ vary with the order and with the batch size. Beyond the paper."""

import numpy as np
import pandas as pd

from shuffled_sgd.constants.certificate import certify, estimate
from shuffled_sgd.constants.sampling import sample
from shuffled_sgd.constants.search import search
from shuffled_sgd.constants.smoothness import Smoothness


def order_range(data: Smoothness, sampled_mean: float) -> pd.DataFrame:
    """One row, with b = 1 and L_i = 1."""
    row = {
        "best_found": search(data, 1, -1).l_hat,
        "mean_sampled": sampled_mean,
        "estimate": estimate(data, 1),
        "worst_found": search(data, 1, +1).l_hat,
        "certificate": certify(data, 1).l_hat,
        "full_smoothness": data.full_smoothness,
        "l_max": data.l_max,
    }
    return pd.DataFrame([row])


def against_batch_size(data: Smoothness, permutations: int, seed: int) -> pd.DataFrame:
    """Sampled means and the certificate at up to nine batch sizes from 1 to n."""
    rows = []
    for b in np.unique(np.geomspace(1, data.n, 9).round().astype(int)).tolist():
        sampled, upper = sample(data, range(permutations), b, seed), certify(data, b)
        rows += [
            (b, constant, values.mean(), values.std(), getattr(upper, constant), data.l_max)
            for constant, values in sampled.items()
        ]
    columns = ["batch_size", "constant", "mean_sampled", "std_sampled", "certificate", "l_max"]
    return pd.DataFrame(rows, columns=columns)
