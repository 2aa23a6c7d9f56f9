"""From one row for each order to the numbers that tables and figures show."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from shuffled_sgd.paper.experiments.chunks import first_orders


def ratios(
    per_order: pd.DataFrame, published: Mapping[str, float], copies: Mapping[str, str] = {}
) -> pd.DataFrame:
    """Table 2: L_max over the mean of L̂, and that ratio as a power of n and of min(n, d)."""
    table = _ratios_of_means(per_order, "l_hat").rename(columns={"mean": "l_hat", "se": "l_hat_se"})
    table["ratio_published"] = table.dataset.map(published).astype(float)
    for name, base in (("exponent_n", table.n), ("exponent_min", np.minimum(table.n, table.d))):
        table[name] = np.log(table.ratio) / np.log(base.where(base > 1))
    seed = per_order.seed.iloc[0]
    return table.drop(columns="std").assign(copy=table.dataset.map(copies.get), seed=seed)


def case_ratios(
    samples: Iterable[tuple[Mapping[str, Any], pd.DataFrame]],
    permutations: int,
    copies: Mapping[str, str],
) -> pd.DataFrame:
    """A named table. Each case has its settings, `constant` among them, and its chunks."""
    rows = [
        _ratios_of_means(first_orders(chunks, permutations), case["constant"]).assign(**case)
        for case, chunks in samples
    ]
    table = pd.concat(rows, ignore_index=True).assign(copy=lambda t: t.dataset.map(copies.get))
    settings = ["dataset", "scale", "size", "n", "d", "batch_size", "constant", "permutations"]
    return table[[*settings, "seed", "l_max", "mean", "std", "ratio", "ratio_se", "copy"]]


def triangle_gains(table2: pd.DataFrame, per_order: pd.DataFrame) -> pd.DataFrame:
    """The paper's cap and the triangle cap, each over the earlier theory's: sampled and proved.

    With b = 1, L̃ is L_max, so the paper's gain is √(L_max / L̂).
    """
    table = table2[["dataset", "n", "d", "copy", "seed", "l_max", "l_hat"]]
    triangle = per_order.merge(table[["dataset", "n", "d"]])
    sampled = _ratios_of_means(triangle, "l_triangle").set_index("dataset")
    bounds = per_order.groupby("dataset")[["l_hat_bound", "l_triangle_bound"]].first()
    table = table.set_index("dataset").join(bounds)
    table = table.assign(
        permutations=sampled.permutations,
        l_triangle=sampled["mean"],
        gain_paper=np.sqrt(table.l_max / table.l_hat),
        gain_paper_proved=np.sqrt(table.l_max / table.l_hat_bound),
        gain_triangle=sampled.ratio,
        gain_triangle_se=sampled.ratio_se,
        gain_triangle_proved=table.l_max / table.l_triangle_bound,
    )
    return table.assign(
        step_ratio=table.gain_triangle / table.gain_paper,
        step_ratio_proved=table.gain_triangle_proved / table.gain_paper_proved,
    ).reset_index()


def _ratios_of_means(per_order: pd.DataFrame, constant: str) -> pd.DataFrame:
    """L_max over a constant's mean for each dataset, with a standard error by the delta method."""
    table = per_order.groupby("dataset", sort=False, as_index=False).agg(
        n=("n", "first"),
        d=("d", "first"),
        permutations=(constant, "size"),
        l_max=("l_max", "first"),
        mean=(constant, "mean"),
        std=(constant, "std"),
    )
    table.loc[table["std"] < 1e-9 * table["mean"], "std"] = 0.0  # the orders differ by rounding
    ratio = table.l_max / table["mean"]
    se = table["std"] / np.sqrt(table.permutations)
    return table.assign(se=se, ratio=ratio, ratio_se=ratio * se / table["mean"])


def batch_ratios(per_order: pd.DataFrame) -> pd.DataFrame:
    """Figure 2, from matrix 0, with the exponent α in b^α for each n.

    α is found twice: by a log-log fit, and from the value at b = n. The other matrices give the
    standard deviation of each from one matrix to another.
    """
    table = _mean_ratios(per_order, "l_tilde", ["matrix", "n", "d", "batch_size"])
    for _, rows in table.groupby(["matrix", "n"]):
        x, y = np.log(rows.batch_size.to_numpy()), np.log(rows.ratio_mean.to_numpy())
        table.loc[rows.index, ["exponent_fit", "intercept_fit"]] = np.polyfit(x, y, 1)
        table.loc[rows.index, "exponent_endpoint"] = y[-1] / x[-1]
    draws = table.drop_duplicates(["matrix", "n"]).groupby("n")
    spread = draws.agg(
        matrices=("matrix", "size"),
        exponent_fit_std=("exponent_fit", "std"),
        exponent_endpoint_std=("exponent_endpoint", "std"),
    )
    return table[table.matrix == 0].drop(columns="matrix").join(spread, on="n")


def square_ratios(per_order: pd.DataFrame) -> pd.DataFrame:
    """L_max / L̂_π on n × n Gaussian data, and the exponent of its growth with n."""
    table = _mean_ratios(per_order, "l_hat", ["n"])
    slope, intercept = np.polyfit(np.log(table.n), np.log(table.ratio_mean), 1)
    return table.assign(exponent_fit=slope, intercept_fit=intercept)


def histograms(per_order: pd.DataFrame, copies: Mapping[str, str] = {}) -> pd.DataFrame:
    """Figure 3: the density of L_max / L̂_π."""
    frames = []
    for name, rows in per_order.groupby("dataset", sort=False):
        ratio = (rows.l_max / rows.l_hat).to_numpy()
        margin = 1e-5 * ratio.mean()  # ratios that differ only by the solver's error share a bin
        bins = int(np.clip(np.sqrt(len(ratio)), 5, 30)) if np.ptp(ratio) > margin else 1
        extent = ratio.min() - margin, ratio.max() + margin
        density, edges = np.histogram(ratio, bins, extent, density=True)
        bars = {
            "dataset": name,
            "permutations": len(ratio),
            "ratio_mean": ratio.mean(),
            "bin_left": edges[:-1],
            "bin_right": edges[1:],
            "density": density,
            "copy": copies.get(str(name)),
        }
        frames.append(pd.DataFrame(bars))
    return pd.concat(frames)


def _mean_ratios(per_order: pd.DataFrame, constant: str, keys: list[str]) -> pd.DataFrame:
    """The mean and standard deviation of L_max / constant, over the orders that share `keys`."""
    groups = per_order.assign(ratio=per_order.l_max / per_order[constant]).groupby(keys, sort=False)
    return groups.ratio.agg(ratio_mean="mean", ratio_std="std").reset_index()
