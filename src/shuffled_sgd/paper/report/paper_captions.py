"""The captions and notes of the paper's figures, Table 2 and the named tables."""

from collections.abc import Iterable, Mapping

import pandas as pd

from shuffled_sgd.paper.report.captions import BAND

FIGURE1 = (
    "How fast random reshuffling converges at three step sizes. The gap is the last iterate's loss"
    " minus the lowest possible loss, and a curve is its mean over the runs. The steps are the"
    " largest that the earlier theory allows, the largest that Theorem 2 of Cai et al. allows, and"
    " the step of their own figure, which is √2 times that. The last two use the mean of the"
    " smoothness constant L̂ over random orders, so they are not proved. The theorems bound an"
    f" average of the iterates, not the last iterate. {BAND} It can be thinner than the line."
)
FIGURE2 = (
    "How much smoother a batch's loss is than a single row's, on one standard Gaussian n × d matrix"
    " for each n. L_max is the smoothness constant of the worst row, and L̃ that of the worst batch."
    " For each batch size b that divides n, the figure shows the mean of L_max / L̃ over random"
    " orders. The ratio grows like a power of b. Each panel gives the exponent as found by a"
    f" log-log fit, and as found from the value at b = n. {BAND}"
)
FIGURE3 = (
    "How the ratio L_max / L̂ varies over random orders of the rows. L_max is the earlier theory's"
    " smoothness constant, and L̂ is that of Cai et al., which depends on the order. The dashed line"
    " is the mean of the ratios. It lies a little above L_max divided by the mean of L̂."
)
NAMED_TABLE_FIGURE = (
    "The earlier theory's smoothness constant L_max, divided by the mean of another constant over"
    " random orders of the rows. The ratio is sampled, and is no bound for all orders. Fewer rows"
    " than a dataset has are a random subset of it, which is drawn before any scaling."
)
TABLE2_NOTE = "The batch size is 1, and every row's loss has the smoothness L_i = 1."
NAMED_TABLE_NOTE = "Every row's loss has the smoothness L_i = 1."

_UNIT_SMOOTHNESS = {"smoothness of each row's loss": "L_i = 1"}
_CONSTANTS = {"l_hat": "L̂", "l_tilde": "L̃", "l_triangle": "L△", "l_hat_general": "L̂ᵍ"}


def figure1_settings(
    curves: pd.DataFrame,
    *,
    positive: Mapping[str, object],
    permutations: Mapping[str, int],
    epochs: int,
    seed: int,
) -> dict[str, object]:
    """`positive` and `permutations` may also name datasets that have no curve."""
    losses = dict(zip(curves.dataset, curves.loss, strict=True))
    return {
        "loss": {name: loss.replace("_", " ") for name, loss in losses.items()},
        "positive class": {name: positive[name] for name in losses},
        "ridge": 0,
        "scaling": "none",
        "intercept": "no",
        "batch size": 1,
        "start": "zero",
        "epochs": epochs,
        "runs": curves.runs,
        "random orders for the mean of L̂": {name: permutations[name] for name in losses},
        "seed": seed,
    }


def figure2_settings(ratios: pd.DataFrame, permutations: int, seed: int) -> dict[str, object]:
    return {
        "rows": ratios.n,
        "columns": ratios.d,
        **_UNIT_SMOOTHNESS,
        "random orders": permutations,
        "seed": seed,
    }


def figure3_settings(per_order: pd.DataFrame) -> dict[str, object]:
    return {
        "scaling": "none",
        "batch size": 1,
        **_UNIT_SMOOTHNESS,
        "random orders": per_order.groupby("dataset", sort=False).size().to_dict(),
        "seed": per_order.seed,
    }


def named_table_settings(ratios: pd.DataFrame) -> dict[str, object]:
    return {
        "constant": ratios.constant.map(_CONSTANTS),
        "scaling": ratios.scale,
        "rows": {name: rows.n for name, rows in ratios.groupby("dataset", sort=False)},
        "batch size": ratios.batch_size,
        **_UNIT_SMOOTHNESS,
        "random orders": ratios.permutations,
        "seed": ratios.seed,
    }


def copies_note(datasets: Iterable[str], copies: Mapping[str, str]) -> str:
    """What the file holds, for each of the datasets that is read from someone's copy."""
    names = [name for name in dict.fromkeys(datasets) if name in copies]
    return " ".join(f"The data of {name} is a copy: {copies[name].rstrip('. ')}." for name in names)
