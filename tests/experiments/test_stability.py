"""The divergence step beside the caps, and the triangle's gains, against dense definitions."""

from math import sqrt

import numpy as np
import pandas as pd
import pytest
from experiments.by_hand import NORM, A, N, Y, reshuffled, run_seed
from oracles import dense_l_hat, dense_l_tilde, dense_l_triangle
from pytest import approx
from report.printed import assert_printable

import shuffled_sgd as ss
from shuffled_sgd.datasets import store
from shuffled_sgd.datasets.dataset import Dataset
from shuffled_sgd.paper.experiments.stability import run_stability
from shuffled_sgd.paper.experiments.triangle import measure_triangle
from shuffled_sgd.paper.report import columns, summaries, tables
from shuffled_sgd.paper.report.stability import (
    stability,
    stability_summary,
    subsets_note,
    with_ratios,
)
from shuffled_sgd.solver.divergence import divergence_step

EPOCHS, PERMUTATIONS, SEED = 5, 4, 7
ORDERS = reshuffled(SEED, PERMUTATIONS)


def stored(folder, labels=Y):
    store.save(folder / "x.h5", Dataset(A, labels), {})
    return folder / "x.h5"


def measured(path, rows=None):
    options = {"epochs": EPOCHS, "permutations": PERMUTATIONS, "seed": SEED}
    return run_stability(path, positive=None, rows=rows, **options).assign(dataset="x")


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    return measured(stored(tmp_path_factory.mktemp("stability")))


def test_each_row_has_its_divergence_step_and_the_caps_of_reshuffling(steps):
    cases = [(b, scheme) for b in (1, 2, 3, 6, 12, 24) for scheme in ("rr", "iid")]
    assert list(zip(steps.batch_size, steps.scheme, strict=True)) == cases
    for row in steps.itertuples():
        b = row.batch_size
        l_hat, l_tilde, l_triangle = (
            np.mean([constant(A, order, b) for order in ORDERS])
            for constant in (dense_l_hat, dense_l_tilde, dense_l_triangle)
        )
        assert row.divergence_step == divergence_step(A, b, row.scheme, seed=SEED)
        assert row.l_tilde == approx(l_tilde, rel=1e-5)
        assert row.cap_prior == approx(b / (sqrt(2) * N * NORM))
        assert row.cap_paper == approx(b / (N * sqrt(2 * l_hat * l_tilde)), rel=1e-5)
        assert row.cap_triangle == approx(b / (sqrt(2) * N * l_triangle), rel=1e-5)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_the_best_step_ends_lower_than_its_neighbours(steps):
    for row in steps.itertuples():
        seeds = [SEED, run_seed(SEED, 1), run_seed(SEED, 2)]
        ends = [
            np.mean([final_loss(factor * row.step_best, row, seed) for seed in seeds])
            for factor in (1e4 ** (-1 / 47), 1, 1e4 ** (1 / 47))
        ]
        assert np.argmin(ends) == 1


def final_loss(step, row, seed):
    return ss.sgd(A, Y, "squared", step, EPOCHS, row.scheme, row.batch_size, seed).objective[-1]


@pytest.mark.parametrize("labels", [None, np.where(Y > 0, "yes", "no")])
def test_without_numbers_as_labels_only_the_best_step_is_missing(labels, steps, tmp_path):
    table = measured(stored(tmp_path, labels))
    assert table.step_best.isna().all()
    assert table.drop(columns="step_best").equals(steps.drop(columns="step_best"))


def test_a_subset_is_called_one(steps, tmp_path):
    whole, part = with_ratios(steps), with_ratios(measured(stored(tmp_path), rows=8))
    assert part.batch_size.max() == 8
    assert (subsets_note(whole), subsets_note(part)) == ("", "x (subset): 8 random rows of 24.")
    assert stability(part).axes[0].get_title() == "x (subset)"
    assert "x (subset)" in tables.markdown(stability_summary(part), columns.STABILITY)


def test_the_ratios_and_the_batch_size_at_which_the_step_levels_off(steps):
    reshuffling = [1, 2, 3.6, 3.7, 4, 3]
    with_replacement = [0.5, 1, 2, 3, 4, 6]
    table = with_ratios(
        steps.assign(divergence_step=np.ravel([reshuffling, with_replacement], "F"))
    )
    assert table.level_batch_size.tolist() == [6, 24] * 6
    shown = stability_summary(table)
    assert shown.batch_size.tolist() == [1, 6, 24]
    assert shown.over_iid.tolist() == approx([2, 3.7 / 3, 0.5])
    first = shown.iloc[0]
    assert first.over_two_over_l_tilde == approx(NORM / 2)
    assert first.over_cap_prior == approx(sqrt(2) * N * NORM)


@pytest.mark.slow
@pytest.mark.parametrize("width", [3.25, 5.5])
def test_the_figure_draws_each_step(steps, width):
    figure = stability(with_ratios(steps), width)
    drawn = {line.get_label(): line.get_ydata() for line in figure.axes[0].lines}
    rr, iid = (steps[steps.scheme == scheme] for scheme in ("rr", "iid"))
    expected = {
        "divergence step (measured)": rr.divergence_step,
        "the same, with replacement": iid.divergence_step,
        r"$2/\tilde{L}$ (sampled)": 2 / rr.l_tilde,
        "best step in a sweep (measured)": rr.step_best,
        "triangle cap (sampled)": rr.cap_triangle,
        "cap of Cai et al., mean order (sampled)": rr.cap_paper,
        "cap of Mishchenko et al. (proved)": rr.cap_prior,
    }
    for label, values in expected.items():
        assert list(drawn[label]) == approx(values.tolist())
    assert_printable(figure, width)


@pytest.mark.parametrize("streamed", [False, True])
def test_the_triangles_proved_gain_stands_beside_the_sampled_one(streamed, tmp_path, monkeypatch):
    if streamed:
        monkeypatch.setattr("shuffled_sgd.limits.DENSE_BYTES_IN_MEMORY", 0)
    per_order = measure_triangle(stored(tmp_path), permutations=PERMUTATIONS, seed=SEED)
    l_hats = [dense_l_hat(A, order) for order in ORDERS]
    facts = {"dataset": "x", "n": N, "d": 3, "seed": SEED, "l_max": NORM}
    table2 = summaries.ratios(pd.DataFrame(facts | {"l_hat": l_hats}), {})
    (row,) = summaries.triangle_gains(table2, per_order.assign(dataset="x")).itertuples()

    triangles = [dense_l_triangle(A, order) for order in ORDERS]
    assert row.permutations == PERMUTATIONS
    assert row.gain_paper == approx(sqrt(NORM / np.mean(l_hats)))
    assert row.gain_triangle == approx(NORM / np.mean(triangles), rel=1e-5)
    assert row.gain_paper_proved == approx(sqrt(NORM / ss.upper_bounds(A).l_hat), rel=1e-5)
    assert row.gain_triangle_proved == approx(NORM * N / np.linalg.norm(np.triu(A @ A.T)))


def test_a_proved_gain_is_printed_rounded_down():
    proved = [column for column in columns.TRIANGLE if "proved" in column.title]
    text = tables.markdown(pd.DataFrame({column.key: [3.23099] for column in proved}), proved)
    assert text.replace("|", " ").split()[-2:] == ["3.230", "3.230"]
