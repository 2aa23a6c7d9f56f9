"""What each table shows to a reader."""

from shuffled_sgd.report.style import L_HAT, L_MAX
from shuffled_sgd.report.tables import Column


def _digits(value: float) -> str:
    """Four significant digits, with their trailing zeros."""
    return f"{value:#.4g}".removesuffix(".")


_DATASET = Column("dataset", "Dataset")
_N, _D = Column("n", "n", "$n$", ",d"), Column("d", "d", "$d$", ",d")

TABLE1 = (
    _DATASET,
    Column("loss", "Loss"),
    Column("epsilon", "ε", r"$\epsilon$", ".3g"),
    Column("prior", "Earlier work", format=".2e"),
    Column("theorem1", "Theorem 1", format=".2e"),
    Column("theorem2", "Theorem 2", format=".2e"),
    Column("theorem6", "Theorem 6 (IG)", format=".2e"),
    Column("theorem3", "Theorem 3", format=".2e"),
    Column("gradient_descent", "Gradient descent", format=".2e"),
)
TABLE2 = (
    _DATASET,
    _D,
    _N,
    Column("permutations", "Orders", format="d"),
    Column("ratio", "L_max / L̂", f"${L_MAX}/{L_HAT}$", _digits),
    Column("ratio_se", "Std. error", format="#.2g"),
    Column("ratio_published", "Published", format="g"),
    Column("exponent_n", "log to base n", r"$\log_n$", ".2f"),
    Column("exponent_min", "log to base min(n, d)", r"$\log_{\min(n,d)}$", ".2f"),
)
ORDERS = (
    _DATASET,
    Column("best_found", "Best found", format=_digits),
    Column("mean_sampled", "Mean (sampled)", format=_digits),
    Column("estimate", "Closed form (estimate)", format=_digits),
    Column("worst_found", "Worst found", format=_digits),
    Column("certificate", "Certificate (proved)", format=_digits),
    Column("full_smoothness", "‖A‖²/n", r"$\|A\|^2/n$", _digits),
    Column("l_max", "L_max", f"${L_MAX}$", _digits),
)
CLAIMS = tuple(
    Column(key, key.capitalize())
    for key in ("claim", "published", "recomputed", "verdict", "basis")
)
PROVENANCE = tuple(Column(key, key.capitalize()) for key in ("kind", "name", "value"))
