import numpy as np
import pandas as pd
import pytest
from pytest import approx

from shuffled_sgd.paper.report import (
    columns,
    constants_figures,
    run_summaries,
    study_figure,
    summaries,
    tables,
)
from shuffled_sgd.paper.report.claims import claims
from shuffled_sgd.paper.report.style import save_figure
from shuffled_sgd.tidy import read_csv, write_csv

GROWTH = pd.DataFrame({"exponent_fit": [0.5]})


def orders(name, l_hats):
    return pd.DataFrame(
        {"dataset": name, "n": 100, "d": 10, "l_max": 20.0, "l_hat": l_hats}
    ).assign(seed=7)


def test_table_2_is_a_ratio_of_means():
    (row,) = summaries.ratios(orders("x", [1.0, 3.0]), {"x": 9.9}).itertuples()
    assert (row.ratio, row.ratio_se, row.ratio_published) == approx((10, 5, 9.9))
    assert (row.exponent_n, row.exponent_min) == approx((0.5, 1))


def sweeps(*exponents):
    """A matrix for each exponent, on which the ratio is b to that power."""
    b = np.array([1, 10, 100])
    sizes = {"n": 100, "d": 500, "batch_size": b, "l_max": 1.0}
    return pd.concat(
        pd.DataFrame(sizes | {"matrix": k, "l_tilde": b**-alpha})
        for k, alpha in enumerate(exponents)
    )


def test_the_exponents_of_figure_2():
    table = summaries.batch_ratios(sweeps(0.75, 0.76, 0.77).assign(l_max=10.0))
    assert table.ratio_mean.tolist() == approx(10 * table.batch_size**0.75)
    row = table.iloc[0]
    assert (row.exponent_fit, row.exponent_endpoint) == approx((0.75, 1.25))
    assert (row.matrices, row.exponent_fit_std, row.exponent_endpoint_std) == approx(
        (3, 0.01, 0.01)
    )


@pytest.mark.parametrize(
    ("exponent", "spread", "verdict"),
    [
        (0.874, 0.001, "agrees"),
        (0.736, 0.001, "agrees"),
        (0.883, 0.003, "close"),
        (0.727, 0.003, "close"),
        (0.883, 0.002, "differs"),
        (0.727, 0.002, "differs"),
    ],
)
def test_an_exponent_agrees_only_inside_the_published_range(exponent, spread, verdict):
    figure2 = summaries.batch_ratios(sweeps(exponent, exponent - spread, exponent + spread))
    table = claims(
        {}, summaries.ratios(orders("x", [2.0]), {}), figure2, GROWTH, orders("x", [2.0])
    )
    assert table[table.claim.str.contains("α")].verdict.tolist() == [verdict] * 2


def verdicts(published, figure1=None, growth=GROWTH, alpha=0.8):
    """Each dataset but `absent` has the ratio 10.00, with a standard error of 0.05."""
    present = [orders(name, [1.99, 2.01]) for name in published if name != "absent"]
    table2 = summaries.ratios(pd.concat(present), {})
    figure2 = summaries.batch_ratios(sweeps(alpha, alpha + 0.001))
    return claims(published, table2, figure2, growth, pd.concat(present), figure1).verdict.tolist()


def test_a_ratio_agrees_only_within_its_rounding():
    published = {"same": 10, "near": 10.2, "far": 10.4, "absent": 5}
    assert verdicts(published)[:4] == ["agrees", "close", "differs", "not run"]


@pytest.mark.parametrize(
    ("at_root", "growth", "verdict"),
    [(0.44, 1.004, "agrees"), (0.46, 0.92, "close"), (0.51, 0.89, "differs")],
)
def test_an_order_of_growth_that_needs_our_tolerance_is_only_close(at_root, growth, verdict):
    found = verdicts({"x": 10}, growth=GROWTH.assign(exponent_fit=growth), alpha=2 * at_root)
    assert found[-3:-1] == [verdict] * 2


@pytest.mark.parametrize(
    ("larger", "diverged", "verdict"),
    [
        ([0.1, 0.1], 0, "agrees"),
        ([0.9, 0.9], 0, "differs"),
        ([0.1, 0.9], 0, "differs"),
        ([0.1, 0.1], 1, "differs"),
    ],
)
def test_figure_1_agrees_if_the_larger_step_ends_lower_everywhere(larger, diverged, verdict):
    rows = [
        (name, rule, gap, diverged * (rule == "paper"))
        for name, end in zip("xy", larger, strict=True)
        for rule, gaps in {"prior": [1, 0.5], "paper": [1, end]}.items()
        for gap in gaps
    ]
    figure1 = pd.DataFrame(rows, columns=["dataset", "step_rule", "gap_mean", "diverged"])
    assert verdicts({"x": 10, "y": 10}, figure1)[-1] == verdict
    assert verdicts({"z": 10}, figure1)[-1] == "not run"


@pytest.mark.parametrize(("l_hat", "verdict"), [(5.5, "agrees"), (6.0, "differs")])
def test_the_claims_about_all_orders(l_hat, verdict):
    per_order = pd.concat(
        [orders("x", [0.8, 0.8]), orders("y", [10 - l_hat, 5, l_hat]), orders("own", [1.0, 30])],
        ignore_index=True,
    )
    per_order.loc[per_order.dataset == "y", "l_hat"] += [0.01, 0, -0.01]  # s.d. 9.8% or 19.8%
    table2, figure2 = summaries.ratios(per_order, {}), summaries.batch_ratios(sweeps(0.8, 0.81))
    table = claims({"x": None, "y": None}, table2, figure2, GROWTH, per_order)
    spread, g_bar = table.iloc[1], table.iloc[2]
    assert (spread.verdict, "y 20%" in spread.basis) == (verdict, verdict == "differs")
    expected = np.sqrt(per_order.l_hat[2:5] * 20).mean() / 20
    assert (g_bar.recomputed, g_bar.verdict) == (f"0.200 to {expected:.3f}", "agrees")


def test_table_2_explains_its_dashes_and_marks_copies():
    per_order = pd.concat([orders("x", [1.0, 3.0]), orders("y", [1.0, 3.0])])
    bare = tables.markdown(summaries.ratios(per_order, {}), columns.TABLE2)
    assert "(sampled)" in bare
    assert "Published" not in bare
    assert "copy" not in bare
    table = summaries.ratios(per_order, {"x": 9.9}, {"y": "195 of 200 <images>"})
    for write in (tables.markdown, tables.latex, tables.html):
        text = write(table, columns.TABLE2)
        assert "quotes none" in text
        assert "Seed: 7." in text
        assert (text.count("y (copy)"), text.count("x (copy)")) == (2, 0)
        assert "195 of 200" in text
        assert "<images>" not in text
    figure = constants_figures.figure3(summaries.histograms(per_order, {"y": "a part"}))
    assert ["(copy)" in axes.get_title() for axes in figure.axes] == [False, True]
    figure2 = summaries.batch_ratios(sweeps(0.8, 0.81))
    assert "from a copy: y" in claims({"y": 10}, table, figure2, GROWTH, per_order).basis[0]


@pytest.mark.parametrize("l_hats", [[2.0], [2.0, 2.0 + 1e-15], np.linspace(1, 2, 500)])
def test_a_histogram_is_a_density_and_can_be_drawn(l_hats, tmp_path):
    table = summaries.histograms(orders(r"$\bad{$", l_hats))
    assert ((table.bin_right - table.bin_left) * table.density).sum() == approx(1)
    save_figure(figure := constants_figures.figure3(table), tmp_path / "x.png")
    x, y = figure.axes[0].collections[0].get_paths()[0].vertices.T
    assert abs(np.trapezoid(y, x)) == approx(1)


def test_a_curve_ends_where_a_run_diverged(tmp_path):
    runs = pd.DataFrame(
        [(0, "finished", k, 1.0) for k in range(4)] + [(1, "diverged", k, 3.0) for k in range(2)],
        columns=["run", "status", "epoch", "gap"],
    ).assign(dataset="x", loss="squared", step_rule="paper")
    table = run_summaries.curves(runs, ["dataset", "loss", "step_rule"])
    assert table[["epoch", "gap_mean", "diverged"]].to_numpy().tolist() == [[0, 2, 1], [1, 2, 1]]
    figure = study_figure.study(table)
    assert "then diverged" in [text.get_text() for text in figure.legends[0].texts]


def test_names_stay_text(tmp_path):
    names = ["=1+1 é_5% <b>|", "007", "NA", "'-x"]
    frame, columns = pd.DataFrame({"dataset": names}), [tables.Column("dataset", "Name")]
    write_csv(frame, tmp_path / "x.csv")
    assert "\n'=1+1" in (tmp_path / "x.csv").read_text()
    assert read_csv(tmp_path / "x.csv").dataset.tolist() == names
    assert r"=1+1 é\_5\% \textless{}b\textgreater{}\textbar{}" in tables.latex(frame, columns)
    assert r"é\_5% \<b\>\|" in tables.markdown(frame, columns)
    assert "&lt;b&gt;" in tables.html(frame, columns)


@pytest.mark.parametrize("table", [columns.ORDERS, columns.GUARANTEES])
def test_a_proved_bound_is_printed_rounded_up(table):
    (proved,) = [column for column in table if "proved" in column.title]
    text = tables.markdown(pd.DataFrame({proved.key: [3.23012, 0.5]}), [proved])
    assert text.replace("|", " ").split()[-2:] == ["3.231", "0.5000"]


def test_the_line_in_figure_3_is_the_mean_of_the_ratios():
    table = summaries.histograms(orders("x", [10.0, 10.0, 2.5]))  # ratios 2, 2 and 8
    (line,) = constants_figures.figure3(table).axes[0].lines
    assert (line.get_label(), line.get_xdata()[0]) == ("their mean", approx(4))
