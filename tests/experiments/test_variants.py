"""A study's schedules and own methods, against `sgd` and updates written out by hand."""

import re
from pathlib import Path

import numpy as np
import pytest
from experiments.by_hand import A, N, Y, run_seed
from pytest import approx
from scipy import sparse

import shuffled_sgd as ss
from shuffled_sgd.errors import InputError
from shuffled_sgd.paper.experiments.study import Study
from shuffled_sgd.paper.report.run_summaries import study_curves
from shuffled_sgd.paper.report.study_figure import study as draw
from shuffled_sgd.solver.plan import SEEDS_APART
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.sweep import step_grid

EPOCHS, SEED, RIDGE = 4, 7, 0.1
PAGE = (Path(__file__).parents[2] / "docs/studies.md").read_text(encoding="utf-8")
FACTORS = {
    "constant": [1, 1, 1, 1],
    "linear": [1, 0.75, 0.5, 0.25],
    "cosine": [1, 0.5 + 0.5**1.5, 0.5, 0.5 - 0.5**1.5],
}
FAULTY = """
def raises(x, order, step, gradient):
    return 1 / 0
def forgets(x, order, step, gradient):
    x -= step * gradient(order, x)
def short(x, order, step, gradient):
    return x[1:]
def scalar_row(x, order, step, gradient):
    return gradient(3, x)
def past_the_end(x, order, step, gradient, n):
    return gradient([n], x)
def wrong_point(x, order, step, gradient):
    return gradient([0], x[1:])
def greedy(x, order, step, gradient, A):
    pass
def explodes(x, order, step, gradient):
    return x + 1e200
"""


@pytest.fixture(autouse=True)
def methods(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (code,) = re.findall(r"^```python\n(def plain.*?)^```", PAGE, re.MULTILINE | re.DOTALL)
    Path("m.py").write_text(code + FAULTY)


def study(steps, problem=None, schemes=("rr",), **options):
    problem = problem or Problem.of(A, Y, "logistic", RIDGE)
    frame = Study(problem, schemes, steps, EPOCHS, 1, SEED, describe_orders=True, **options).gaps()
    return frame.assign(f=frame.gap + frame.infimum, dataset="d", rows="given")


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


def test_momentum_keeps_its_state_and_svrg_is_charged_three_gradients_a_row():
    frame = study([0.02], methods=["m.py:momentum", "m.py:svrg"], schemes=["ig"])
    x, velocity, signs = np.zeros(A.shape[1]), 0, np.where(Y.max() == Y, 1, -1)
    for a, t in [*zip(A, signs, strict=True)] * EPOCHS:
        velocity = 0.9 * velocity - t * a / (1 + np.exp(t * a @ x)) + RIDGE * x
        x = x - 0.02 * velocity
    ends = frame[frame.epoch == EPOCHS]
    assert ends.f.iloc[0] == approx(np.logaddexp(0, -signs * (A @ x)).mean() + RIDGE / 2 * x @ x)
    assert ends.gradients.tolist() == [N * EPOCHS, 3 * N * EPOCHS]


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


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("raises", r" failed in line \d+: ZeroDivisionError"),
        ("forgets", " failed: it must return the new x.* not None"),
        ("short", r" failed: it must return the new x.* not shape \("),
        ("scalar_row", " failed in line.* a list of row numbers"),
        ("past_the_end", f" failed in line.* from 0 to {N - 1}"),
        ("wrong_point", " failed in line.* needs an x of shape"),
        ("greedy", " must take x, order, step, gradient, then any of state"),
        ("explodes", " diverged at every step"),
    ],
)
def test_a_faulty_method_is_named(name, message):
    with pytest.raises(InputError, match=f"m.py:{name}{message}"):
        study(["tuned"], methods=[f"m.py:{name}"])


def test_a_method_that_diverges_at_a_given_step_is_named_and_the_others_go_on(capsys):
    frame = study([0.1], methods=["m.py:explodes", "sgd"])
    assert frame.groupby("method").status.first().tolist() == ["diverged", "finished"]
    assert "m.py:explodes diverged in 1 of 1 runs" in capsys.readouterr().err
