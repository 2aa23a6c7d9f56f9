"""The mean of L̂ over the first k orders, compared with its mean over all of them."""

# Snakemake defines the variable `snakemake`, which holds the rule's files and params.
# ruff: noqa: F821

import matplotlib.pyplot as plt
import pandas as pd

import shuffled_sgd as ss

percent = pd.DataFrame()
for dataset, path in zip(snakemake.params.datasets, snakemake.input.per_order, strict=True):
    l_hat = pd.read_csv(path).l_hat
    percent[dataset] = 100 * (l_hat.expanding().mean() / l_hat.mean() - 1)
percent.index += 1  # the first row is the mean of one order
percent.to_csv(snakemake.output.csv, index_label="orders")

with ss.figure_style():
    figure, axes = plt.subplots()
    percent.plot(ax=axes, logx=True, xlabel="Random orders", ylabel="Difference (%)")
    axes.axhline(0, color="grey", linewidth=0.5)
    axes.set_title(r"The running mean of $\hat L_\pi$, against the mean of all orders")
    figure.savefig(snakemake.output.png)
