"""A study's schedules, methods, budgets and models, against `sgd`."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from experiments.by_hand import A, N, Y, run_seed
from pytest import approx
from scipy import sparse
from scipy.optimize import approx_fprime

import shuffled_sgd as ss
from shuffled_sgd.datasets.dataset import Dataset
from shuffled_sgd.errors import InputError
from shuffled_sgd.paper.experiments.runs import data_for_model
from shuffled_sgd.paper.experiments.study import Study
from shuffled_sgd.paper.report.study_figure import study as draw
from shuffled_sgd.paper.report.study_tables import study_curves
from shuffled_sgd.solver.plan import SEEDS_APART
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.sweep import step_grid
from shuffled_sgd.theory import step_choice

EPOCHS, SEED, RIDGE = 4, 7, 0.1
ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/methods.md").read_text(encoding="utf-8")
ADDED_BY_THE_JOB = {
    "dataset": "x",
    "rows": "given",
    "scale": "none",
    "intercept": False,
    "positive": None,
}
FACTORS = {
    "constant": [1, 1, 1, 1],
    "linear": [1, 0.75, 0.5, 0.25],
    "cosine": [1, 0.5 + 0.5**1.5, 0.5, 0.5 - 0.5**1.5],
}
MORE = """
import numpy as np

def explodes(x, order, step, gradient):
    return x + 1e200 + gradient(order, x)

def logistic(A, y, rng):
    def gradient(rows, x):
        return -(y[rows] / (1 + np.exp(y[rows] * (A[rows] @ x)))) @ A[rows] / len(rows)

    return np.zeros(A.shape[1]), gradient, lambda x: np.logaddexp(0, -y * (A @ x)).mean()
"""


@pytest.fixture(autouse=True)
def methods(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (code,) = re.findall(r"^```python\n(def plain.*?)^```", PAGE, re.MULTILINE | re.DOTALL)
    Path("m.py").write_text(code + MORE)


def study(steps, problem=None, schemes=("rr",), **options):
    problem = problem or Problem.of(A, Y, "logistic", RIDGE)
    epochs = None if "passes" in options else EPOCHS
    frame = Study(problem, schemes, steps, epochs, 1, SEED, describe_orders=True, **options).gaps()
    return frame.assign(f=frame.gap + frame.infimum.astype(float).fillna(0), **ADDED_BY_THE_JOB)


def sgd(step, seed=None, **options):
    seed = run_seed(SEED, 0) if seed is None else seed
    return ss.sgd(A, Y, "logistic", step, EPOCHS, ridge=RIDGE, seed=seed, **options)


@pytest.mark.parametrize("schedule", FACTORS)
def test_a_schedule_is_its_list_of_steps(schedule):
    expected = sgd(0.3 * np.array(FACTORS[schedule])).objective
    assert study([0.3], schedules=[schedule]).f.tolist() == approx(expected, rel=1e-12)


@pytest.mark.filterwarnings("ignore:the run")
@pytest.mark.parametrize("average", [None, "epochs", "late"])
def test_each_schedule_is_tuned_for_itself_on_the_mean_of_ten_runs(average):
    tuned = (
        study(["tuned"], schedules=list(FACTORS), average=average).groupby("schedule").step.first()
    )
    grid = step_grid(N, 1, ss.l_max(A) / 4 + RIDGE)

    def end(step, schedule):
        steps, seed = step * np.array(FACTORS[schedule]), (SEED + 1) * SEEDS_APART - 1
        seeds = [seed, *(run_seed(seed, k) for k in range(1, 10))]
        runs = [sgd(steps, s, average=average or "epochs", average_objective=True) for s in seeds]
        return np.mean([(run.objective_average if average else run.objective)[-1] for run in runs])

    for schedule, step in tuned.items():
        assert end(step, schedule) <= min(end(other, schedule) for other in grid[3::2]) + 1e-12
    assert tuned.nunique() > 1 or average == "epochs"  # for which one step is best for all here


@pytest.mark.parametrize(
    ("matrix", "labels", "loss", "options"),
    [
        (A, Y, "logistic", {"batch_size": 5, "schedules": ["cosine"]}),
        (sparse.csr_array(A * (A > 0.5)), Y, "squared", {"average": "epochs"}),
        (A, np.arange(N) % 3, "softmax", {"schemes": ["iid", "balanced"]}),
    ],
)
def test_plain_sgd_as_a_function_gives_our_own_numbers(matrix, labels, loss, options):
    problem = Problem.of(matrix, labels, loss, RIDGE)
    frame = study([0.05, "tuned"], problem, methods=["sgd", "m.py:plain"], **options)
    ours, own = (frame[frame.method == name] for name in ("sgd", "m.py:plain"))
    for column in ("f", "step", "gradients"):
        assert own[column].tolist() == approx(ours[column].tolist(), rel=1e-9)


def test_passes_is_the_budget_of_every_method_and_scheme():
    methods = ["sgd", "saga", "svrg", "m.py:svrg"]
    frame = study([0.02], methods=methods, schemes=["iid", "balanced"], passes=10)
    ends = frame.groupby(["scheme", "method"], sort=False).last()
    # Each epoch of `balanced` but the first takes one more pass.
    assert ends.epoch.tolist() == [10, 10, 3, 3, 5, 5, 2, 2]
    assert (ends.gradients / N).tolist() == [10, 10, 9, 9, 9, 9, 7, 7]


def test_each_method_is_tuned_once_and_within_the_budget(monkeypatch):
    trials, tune = [], step_choice.tune

    def noting_the_plan(problem, plan, *arguments, **options):
        trials.append((plan.method.name, plan.epochs))
        return tune(problem, plan, *arguments, **options)

    monkeypatch.setattr(step_choice, "tune", noting_the_plan)
    study(["tuned", "2*tuned", "measured"], methods=["sgd", "svrg"], passes=7)
    assert trials == [("sgd", 7), ("svrg", 2)]


def test_the_order_of_an_unfinished_epoch_is_not_the_one_described():
    ends = study([0.02], methods=["svrg", "m.py:svrg"], passes=8).groupby("method").last()
    assert ends.l_hat["m.py:svrg"] == approx(ends.l_hat["svrg"])
    assert ends.drift["m.py:svrg"] == approx(ends.drift["svrg"])


def test_a_multiple_of_a_rule():
    rules = ["prior", "4*prior", "tuned", "0.5 * tuned"]
    first = study(rules).groupby("step_rule").first()
    prior = 1 / (np.sqrt(2) * N * ((A**2).sum(axis=1).max() / 4 + RIDGE))
    tuned = first.step.tuned
    assert first.step[rules].tolist() == approx([prior, 4 * prior, tuned, tuned / 2])
    assert first.basis[rules].tolist() == ["proved", "heuristic", "measured", "heuristic"]


def test_a_step_is_proved_only_for_plain_sgd_on_permutations():
    variants = {"methods": ["sgd", "saga"], "schedules": ["constant", "linear"]}
    frame = study(["guaranteed"], schemes=["rr", "iid"], **variants)
    proved = frame.loc[frame.basis == "proved", ["scheme", "method", "schedule"]]
    assert proved.drop_duplicates().to_numpy().tolist() == [["rr", "sgd", "constant"]]


def test_a_model_that_is_logistic_regression_gives_its_losses():
    options = {"schemes": ["rr", "iid"], "methods": ["sgd", "saga"], "batch_size": 5, "passes": 3}
    own = study([0.1], model="m.py:logistic", **options)
    assert own.gap.tolist() == approx(study([0.1], **options).f.tolist())
    assert own.infimum.isna().all()
    assert {*own.loss} == {"m.py:logistic"}


def test_a_model_is_tuned_on_its_own_loss():
    own = study(["tuned", 1e-3, 3.0], model="m.py:logistic").groupby("step").last()
    assert own.step_rule[own.f.idxmin()] == "tuned"


def test_the_example_networks_gradient_is_that_of_its_objective():
    build = runpy.run_path(ROOT / "docs/examples/network/network.py")["build"]
    x0, gradient, _ = build(sparse.csr_array(A), Y, np.random.default_rng(0))
    rows = np.array([3, 3, 7])
    _, _, objective_of_rows = build(A[rows], Y[rows], np.random.default_rng(0))
    assert gradient(rows, x0) == approx(approx_fprime(x0, objective_of_rows), abs=1e-6)


@pytest.mark.parametrize(
    ("labels", "coded"),
    [([2, 5, 5], [-1, 1, 1]), ([10, 30, 20], [10, 30, 20]), (["b", "c", "a"], [1, 2, 0])],
)
def test_the_labels_that_a_model_gets(labels, coded):
    assert data_for_model(Dataset(A[:3], np.array(labels))).labels.tolist() == coded


def test_auto_appears_once_and_nothing_is_labelled_proved():
    frame = study(["auto", "guaranteed"], schedules=["linear", "cosine"], methods=["m.py:svrg"])
    auto = frame[frame.step_rule == "auto"]
    assert auto.f.tolist() == approx(sgd("auto", average_objective=True).objective_average)
    assert {*auto.schedule, *auto.method, *auto.output} == {"constant", "sgd", "late"}
    assert auto.step.isna().all()
    texts = draw(study_curves(frame)).findobj(lambda artist: hasattr(artist, "get_text"))
    words = " ".join(text.get_text() for text in texts)
    assert "automatic step" in words
    assert "proved" not in words


def test_a_method_that_diverges_at_every_step_is_named():
    with pytest.raises(InputError, match=r"m\.py:explodes diverged at every step"):
        study(["tuned"], methods=["m.py:explodes"])


def test_a_method_that_diverges_at_a_given_step_is_named_and_the_others_go_on(capsys):
    frame = study([0.1], methods=["m.py:explodes", "sgd"])
    assert frame.groupby("method").status.first().tolist() == ["diverged", "finished"]
    assert "m.py:explodes diverged in 1 of 1 runs" in capsys.readouterr().err
