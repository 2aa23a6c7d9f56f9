"""The paper's numerical claims beside what this run found."""

from collections.abc import Collection, Iterator, Mapping
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

_FIGURE2_N, _FIGURE2_D = (100, 500, 1000, 2000), 500
_ROUNDING = 0.005  # of published numbers with two decimals
_TOLERANCE = 0.1  # for an exponent that the paper gives only as an order of growth
_SPREAD = 0.1  # the relative s.d. up to which we call L̂ concentrated; the paper gives no number


class Claim(NamedTuple):
    """A row of the table. With only its first two fields, the claim was not run."""

    claim: str
    published: str
    recomputed: str | None = None
    verdict: str = "not run"
    basis: str | None = None


class _Range(NamedTuple):
    low: float
    high: float


_TABLE2_EXPONENTS, _FIGURE2_EXPONENTS = _Range(0.15, 0.96), _Range(0.74, 0.87)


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
    per_order = per_order[per_order.dataset.isin(list(published))]
    rows = [
        *_table2_ratios(published, table2),
        _within_range(
            "Table 2: exponents to the base n",
            _TABLE2_EXPONENTS,
            table2.exponent_n,
            basis=f"{len(table2)} of {len(published)} datasets{_copies(table2)}",
        ),
        _concentration(per_order),
        _nonsmooth_gain(per_order),
        *_figure2_exponents(figure2),
        _order_of_growth(
            "Section 4: exponent of n for Gaussian d = n",
            growth.exponent_fit.iloc[0],
            stated=1,
            rounding=_ROUNDING,
        ),
        _larger_steps(figure1, published),
    ]
    return pd.DataFrame(rows)


def _table2_ratios(published: Mapping[str, float | None], table2: pd.DataFrame) -> Iterator[Claim]:
    for name, value in published.items():
        if value is None:
            continue
        claim = Claim(f"Table 2: ratio on {name}", published=f"{value:g}")
        if name not in table2.index:
            yield claim
            continue
        row = table2.loc[name]
        last_digit = 10.0 ** int(Decimal(claim.published).as_tuple().exponent)
        excess = abs(row.ratio - value) - last_digit / 2
        yield claim._replace(
            recomputed=f"{row.ratio:.4g}",
            verdict=_verdict(excess, tolerance=5 * np.nan_to_num(row.ratio_se)),
            basis=f"tolerance: five standard errors{_copies(table2.loc[[name]])}",
        )


def _concentration(per_order: pd.DataFrame) -> Claim:
    claim = Claim("Section 4: L̂ concentrates over orders", published="on each dataset")
    l_hats = per_order.groupby("dataset", sort=False).l_hat
    spread = (l_hats.std() / l_hats.mean()).dropna()
    if spread.empty:
        return claim
    wide = ", ".join(f"{name} {share:.0%}" for name, share in spread[spread > _SPREAD].items())
    basis = f"we ask for at most {_SPREAD:.0%} of the mean"
    return claim._replace(
        recomputed=f"s.d. {100 * spread.min():.2g}% to {100 * spread.max():.2g}%",
        verdict="differs" if wide else "agrees",
        basis=f"{basis}; above: {wide}" if wide else basis,
    )


def _nonsmooth_gain(per_order: pd.DataFrame) -> Claim:
    """With b = 1 and G_i = 1, Ĝ is L̂, and both G̃ and the earlier theory's G² are L_max."""
    by_dataset = ((per_order.l_hat / per_order.l_max) ** 0.5).groupby(per_order.dataset)
    orders = " or ".join(map(str, sorted(by_dataset.size().unique())))
    return _within_range(
        "Section 4: Ḡ/G² is at most 1",
        _Range(0, 1),
        by_dataset.mean(),
        basis=f"b = 1; mean over {orders} orders",
    )


def _copies(table2: pd.DataFrame) -> str:
    names = table2["copy"].dropna().index
    return f"; from a copy: {', '.join(names)}" if len(names) else ""


def _figure2_exponents(figure2: pd.DataFrame) -> Iterator[Claim]:
    by_n = figure2[figure2.n.isin(_FIGURE2_N) & (figure2.d == _FIGURE2_D)].groupby("n")
    sizes = by_n.first()
    for method, column in (("at b = n", "exponent_endpoint"), ("fitted", "exponent_fit")):
        spread = sizes[f"{column}_std"]
        basis = (
            f"{len(sizes)} of {len(_FIGURE2_N)} sizes; tolerance: 3 s.d."
            f" ({spread.min():.3f} to {spread.max():.3f}, over {sizes.matrices.min()} matrices)"
        )
        yield _within_range(
            f"Figure 2: α {method}", _FIGURE2_EXPONENTS, sizes[column], basis, tolerance=3 * spread
        )
    at_root = [
        np.interp(np.log(n) / 2, np.log(rows.batch_size), np.log(rows.ratio_mean)) / np.log(n)
        for n, rows in by_n
    ]
    mean = pd.Series(at_root, dtype=float).mean()  # NaN without any of the paper's sizes
    yield _order_of_growth("Figure 2: exponent of n at b = √n", mean, stated=0.4, rounding=0.05)


def _larger_steps(figure1: pd.DataFrame | None, papers_datasets: Collection[str]) -> Claim:
    claim = Claim("Figure 1: the larger step ends lower", published="on each dataset")
    if figure1 is None:
        return claim
    curves = figure1[figure1.dataset.isin(list(papers_datasets))]
    if curves.empty:
        return claim
    last = curves.groupby(["dataset", "step_rule"]).last()
    ends = last.gap_mean.where(last.diverged == 0, np.inf).unstack()
    lower = ends.paper < ends.prior
    return claim._replace(
        recomputed=f"on {lower.sum()} of {len(lower)}",
        verdict="agrees" if lower.all() else "differs",
        basis=", ".join(ends.index),
    )


def _within_range(
    title: str, limits: _Range, values: pd.Series, basis: str, tolerance: pd.Series | float = 0
) -> Claim:
    claim = Claim(title, published=f"within {limits.low} to {limits.high}")
    if values.empty:
        return claim
    excess = np.maximum(limits.low - values, values - limits.high) - _ROUNDING
    return claim._replace(
        recomputed=f"{values.min():.3f} to {values.max():.3f}",
        verdict=_verdict(excess, tolerance),
        basis=basis,
    )


def _order_of_growth(title: str, exponent: float, *, stated: float, rounding: float) -> Claim:
    claim = Claim(title, published=f"{stated:g}")
    if np.isnan(exponent):
        return claim
    return claim._replace(
        recomputed=f"{exponent:.2f}",
        verdict=_verdict(abs(exponent - stated) - rounding, _TOLERANCE - rounding),
        basis=f"tolerance: within {_TOLERANCE}",
    )


def _verdict(excess: ArrayLike, tolerance: ArrayLike) -> str:
    """`excess` is how far each value lies outside what was published and its rounding."""
    if np.all(np.less_equal(excess, 0)):
        return "agrees"
    return "close" if np.all(np.less_equal(excess, tolerance)) else "differs"
