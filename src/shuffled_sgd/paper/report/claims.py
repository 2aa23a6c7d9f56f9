"""The paper's numerical claims beside what this run found."""

from collections.abc import Iterator, Mapping
from decimal import Decimal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

Claim = tuple[str, str, str | None, str, str | None]  # a row of the table

_FIGURE2_N, _FIGURE2_D = (100, 500, 1000, 2000), 500
_EXPONENTS_N, _EXPONENTS_B = (0.15, 0.96), (0.74, 0.87)
_ROUNDING = 0.005  # of numbers with two decimals, such as these limits
_TOLERANCE = 0.1  # for an exponent that the paper gives only as an order of growth
_SPREAD = 0.1  # the relative s.d. up to which we call L̂ concentrated; the paper gives no number


def claims(
    published: Mapping[str, float | None],
    table2: pd.DataFrame,
    figure2: pd.DataFrame,
    growth: pd.DataFrame,
    per_order: pd.DataFrame,
    figure1: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """`published` has each of the paper's datasets, with its ratio where the text gives one."""
    table2 = table2[table2.dataset.isin(list(published))].set_index("dataset")
    rows = [
        *_ratios(published, table2),
        _range(
            "Table 2: exponents to the base n",
            _EXPONENTS_N,
            table2.exponent_n,
            f"{len(table2)} of {len(published)} datasets{_copies(table2)}",
        ),
        *_over_orders(per_order[per_order.dataset.isin(list(published))]),
        *_gaussian(figure2, growth),
        _larger_steps(figure1, published),
    ]
    return pd.DataFrame(rows, columns=["claim", "published", "recomputed", "verdict", "basis"])


def _ratios(published: Mapping[str, float | None], table2: pd.DataFrame) -> Iterator[Claim]:
    for name, value in published.items():
        if value is None:
            continue
        claim = f"Table 2: ratio on {name}", f"{value:g}"
        if name not in table2.index:
            yield *claim, None, "not run", None
            continue
        row = table2.loc[name]
        rounding = 10.0 ** int(Decimal(f"{value:g}").as_tuple().exponent) / 2
        verdict = _verdict(abs(row.ratio - value) - rounding, 5 * np.nan_to_num(row.ratio_se))
        basis = f"tolerance: five standard errors{_copies(table2.loc[[name]])}"
        yield *claim, f"{row.ratio:.4g}", verdict, basis


def _over_orders(per_order: pd.DataFrame) -> Iterator[Claim]:
    """With b = 1 and G_i = 1, Ĝ is L̂, and both G̃ and the earlier theory's G² are L_max."""
    shares = per_order.l_hat / per_order.l_max
    by_dataset = shares.groupby(per_order.dataset, sort=False)
    claim = "Section 4: L̂ concentrates over orders", "on each dataset"
    if (spread := (by_dataset.std() / by_dataset.mean()).dropna()).empty:
        yield *claim, None, "not run", None
    else:
        wide = ", ".join(f"{name} {s:.0%}" for name, s in spread[spread > _SPREAD].items())
        found = f"s.d. {100 * spread.min():.2g}% to {100 * spread.max():.2g}%"
        basis = f"we ask for at most {_SPREAD:.0%} of the mean" + (wide and f"; above: {wide}")
        yield *claim, found, "differs" if wide else "agrees", basis
    g_bar = (shares**0.5).groupby(per_order.dataset).mean()
    orders = " or ".join(map(str, sorted(by_dataset.size().unique())))
    yield _range("Section 4: Ḡ/G² is at most 1", (0, 1), g_bar, f"b = 1; mean over {orders} orders")


def _copies(table2: pd.DataFrame) -> str:
    names = table2["copy"].dropna().index
    return f"; from a copy: {', '.join(names)}" if len(names) else ""


def _gaussian(figure2: pd.DataFrame, growth: pd.DataFrame) -> Iterator[Claim]:
    sizes = figure2[figure2.n.isin(_FIGURE2_N) & (figure2.d == _FIGURE2_D)].groupby("n")
    each = sizes.first()
    for reading, key in (("at b = n", "exponent_endpoint"), ("fitted", "exponent_fit")):
        spread = each[f"{key}_std"]
        basis = (
            f"{len(each)} of {len(_FIGURE2_N)} sizes; tolerance: 3 s.d."
            f" ({spread.min():.3f} to {spread.max():.3f}, over {each.matrices.min()} matrices)"
        )
        yield _range(f"Figure 2: α {reading}", _EXPONENTS_B, each[key], basis, 3 * spread)
    at_root = [
        np.interp(np.log(n) / 2, np.log(rows.batch_size), np.log(rows.ratio_mean)) / np.log(n)
        for n, rows in sizes
    ]
    mean = pd.Series(at_root, dtype=float).mean()
    yield _exponent("Figure 2: exponent of n at b = √n", 0.4, 0.05, mean)
    fitted = growth.exponent_fit.iloc[0]
    yield _exponent("Section 4: exponent of n for Gaussian d = n", 1, _ROUNDING, fitted)


def _larger_steps(figure1: pd.DataFrame | None, names: Mapping[str, object]) -> Claim:
    claim = "Figure 1: the larger step ends lower", "on each dataset"
    if figure1 is None or not (ours := figure1.dataset.isin(list(names))).any():
        return *claim, None, "not run", None
    last = figure1[ours].groupby(["dataset", "step_rule"]).last()
    ends = last.gap_mean.where(last.diverged == 0, np.inf).unstack()
    lower = ends.paper < ends.prior
    verdict = "agrees" if lower.all() else "differs"
    return *claim, f"on {lower.sum()} of {len(lower)}", verdict, ", ".join(ends.index)


def _range(
    claim: str,
    limits: tuple[float, float],
    values: pd.Series,
    basis: str,
    tolerance: pd.Series | float = 0,
) -> Claim:
    stated = f"within {limits[0]} to {limits[1]}"
    if values.empty:
        return claim, stated, None, "not run", None
    excess = np.maximum(limits[0] - values, values - limits[1]) - _ROUNDING
    found = f"{values.min():.3f} to {values.max():.3f}"
    return claim, stated, found, _verdict(excess, tolerance), basis


def _exponent(claim: str, stated: float, rounding: float, value: float) -> Claim:
    if np.isnan(value):
        return claim, f"{stated:g}", None, "not run", None
    verdict = _verdict(abs(value - stated) - rounding, _TOLERANCE - rounding)
    return claim, f"{stated:g}", f"{value:.2f}", verdict, f"tolerance: within {_TOLERANCE}"


def _verdict(excess: ArrayLike, tolerance: ArrayLike) -> str:
    """`excess` is how far each value lies outside what was published and its rounding."""
    if np.all(np.less_equal(excess, 0)):
        return "agrees"
    return "close" if np.all(np.less_equal(excess, tolerance)) else "differs"
