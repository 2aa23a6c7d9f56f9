"""The paper's constants, the proved steps and the divergence step of a matrix of features."""

from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.datasets import load_digits

import shuffled_sgd as ss

# Put your own features here, with a row for each example, and batch sizes up to their number.
A = load_digits().data[:1024] / 16
BATCH_SIZES = [1, 4, 16, 64, 256, 1024]

LEGEND = {
    "divergence_step": "divergence step (measured)",
    "two_over_l_tilde": r"$2/\tilde L_\pi$ (sampled)",
    "triangle_guaranteed": "triangle cap (proved)",
    "guaranteed": "the paper's cap (proved)",
    "prior": "earlier theory's cap (proved)",
}


def measure(batch_size):
    """The constants and the steps at one batch size, for squared loss and random reshuffling."""
    means = ss.sample_constants(A, permutations=20, batch_size=batch_size).mean()

    def step_of(rule):
        return ss.step_size(A, y=None, loss="squared", rule=rule, batch_size=batch_size)

    return {
        "batch_size": batch_size,
        "l_max": ss.l_max(A),
        "l_hat": means.l_hat,
        "l_tilde": means.l_tilde,
        "prior": step_of("prior"),
        "guaranteed": step_of("guaranteed"),  # the rule "paper" is a larger, unproved step
        "triangle_guaranteed": step_of("triangle-guaranteed"),
        "two_over_l_tilde": 2 / means.l_tilde,
        "divergence_step": ss.divergence_step(A, batch_size=batch_size),
    }


table = pd.DataFrame([measure(batch_size) for batch_size in BATCH_SIZES])
print(table.to_string(index=False, float_format="{:.3g}".format))
Path("results").mkdir(exist_ok=True)
table.to_csv("results/steps.csv", index=False)

with ss.figure_style():
    figure, axes = plt.subplots()
    for column, label in LEGEND.items():
        axes.loglog(table.batch_size, table[column], marker="o", label=label)
    axes.set(xlabel="Batch size", ylabel="Step")
    figure.legend(loc="outside right center")
    figure.savefig("results/steps.png")
