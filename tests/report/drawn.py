"""What a figure holds, and made-up runs of a study to draw."""

import pandas as pd

N = 50

_CASE = {
    "dataset": "x",
    "loss": "squared",
    "ridge": 0.0,
    "scale": "none",
    "intercept": False,
    "positive": None,
    "rows": "given",
    "batch_size": 1,
    "output": "last",
    "scheme": "rr",
    "step_rule": "tuned",
    "step": 0.1,
    "basis": "measured",
    "step_spacing": 1.25,
    "at_edge": False,
    "takes_batch_size": True,
    "schedule": "constant",
    "method": "sgd",
    "epochs": 3,
    "passes": None,
    "seed": 0,
    "n": N,
    "status": "finished",
    "infimum": 1.0,
    "infimum_error": 1e-14,
    "l_hat": 1.0,
    "drift": 1.0,
}


def runs(gaps=(1.0, 3.0), cost=1, length=3, first_run=0, **case):
    """A run from each starting gap. An epoch halves the gap, and takes `cost` passes."""
    rows = [
        (run, epoch, start / 2**epoch)
        for run, start in enumerate(gaps, first_run)
        for epoch in range(length + 1)
    ]
    frame = pd.DataFrame(rows, columns=["run", "epoch", "gap"]).assign(**_CASE | case)
    return frame.assign(gradients=cost * N * frame.epoch)


def legend(figure):
    return [text.get_text() for text in figure.legends[0].texts]


def curves(axes):
    return [line.get_xydata() for line in axes.lines if len(line.get_xdata())]


def starts(figure):
    """For each panel, its curves' first values. Seaborn's logarithms round them."""
    return [[round(curve[0, 1], 9) for curve in curves(axes)] for axes in figure.axes]


def band(axes, at):
    x, y = axes.collections[0].get_paths()[0].vertices.T
    return y[x == at].min(), y[x == at].max()
