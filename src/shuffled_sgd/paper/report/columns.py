"""What each table shows to a reader."""

from shuffled_sgd.paper.report.tables import Column
from shuffled_sgd.paper.report.wording import L_HAT, L_MAX, L_TILDE, LEVEL_GROWTH
from shuffled_sgd.words import round_down, round_up


def _digits(value: float) -> str:
    """Four significant digits, with their trailing zeros."""
    return f"{value:#.4g}".removesuffix(".")


def _rounded_up(bound: float) -> str:
    """For an upper bound, so that what is printed is one too."""
    return _digits(float(round_up(bound, 4)))


def _rounded_down(bound: float) -> str:
    """For a lower bound, so that what is printed is one too."""
    return _digits(float(round_down(bound)))


def _ratio(value: float) -> str:
    """Three significant digits, without an exponent."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:#.3g}"


_DATASET, _COPY = Column("dataset", "Dataset"), Column("dataset", "Dataset", remark="copy")
_N, _D = Column("n", "n", "$n$", ",d"), Column("d", "d", "$d$", ",d")
_ERROR = Column("ratio_se", "Std. error", r"Std.\\error", "#.2g")
_SAMPLED = (
    "Sampled: the ratio uses the mean over the random orders, and is no bound for all orders."
)

TABLE1 = (
    Column("dataset", "Dataset", remark="note"),
    Column("loss", "Loss"),
    Column(
        "epsilon",
        "ε",
        format=".3g",
        note="Gradient evaluations for a gap of ε, up to constant factors."
        " A dash: the result does not cover the loss.",
    ),
    Column("prior", "Earlier work", r"Earlier\\work", ".2e"),
    Column("theorem1", "Theorem 1", "Thm.~1", ".2e"),
    Column("theorem2", "Theorem 2", "Thm.~2", ".2e"),
    Column("theorem6", "Theorem 6 (IG)", r"Thm.~6\\(IG)", ".2e"),
    Column("theorem3", "Theorem 3", "Thm.~3", ".2e"),
    Column(
        "gradient_descent",
        "Gradient descent",
        r"Gradient\\descent",
        ".2e",
        note="Gradient descent tends to have the lowest count, since these theorems cap the step at"
        " about 1/(nL). An epoch then moves about as far as one full gradient step, costs the same,"
        " and adds noise. The table compares bounds: runs of SGD can take far larger steps.",
    ),
)
TABLE2 = (
    _COPY,
    _D,
    _N,
    Column("permutations", "Orders", format="d"),
    Column(
        "ratio",
        "L_max / L̂ (sampled)",
        rf"${L_MAX}/{L_HAT}$\\(sampled)",
        _digits,
        note=_SAMPLED,
    ),
    _ERROR,
    Column(
        "ratio_published",
        "Published",
        format="g",
        optional=True,
        note="Published: the ratios that the text of Cai et al. (2024) quotes."
        " A dash: it quotes none for this dataset.",
    ),
    Column(
        "exponent_n",
        "Exponent of n",
        r"$\log_n$",
        ".2f",
        note="The last two columns give the ratio as a power of n, and of min(n, d).",
    ),
    Column("exponent_min", "Exponent of min(n, d)", r"$\log_{\min(n,d)}$", ".2f"),
)
NAMED_TABLE = (
    _COPY,
    Column("scale", "Scale"),
    _N,
    Column("batch_size", "b", "$b$", ",d"),
    Column("constant", "Constant"),
    Column("mean", "Mean", format=_digits),
    Column("ratio", "L_max / mean (sampled)", rf"${L_MAX}/$mean\\(sampled)", _digits, _SAMPLED),
    _ERROR,
)
TRIANGLE = (
    _COPY,
    _N,
    Column(
        "gain_paper",
        "Cai et al. (sampled)",
        r"Cai et al.\\(sampled)",
        _digits,
        note="Each gain is a cap on the step over that of the earlier theory, with b = 1 and"
        " L_i = 1: √(L_max / L̂) for Cai et al., and L_max / L△ for the triangle cap. A proved gain"
        " holds for every order. A sampled gain takes a mean over random orders: those of Table 2"
        " for L̂, and those counted here for L△.",
    ),
    Column("gain_paper_proved", "Cai et al. (proved)", r"Cai et al.\\(proved)", _rounded_down),
    Column("gain_triangle", "Triangle (sampled)", r"Triangle\\(sampled)", _digits),
    Column("gain_triangle_se", "Std. error", r"Std.\\error", "#.2g"),
    Column("permutations", "Orders", format="d"),
    Column("gain_triangle_proved", "Triangle (proved)", r"Triangle\\(proved)", _rounded_down),
)
STABILITY = (
    Column("name", "Dataset"),
    Column(
        "batch_size",
        "b",
        "$b$",
        ",d",
        note="Squared loss and random reshuffling, at b = 1, at the batch size where the divergence"
        " step levels off, and at b = n.",
    ),
    Column(
        "level_batch_size",
        "Levels off at",
        r"Levels\\off at",
        ",d",
        note=f"Past that batch size, none raises it by over {LEVEL_GROWTH:.0%}.",
    ),
    Column(
        "divergence_step",
        "Divergence step (measured)",
        r"Divergence\\step\\(measured)",
        "#.3g",
        note="Past the divergence step, two runs with the same orders drift apart exponentially. It"
        " is measured to about 2%, or 4% with only a few dozen rows.",
    ),
    Column(
        "over_iid",
        "Over that with replacement",
        r"Over\\that with\\replacement",
        _ratio,
        note="The other columns divide it by another step.",
    ),
    Column("over_two_over_l_tilde", "Over 2/L̃", rf"Over\\$2/{L_TILDE}$", _ratio),
    Column(
        "over_step_best",
        "Over the best step",
        r"Over\\the best\\step",
        _ratio,
        note="The best step has the lowest mean loss at the last iterate, among steps 22% apart.",
    ),
    Column("over_cap_triangle", "Over the triangle cap", r"Over the\\triangle\\cap", _ratio),
    Column(
        "over_cap_paper",
        "Over the cap of Cai et al.",
        r"Over the\\cap of\\Cai et al.",
        _ratio,
        note="L̃ and both caps are sampled: they take means over random orders.",
    ),
)
GUARANTEES = (
    _DATASET,
    Column("loss", "Loss"),
    Column(
        "label",
        "Theory",
        note="Runs of random reshuffling with b = 1. A theory bounds the expected loss f at an"
        " average of the iterates, and takes the step at which its bound is lowest. The published"
        " bounds compare with a minimiser, which a file's rounding can put far away: see Table 1's"
        " notes. Ours compare with any point: they extend the theorem of Cai et al., and with L_max"
        " for its constants they give the step of Mishchenko et al."
        " No useful bound: no step has a bound below the loss at the start."
        " A tuned run is measured at its last iterate.",
    ),
    Column("epochs", "Epochs", "$K$", "d"),
    Column("step", "Step", format=".1e", missing="no useful bound"),
    Column("f_bound", "Bound (proved)", r"Bound\\(proved)", _rounded_up),
    Column("f_mean", "Runs (mean)", r"Runs\\(mean)", _digits),
    Column("f_start", "Loss at the start", "$f(0)$", _digits),
)
ORDERS = (
    _DATASET,
    Column("best_found", "Best found", r"Best\\found", _digits),
    Column("mean_sampled", "Mean (sampled)", r"Mean\\(sampled)", _digits),
    Column("estimate", "Closed form (estimate)", r"Closed form\\(estimate)", _digits),
    Column("worst_found", "Worst found", r"Worst\\found", _digits),
    Column("certificate", "Certificate (proved)", r"Certificate\\(proved)", _rounded_up),
    Column("full_smoothness", "‖A‖²/n", r"$\|A\|^2/n$", _digits),
    Column("l_max", "L_max", f"${L_MAX}$", _digits),
)
CLAIMS = (
    Column("claim", "Claim", share=0.25),
    Column("published", "Published", share=0.13),
    Column("recomputed", "Recomputed", share=0.15),
    Column(
        "verdict",
        "Verdict",
        note="Agrees: inside the published value or range, up to its rounding."
        " Close: outside it, by no more than the tolerance of ours that the last column gives.",
    ),
    Column("basis", "Basis", share=0.28),
)
PROVENANCE = (
    Column("kind", "Kind"),
    Column("name", "Name", share=0.34),
    Column("value", "Value", share=0.48),
)
