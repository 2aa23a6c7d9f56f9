"""What the captions of the figures beyond the paper say."""

from collections.abc import Mapping
from typing import TypedDict, Unpack

import pandas as pd

from shuffled_sgd.definitions.step_rules import SAMPLED_ORDERS, TUNING_RUNS
from shuffled_sgd.paper.report.captions import BAND
from shuffled_sgd.paper.report.style import FLOOR
from shuffled_sgd.paper.report.wording import LEVEL_GROWTH

_GAP = "The gap is the last iterate's loss minus the lowest possible loss."
_AVERAGE = "The theorems bound an average of the iterates, not the last iterate that is plotted."

STABILITY = (
    "How far the theorems' caps are from the steps that work, for squared loss. Past the divergence"
    " step, two runs with the same orders drift apart exponentially, whatever the labels. It is"
    " measured by trial runs to about 2%, or 4% with only a few dozen rows. Up to 2/L̃, no batch of"
    " an order moves two runs apart. L̃ and the sampled caps take means over random orders. The"
    " best step has the lowest mean loss at the last iterate, among steps 22% apart; its runs take"
    " the labels as numbers. Unless the legend says otherwise, a curve is for random reshuffling."
    f" Past the vertical line, no batch size raises the divergence step by over {LEVEL_GROWTH:.0%}."
)
TRIANGLE = (
    "Random reshuffling at the three steps of the paper's Figure 1, and at the triangle cap: the"
    " largest step that our theorem with the triangle constant L△ allows. The proved triangle cap"
    " takes a bound on L△ for every order. The sampled steps take means over random orders, and are"
    f" not proved. {_GAP} A curve is its mean over the runs. {_AVERAGE} {BAND}"
)
GROWTH = (
    "The ratio of the earlier theory's smoothness constant L_max to the paper's constant L̂, on one"
    " standard Gaussian n × n matrix for each n. Section 4 of the paper says that the ratio grows"
    f" like n. The curve is its mean over random orders. {BAND}"
)
ORDERS = (
    "How much the paper's smoothness constant L̂ depends on the order of the rows, with a batch"
    " size of 1. The theorems need the maximum of L̂ over all orders. That maximum lies between the"
    " highest value that a search found and the certificate, which is a proved upper bound. The"
    " mean is taken over random orders, and the closed form is a formula that estimates it."
)
BATCHES = (
    "How the paper's two smoothness constants depend on the batch size: L̂ for a whole epoch, and"
    " L̃ for its worst batch. Solid curves are their means over random orders. Dashed curves are"
    f" the certificate: a proved bound that no order exceeds. {BAND}"
)
SCHEMES = (
    f"How fast SGD converges under each scheme for ordering the rows. {_GAP} A curve is its mean"
    " over the runs; a fixed order is run once. In the first panel of a pair, each scheme has the"
    " largest step that its theorem allows; sampling with replacement has no theorem, and takes the"
    " step of random reshuffling. In the second, all have the step at which random reshuffling"
    " ended lowest in a sweep. “Best” and “worst” refer to the order's smoothness constant L̂, not"
    f" to its gap. {_AVERAGE} {BAND}"
)
STEPS = (
    f"The mean final gap of runs of random reshuffling at each constant step. {_GAP} A gap below"
    f" {FLOOR:g} is drawn at {FLOOR:g}. A dashed line marks the first step above the best whose"
    " runs end no lower than they began, if the sweep reaches one. On separable data a larger step"
    f" keeps helping, so none is the best. {_AVERAGE} {BAND}"
)
PROVED_GAP = (
    "How far one run of random reshuffling at each step is from the lowest possible loss, after"
    " each epoch. The run at the paper's step shows its last iterate, as in the paper's Figure 1."
    " The other two show the average of the iterates that their bound is about: the automatic"
    " step's gives later epochs more weight. The solid curves are true gaps. The dashed curve is"
    " the upper bound on its gap that the run with the automatic step would prove if it ended at"
    " that epoch. The proof does not need to know the lowest loss."
)
BOUNDS = (
    "Proved bounds beside real runs of random reshuffling. The gap is the loss of the averaged"
    " iterates minus the lowest possible loss; each bound is for its own average. A dashed line is"
    " a theory's bound on the expected gap, and the solid line of the same colour is the mean gap"
    " of runs at that theory's step. The bound “as published” is the paper's own. It compares the"
    " run with a minimiser, and is absent where there is none; a panel gives its last value if that"
    " is off the scale. The others are our forms of each theorem, which take any weights as the"
    f" comparator, at the step with the lowest bound after the last epoch. {BAND}"
)

_UNIT_SMOOTHNESS = {"smoothness of each row's loss": "L_i = 1"}


class RunOptions(TypedDict):
    """The settings of runs that their table may not hold. The mappings may name more datasets."""

    positive: Mapping[str, object]
    permutations: Mapping[str, int]  # of Table 2
    epochs: int
    seed: int


def run_settings(table: pd.DataFrame, **options: Unpack[RunOptions]) -> dict[str, object]:
    """What the figures of runs share. Their panels name the loss."""
    return {
        "positive class": _of_drawn(table, options["positive"]),
        "ridge": 0,
        "scaling": "none",
        "intercept": "no",
        "batch size": 1,
        "start": "zero",
        "epochs": options["epochs"],
        "runs": table.runs.max() if "runs" in table and len(table) else None,
        "seed": options["seed"],
    }


def sampled_steps_settings(table: pd.DataFrame, **options: Unpack[RunOptions]) -> dict[str, object]:
    return run_settings(table, **options) | {
        "random orders for the mean of L̂": _of_drawn(table, options["permutations"]),
        "random orders for the mean of L△": SAMPLED_ORDERS,
    }


def schemes_settings(table: pd.DataFrame, **options: Unpack[RunOptions]) -> dict[str, object]:
    return run_settings(table, **options) | {"runs of the sweep": TUNING_RUNS}


def proved_gap_settings(table: pd.DataFrame, **options: Unpack[RunOptions]) -> dict[str, object]:
    return run_settings(table, **options) | {
        "ridge": "1/n",
        "runs": 1,
        "random orders for the mean of L̂": SAMPLED_ORDERS,
    }


def stability_settings(table: pd.DataFrame, **options: Unpack[RunOptions]) -> dict[str, object]:
    return run_settings(table, **options) | {
        "batch size": None,
        "random orders": table.permutations,
    }


def constants_settings(table: pd.DataFrame) -> dict[str, object]:
    return {
        "scaling": "none",
        **_UNIT_SMOOTHNESS,
        "random orders": dict(zip(table.dataset, table.permutations, strict=True)),
        "seed": table.seed,
    }


def growth_settings(table: pd.DataFrame, *, permutations: int, seed: int) -> dict[str, object]:
    return {
        "n": table.n,
        "batch size": 1,
        **_UNIT_SMOOTHNESS,
        "random orders": permutations,
        "seed": seed,
    }


def _of_drawn(table: pd.DataFrame, by_dataset: Mapping[str, object]) -> dict[str, object]:
    return {name: by_dataset[name] for name in table.dataset.unique()}
