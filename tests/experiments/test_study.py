"""What a study adds to Figure 1's runs, against SGD written out by hand."""

import numpy as np
import pytest
from experiments import by_hand
from experiments.by_hand import NORM, A, L, N, Y, gaps, reshuffled, run_seed
from oracles import dense_l_hat
from pytest import approx

import shuffled_sgd as ss
from shuffled_sgd.datasets.dataset import Dataset
from shuffled_sgd.errors import InputError
from shuffled_sgd.paper.experiments.runs import problem_of
from shuffled_sgd.paper.experiments.study import Study, with_rows_arranged
from shuffled_sgd.paper.report import study_figure
from shuffled_sgd.paper.report.study_caption import study_note
from shuffled_sgd.paper.report.study_tables import study_curves
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.theory import step_choice

EPOCHS, RUNS, SEED = 3, 2, 7
ADDED_BY_THE_JOB = {
    "dataset": "x",
    "rows": "given",
    "scale": "none",
    "intercept": False,
    "positive": None,
}
SORTED = np.argsort(Y, kind="stable")
OWN = """
import numpy as np

def rolled(epoch):
    return np.roll(np.arange(24), epoch)

def by_label(epoch, y, rng, unused=1):
    order = np.argsort(y + rng.random(len(y)) / 2)
    y[:] = 0
    return order

def short(epoch, n):
    return range(n - 1)

def greedy(epoch, x):
    pass

def wide(A, y, rng):
    return np.zeros(2**27 // 24 + 1), lambda rows, x: 1 / 0, lambda x: 0.0

def descent(x, order, step, gradient, n):
    return x - step * gradient(range(n), x)
"""


def study(schemes, steps, problem=None, **options):
    problem = problem or Problem.of(A, Y, "logistic")
    return Study(problem, schemes, steps, EPOCHS, RUNS, SEED, **options).gaps()


@pytest.fixture
def own(tmp_path):
    (tmp_path / "own.py").write_text(OWN)
    return tmp_path / "own.py"


def test_ridge_scaling_an_intercept_and_batches_on_sorted_rows():
    problem = problem_of(Dataset(A, Y), ridge=0.1, scale="unit-rows", intercept=True)
    frame = study(["ig"], [0.3], with_rows_arranged(problem, "sorted"), batch_size=5)
    seen = np.c_[A / np.linalg.norm(A, axis=1, keepdims=True), np.ones(N)]
    expected = gaps([SORTED] * EPOCHS, 0.3, 5, A=seen, ridge=0.1)
    assert frame.gap.tolist() == approx(expected, rel=1e-4)
    assert frame[["step_rule", "batch_size", "output"]].iloc[0].tolist() == ["fixed", 5, "last"]


def test_the_average():
    frame = study(["ig"], [0.3], average="epochs")
    last = by_hand.ends([np.arange(N)] * EPOCHS, 0.3)[1:].mean(axis=0)
    assert frame.gap.iloc[-1] == approx(by_hand.f(last) - by_hand.LEAST)


def test_the_table_has_means_over_runs_and_describes_the_last_order():
    frame = study(["rr", "iid"], [0.1], describe_orders=True).assign(**ADDED_BY_THE_JOB)
    table = study_curves(frame).query("epoch == @EPOCHS").set_index("scheme")
    orders = [reshuffled(run_seed(SEED, run), EPOCHS) for run in range(RUNS)]
    ends = [gaps(each, 0.1)[-1] for each in orders]
    g = by_hand.gradients(by_hand.X_STAR)
    tails = [(g[each[-1]][::-1].cumsum(axis=0) ** 2).sum() for each in orders]
    expected = {
        "gap_mean": np.mean(ends),
        "gap_std": np.std(ends, ddof=1),
        "infimum": by_hand.LEAST,
        "f_mean": np.mean(ends) + by_hand.LEAST,
        "l_hat": np.mean([L * dense_l_hat(A, each[-1]) for each in orders]),
        "drift": np.mean(tails) / ((g**2).sum() * (N + 1) / 6),
    }
    assert table.loc["rr", list(expected)].to_dict() == approx(expected, rel=1e-3)
    assert table.loc["iid", ["l_hat", "drift"]].isna().all()


def test_without_an_infimum_there_is_f_and_no_gap():
    problem = Problem.of(A, Y, "hinge", ridge=0.1)
    with pytest.raises(InputError):
        study(["ig"], [0.1], problem)
    frame = study(["ig"], [0.1], problem, describe_orders=True, needs_infimum=False)
    table = study_curves(frame.assign(**ADDED_BY_THE_JOB))
    assert table[["gap_mean", "infimum"]].isna().all(axis=None)
    alone = ss.sgd(A, Y, "hinge", 0.1, EPOCHS, "ig", ridge=0.1)
    assert table.f_mean.tolist() == approx(alone.objective)
    assert study_figure.study(table).axes[0].get_ylabel() == "$f(x_k)$"


def test_a_proved_step_holds_for_every_seeds_orders():
    frame = study(["buffer:2"], ["cap"])
    l_hat = ss.upper_bounds(A).l_hat
    assert frame.step.unique() == approx([1 / (N * L * np.sqrt(2 * l_hat * NORM))], rel=1e-5)


def test_a_measured_step_is_the_schemes_own():
    problem = with_rows_arranged(Problem.of(A, Y, "logistic"), "sorted")
    ends = study(["ig"], ["measured", "tuned"], problem).groupby("step_rule").last()
    assert ends.step.measured < ends.step.tuned
    assert ends.gap.measured < ends.gap.tuned


def test_a_best_step_at_the_edge_of_the_sweep_is_marked():
    # Each row has a column of its own, so every larger step lowers the logistic loss.
    rows = np.diag(np.geomspace(1, 0.01, N))
    separable = study(["rr"], ["tuned", 0.1], Problem.of(rows, Y, "logistic"))
    assert separable.groupby("step_rule").at_edge.all().to_dict() == {"fixed": False, "tuned": True}
    noisy = study(["rr"], ["tuned"])
    assert not noisy.at_edge.any()
    assert noisy.step_spacing.unique() == approx([(2000 * N) ** (1 / 47)])


@pytest.mark.parametrize(("batch_size", "count"), [(1, 0), (4, 1)])
def test_the_caption_names_a_method_that_ignores_the_batch_size(own, batch_size, count):
    methods = ["sgd", f"{own}:descent"]
    frame = study(["ig"], [0.1], methods=methods, batch_size=batch_size, describe_orders=True)
    note = study_note(study_curves(frame.assign(**ADDED_BY_THE_JOB)))
    assert note.count("does not apply") == note.count("does not apply to descent") == count


def test_saga_refuses_a_model_whose_table_is_too_large_before_any_gradient(own):
    with pytest.raises(InputError, match="24 rows times 5,592,406 weights is over its limit"):
        study(["rr"], ["tuned"], methods=["sgd", "saga"], model=f"{own}:wide")


def test_no_run_is_the_one_that_tuned_its_step(monkeypatch):
    seeds, tune = [], step_choice.tune

    def noting_the_seed(problem, plan, *rest):
        seeds.append(plan.seed)
        return tune(problem, plan, *rest)

    monkeypatch.setattr(step_choice, "tune", noting_the_seed)
    Study(Problem.of(A, Y, "logistic"), ["so"], ["measured", "tuned"], EPOCHS, RUNS, 0).gaps()
    assert len(seeds) == 2
    assert not set(seeds) & {run_seed(0, run) for run in range(RUNS)}


def test_schemes_from_a_file(own):
    frame = study([f"{own}:rolled", f"{own}:by_label"], [0.1])
    runs = frame.groupby(["scheme", "run"])
    assert runs.ngroups == 2 * RUNS
    for (scheme, run), rows in runs:
        noise = [np.random.default_rng([k, run_seed(SEED, run)]).random(N) for k in range(EPOCHS)]
        orders = {
            "rolled": [np.roll(np.arange(N), k) for k in range(EPOCHS)],
            "by_label": [np.argsort(Y + each / 2) for each in noise],
        }
        assert rows.gap.tolist() == approx(gaps(orders[scheme.rpartition(":")[2]], 0.1))


@pytest.mark.parametrize(
    ("function", "message"),
    [("absent", "defines no function"), ("short", "epoch 0"), ("greedy", "must take the epoch")],
)
def test_a_faulty_scheme_is_named(own, function, message):
    with pytest.raises(InputError, match=message):
        study([f"{own}:{function}"], [0.1])
