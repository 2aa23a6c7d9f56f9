"""From one row for each run and epoch to the numbers that tables and figures show."""

import pandas as pd

_PROBLEM = ["dataset", "loss"]
_AGAINST_ANY_POINT = ("prior", "paper", "ours")  # the theories that need no minimiser

_THEORIES = {
    "prior": "ours, with L_max",
    "printed": "Cai et al., minimiser",
    "paper": "ours, after Cai et al.",
    "liu": "Liu, minimiser",
    "ours": "ours, best-bound",
    "tuned": "tuned step",
    "tuned_at_edge": "edge of the sweep",
}


def curves(per_epoch: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """The gap's mean and standard deviation over the runs, for each epoch of each curve.

    The columns `keys` name a curve. It ends where the first of its runs diverged.
    """
    if per_epoch.empty:
        return pd.DataFrame(columns=[*keys, "epoch", "gap_mean", "gap_std", "runs", "diverged"])
    flagged = per_epoch.assign(diverged=per_epoch.status == "diverged")
    starts = flagged.drop_duplicates([*keys, "run"]).groupby(keys, as_index=False, dropna=False)
    totals = starts.agg(runs=("run", "size"), diverged=("diverged", "sum"))
    by_epoch = per_epoch.groupby([*keys, "epoch"], sort=False, dropna=False).gap
    table = by_epoch.agg(gap_mean="mean", gap_std="std", completed="size").reset_index()
    table = table.merge(totals, on=keys).fillna({"gap_std": 0.0})
    return table[table.completed == table.runs].drop(columns="completed")


def bound_curves(per_epoch: pd.DataFrame) -> pd.DataFrame:
    """Each epoch's gap and the bound of the paper's theorem, for each scheme and batch size.

    The theorem is the printed one, or our form against any point where there is no minimiser.
    The rows of RR with b = 1 also get the step, gap and bound of each theory that the figure shows.
    """
    keys = [*_PROBLEM, "batch_size", "scheme", "epoch"]
    measured = ["gap_mean", "gap_std"]
    every = _theory_curves(per_epoch).query("epoch > 0")
    printed = every.theory == "printed"
    has_printed = printed.groupby([every.dataset, every.loss]).transform("any")
    table = every[printed | (~has_printed & (every.theory == "paper"))]
    table = table.assign(
        comparator=table.theory.map({"printed": "minimiser", "paper": "any point"}),
        gap_at_start=table.f_start - table.infimum,
    )[[*keys, *measured, "runs", "diverged", "bound", "holds", "comparator", "gap_at_start"]]
    for theory in _AGAINST_ANY_POINT:
        own = every[every.theory == theory].set_index(keys)
        table = table.join(own[["step", *measured, "bound"]].add_prefix(f"{theory}_"), on=keys)
        table["holds"] &= ~(table[f"{theory}_gap_mean"] > table[f"{theory}_bound"])
    return table


def guarantees(per_epoch: pd.DataFrame) -> pd.DataFrame:
    """Each theory's step, its bound on f after the last epoch, and f in runs: RR with b = 1."""
    every = _theory_curves(per_epoch).query("scheme == 'rr' and batch_size == 1")
    ends = every.drop_duplicates([*_PROBLEM, "theory"], keep="last")
    problem = ends.groupby(_PROBLEM, sort=False).ngroup()
    # A theory whose bound cannot get below f(0) chooses a step near zero, which is not shown.
    useless = ends.theory.isin(_AGAINST_ANY_POINT) & (ends.bound + ends.infimum >= ends.f_start)
    table = ends.assign(
        step=ends.step.mask(useless),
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
    """`curves` of each theory's runs, with its step, its bound, and whether that holds."""
    keys = [*_PROBLEM, "theory", "batch_size", "scheme"]
    given = per_epoch[[*keys, "epoch", "step", "output", "bound", "infimum", "f_start"]]
    table = curves(per_epoch, keys).merge(given.drop_duplicates(), on=[*keys, "epoch"])
    return table.assign(holds=(table.gap_mean <= table.bound) & (table.diverged == 0))
