"""From one row for each run and epoch to the numbers that tables and figures show."""

import pandas as pd

_PROBLEM = ["dataset", "loss"]
_STUDY = [*_PROBLEM, "rows", "batch_size", "output", "scheme", "step_rule", "step"]
_PLOTTED = ("prior", "paper", "ours")

_THEORIES = {
    "prior": "Mishchenko et al., any point",
    "printed": "Cai et al., minimiser",
    "paper": "Cai et al., any point",
    "liu": "Liu, minimiser",
    "ours": "best-bound step",
    "tuned": "tuned step",
    "tuned_at_edge": "edge of the sweep",
}


def curves(per_epoch: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """The mean and spread over the runs. A curve ends where the first of its runs diverged."""
    if per_epoch.empty:
        return pd.DataFrame(columns=[*keys, "epoch", "gap_mean", "gap_std", "runs", "diverged"])
    flagged = per_epoch.assign(diverged=per_epoch.status == "diverged")
    starts = flagged.drop_duplicates([*keys, "run"]).groupby(keys, as_index=False)
    totals = starts.agg(runs=("run", "size"), diverged=("diverged", "sum"))
    by_epoch = per_epoch.groupby([*keys, "epoch"], sort=False).gap
    table = by_epoch.agg(gap_mean="mean", gap_std="std", alive="size").reset_index()
    table = table.merge(totals, on=keys).fillna({"gap_std": 0.0})
    return table[table.alive == table.runs].drop(columns="alive")


def study_curves(per_epoch: pd.DataFrame) -> pd.DataFrame:
    """Where the infimum is unknown the runs give f itself, and there is no gap."""
    each_run = per_epoch.drop_duplicates([*_STUDY, "run"]).astype({"infimum": float})
    means = each_run.groupby(_STUDY)[["infimum", "l_hat", "drift"]].mean()
    table = curves(per_epoch, _STUDY).join(means, on=_STUDY)
    return table.assign(
        f_mean=table.gap_mean + table.infimum.fillna(0),
        gap_mean=table.gap_mean.where(table.infimum.notna()),
    )


def bound_curves(per_epoch: pd.DataFrame) -> pd.DataFrame:
    """The paper's theorems as printed, with those against any point beside RR at b = 1.

    Without a minimiser, the paper's theorem against any point stands for the printed one.
    """
    keys, measured = [*_PROBLEM, "batch_size", "scheme", "epoch"], ["gap_mean", "gap_std"]
    every = _theory_curves(per_epoch).query("epoch > 0")
    printed = every.theory == "printed"
    has_printed = printed.groupby([every.dataset, every.loss]).transform("any")
    table = every[printed | (~has_printed & (every.theory == "paper"))]
    table = table.assign(
        comparator=table.theory.map({"printed": "minimiser", "paper": "any point"}),
        gap_at_start=table.f_start - table.infimum,
    )[[*keys, *measured, "runs", "diverged", "bound", "holds", "comparator", "gap_at_start"]]
    for theory in _PLOTTED:
        own = every[every.theory == theory].set_index(keys)
        table = table.join(own[["step", *measured, "bound"]].add_prefix(f"{theory}_"), on=keys)
        table["holds"] &= ~(table[f"{theory}_gap_mean"] > table[f"{theory}_bound"])
    return table


def guarantees(per_epoch: pd.DataFrame) -> pd.DataFrame:
    """Each theory's step, its bound on f after the last epoch, and f in runs: RR with b = 1."""
    every = _theory_curves(per_epoch).query("scheme == 'rr' and batch_size == 1")
    ends = every.drop_duplicates([*_PROBLEM, "theory"], keep="last")
    problem = ends.groupby(_PROBLEM, sort=False).ngroup()
    table = ends.assign(
        problem=problem,
        place=ends.theory.map(list(_THEORIES).index),
        label=ends.theory.map(_THEORIES),
        epochs=per_epoch.epoch.max(),
        f_bound=ends.bound + ends.infimum,
        f_mean=(ends.gap_mean + ends.infimum).where(ends.diverged == 0),
        f_std=ends.gap_std.where(ends.diverged == 0),
        holds=ends.holds.where(ends.bound.notna()),
    ).sort_values(["problem", "place"])
    run = ["epochs", "output", "step", "f_bound", "f_mean", "f_std", "runs", "diverged", "holds"]
    return table[[*_PROBLEM, "theory", "label", *run, "f_start", "infimum"]]


def _theory_curves(per_epoch: pd.DataFrame) -> pd.DataFrame:
    keys = [*_PROBLEM, "theory", "batch_size", "scheme"]
    given = per_epoch[[*keys, "epoch", "step", "output", "bound", "infimum", "f_start"]]
    table = curves(per_epoch, keys).merge(given.drop_duplicates(), on=[*keys, "epoch"])
    return table.assign(holds=(table.gap_mean <= table.bound) & (table.diverged == 0))
