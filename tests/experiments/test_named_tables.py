"""Table 2 for other settings, and Table 1 on a rounded matrix, against dense definitions."""

import numpy as np
import pandas as pd
import pytest
import yaml
from oracles import dense_l_hat, dense_l_tilde
from project import LIBSVM, ROOT, Project
from pytest import approx
from report.printed import assert_printable
from scipy import sparse

import shuffled_sgd as ss
from pipeline.settings import Settings
from pipeline.tables import Case
from shuffled_sgd import limits
from shuffled_sgd.constants.smoothness import CONSTANTS
from shuffled_sgd.datasets import store
from shuffled_sgd.datasets.dataset import Dataset
from shuffled_sgd.errors import InputError
from shuffled_sgd.optimum import optimum
from shuffled_sgd.orders import permutation
from shuffled_sgd.paper.experiments.per_order import measure
from shuffled_sgd.paper.experiments.table1 import table1_row
from shuffled_sgd.paper.report import columns, constants_figures, tables
from shuffled_sgd.paper.report.captions import settings_sentence
from shuffled_sgd.paper.report.paper_captions import named_table_settings
from shuffled_sgd.paper.report.summaries import case_ratios
from shuffled_sgd.paper.report.wording import SYMBOLS
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.theory.problem_constants import ProblemConstants
from shuffled_sgd.tidy import read_csv

N, SEED = 24, 3
A = np.random.default_rng(0).normal(1, 1, (N, 5)) * [1, 2, 3, 4, 5]
SCALED = {
    "none": lambda B: B,
    "standardise": lambda B: (B - B.mean(axis=0)) / B.std(axis=0),
    "unit-rows": lambda B: B / np.linalg.norm(B, axis=1, keepdims=True),
    "median": lambda B: B / np.sqrt((B**2).mean(axis=0)),
}
DENSE = {
    "l_hat": dense_l_hat,
    "l_tilde": dense_l_tilde,
    "l_triangle": ss.l_triangle,
    "l_hat_general": lambda B, *rest: dense_l_hat(np.linalg.norm(B, axis=1)[:, None], *rest),
}


@pytest.fixture(params=[np.asarray, sparse.csr_array])
def stored(request, tmp_path):
    store.save(tmp_path / "x.h5", Dataset(request.param(A)), {})
    return tmp_path / "x.h5"


def settings_with(table, name="t", **others):
    """The default config with one table on sonar, which has 208 rows."""
    defaults = yaml.safe_load((ROOT / "config.yaml").read_text(encoding="utf-8"))
    return Settings(defaults | others | {"tables": {name: {"datasets": ["sonar"]} | table}})


def table_of(path, *cases):
    """With one order too many in each chunk, as a whole chunk may have."""
    samples = [
        (case._asdict(), measure("x", path, range(5), **Case.named(case.name).options()))
        for case in cases
    ]
    return case_ratios(samples, 4, {})


@pytest.mark.parametrize("constant", DENSE)
@pytest.mark.parametrize("scale", SCALED)
def test_a_case_is_the_constant_of_the_scaled_subset(stored, scale, constant):
    (row,) = table_of(stored, Case(SEED, scale, 10, 3, constant)).to_dict("records")
    B = SCALED[scale](A[np.sort(permutation(N, SEED, 2**32)[:10])])
    values = [DENSE[constant](B, permutation(10, SEED, k), 3) for k in range(4)]
    l_max, mean, std = (B**2).sum(axis=1).max(), np.mean(values), np.std(values, ddof=1)
    expected = {"n": 10, "d": 5, "batch_size": 3, "permutations": 4, "seed": SEED, "l_max": l_max}
    expected |= {"mean": mean, "std": std, "ratio": l_max / mean}
    expected["ratio_se"] = l_max / mean**2 * std / 2
    assert {key: row[key] for key in expected} == approx(expected, rel=1e-4, abs=1e-9)


def test_every_constant_that_can_be_sampled_can_be_in_a_table():
    assert set(SYMBOLS) == {*CONSTANTS, "l_hat_general"} == set(DENSE)


def test_a_streamed_matrix_gives_the_same_subset_and_refuses_a_larger_one(tmp_path, monkeypatch):
    store.save(path := tmp_path / "x.h5", Dataset(A), {})
    cases = Case(SEED, "standardise", 10), Case(SEED, constant="l_hat_general", batch_size=2)
    in_memory = table_of(path, *cases)
    monkeypatch.setattr(limits, "DENSE_BYTES_IN_MEMORY", A.nbytes // 2)
    pd.testing.assert_frame_equal(table_of(path, *cases), in_memory)
    with pytest.raises(InputError, match="at most 12 rows"):
        table_of(path, Case(SEED, "unit-rows"))


@pytest.mark.parametrize(
    ("varying", "panels", "x"),
    [
        ({}, 1, "mean"),
        ({"scale": list(SCALED), "constant": ["l_hat", "l_tilde"]}, 1, "mean"),
        ({"size": [20, 5, "all"], "scale": ["none", "median"]}, 1, "rows"),
        ({"batch_size": [4, 1], "size": [9, "all"], "constant": list(DENSE)}, 2, "batch size"),
    ],
)
def test_the_figure_is_drawn_along_what_varies(tmp_path, varying, panels, x):
    store.save(path := tmp_path / "x.h5", Dataset(A), {})
    cases = [Case(SEED)]
    for key, values in varying.items():
        cases = [case._replace(**{key: value}) for case in cases for value in values]
    table = table_of(path, *cases).assign(dataset="$x{")
    figure = constants_figures.named_table(table)
    assert len(figure.axes) == panels
    assert x in figure.axes[-1].get_xlabel()
    if x == "mean":
        drawn = figure.axes[0].collections[0].get_offsets()[:, 0].tolist()
    else:
        drawn = [y for axes in figure.axes for line in axes.lines for y in line.get_ydata()]
        curves = [line for line in figure.axes[0].lines if len(line.get_ydata())]
        assert all(line.is_dashed() for line in curves[1:])  # or it hides an equal curve
    assert sorted(drawn) == approx(sorted(table.ratio))
    assert_printable(figure, 5.5, named_rows=x == "mean")
    assert tables.latex(table, columns.NAMED_TABLE).isascii()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"sizes": [209]}, r"above the number of rows in each case: sonar \(size: 209"),
        ({"batch_sizes": [209]}, "above the number of rows"),
        ({"sizes": [5], "batch_sizes": [6]}, "above the number of rows"),
        ({"batch_size": [1]}, "did you mean 'batch_sizes'"),
        ({"constants": ["l_hatt"]}, "did you mean 'l_hat'"),
        ({"sizes": [8, "8"]}, "sizes: .* non-unique"),
        ({"sizes": ["half"]}, "sizes: 'half'"),
        ({"sizes": [0]}, "sizes: 0"),
    ],
)
def test_a_bad_table_is_refused_before_any_job(table, message):
    with pytest.raises(InputError, match=f"tables: t: .*{message}"):
        settings_with(table)


def test_a_tables_name_is_not_that_of_a_captions_file():
    with pytest.raises(InputError, match="may not end in _figure"):
        settings_with({}, name="t_figure")


def test_a_size_and_a_batch_size_may_equal_the_number_of_rows(stored):
    settings = settings_with({"sizes": [208, "all"], "batch_sizes": [208]})
    assert all(settings.chunk_files("sonar", case, 5) for case in settings.table("t").cases)
    exactly, every = table_of(
        stored, Case(SEED, size=N, batch_size=N), Case(SEED, batch_size=N)
    ).ratio
    assert (
        exactly
        == every
        == approx((A**2).sum(axis=1).max() / dense_l_hat(A, np.arange(N), N), rel=1e-4)
    )


@pytest.mark.parametrize(("own", "seed"), [({}, 5), ({"seed": 0}, 0), ({"seed": 9}, 9)])
def test_a_table_takes_its_own_seed_before_the_runs(own, seed):
    settings = settings_with(own, seed=5)
    (case,) = settings.table("t").cases
    assert case.options()["seed"] == seed
    assert f"/seed{seed}_" in settings.chunk_files("sonar", case, 5)[0]


def test_the_figures_caption_states_every_setting(stored):
    cases = Case(SEED, "unit-rows", 10, 2, "l_triangle"), Case(SEED)
    assert settings_sentence(named_table_settings(table_of(stored, *cases))) == (
        "Settings: constant L△, L̂; scaling unit-rows, none; rows 10, 24; batch size 2, 1;"
        " smoothness of each row's loss L_i = 1; random orders 4; seed 3."
    )


@pytest.mark.slow
def test_the_pipeline_shares_table_2s_work_and_adds_only_a_new_values(tmp_path):
    def configure(*batch_sizes):
        table = {"datasets": ["mine"], "permutations": 5, "batch_sizes": list(batch_sizes)}
        config = {"datasets": ["mine"], "permutations": 5, "seed": 4, "tables": {"t": table}}
        config["sources"] = {"mine": {"file": "mine.svm"}}
        (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))

    project = Project(ROOT, tmp_path, None)
    (tmp_path / "mine.svm").write_text(LIBSVM)
    configure(1, 31)
    assert "mine (size: all, batch size: 31)" in project.run("tables", "table2")
    named, table2 = (read_csv(tmp_path / f"results/{t}.csv") for t in ("tables/t", "paper/table2"))
    same = ["ratio", "ratio_se", "permutations", "seed"]
    assert named[same].to_numpy().tolist() == table2[same].to_numpy().tolist()
    assert "Seed: 4. Random orders: 5.\n\nLeft out" in project.read("tables/t.md").decode()
    assert "lacks these datasets of the paper: a1a, " in project.read("paper/table2.tex").decode()

    configure(1, 31, 8)
    plan = project.run("--dry-run", "tables", "table2")
    assert (plan.count("rule constants_chunk:"), "rule write_table2:" in plan) == (1, False)
    assert "case=none_nall_b8_l_hat_seed4" in plan


def test_table_1_does_not_depend_on_how_a_file_was_rounded():
    def row(matrix):
        problem = Problem.of(matrix, y, "squared")
        return table1_row(ProblemConstants(problem), optimum(problem), 0.01).iloc[0]

    rng = np.random.default_rng(0)
    wide, y = rng.standard_normal((8, 50)), rng.standard_normal(8) + 1
    centred = wide - wide.mean(axis=0)
    exact, rounded = row(centred), row(centred.round(6))
    counts = ["prior", "theorem1", "theorem2", "theorem6", "gradient_descent"]
    assert rounded[counts].tolist() == approx(exact[counts].tolist(), rel=1e-3)
    assert "lower rank" in rounded.note
    assert pd.isna(exact.note)
    assert pd.isna(row(A[:8] * [1e-7, 1, 1, 1, 1]).note)  # a small unit is not rounding
