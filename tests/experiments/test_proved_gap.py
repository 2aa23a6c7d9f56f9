"""The table and the figure of a steered run's gaps."""

import numpy as np
import pandas as pd
import pytest
from literal import Literal, example
from pytest import approx
from report.printed import assert_printable
from sklearn.linear_model import LogisticRegression

import shuffled_sgd as ss
from shuffled_sgd.datasets.dataset import Dataset
from shuffled_sgd.paper.experiments import proved_gap as experiment
from shuffled_sgd.paper.report.run_figures import proved_gap

N, EPOCHS, SEED = 80, 12, 3
A = example(0, N, "logistic", d=4)[0]
Y = np.sign(A[:, 0] + np.random.default_rng(0).standard_normal(N))


def run_on(labels, **problem):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(experiment, "load", lambda _: Dataset(A, labels))
        return experiment.run_proved_gap("stored.h5", problem, EPOCHS, SEED)


@pytest.fixture(scope="module")
def table():
    return run_on(Y).assign(dataset="$x{")


def test_the_gaps_are_those_of_the_public_runs(table):
    solver = LogisticRegression(fit_intercept=False, tol=1e-12).fit(A, Y)
    least = Literal(A, Y, "logistic", 1 / N).f(solver.coef_[0])
    curves, options = dict(list(table.groupby("step_rule"))), {"seed": SEED, "ridge": 1 / N}

    run = ss.sgd(A, Y, "logistic", "auto", EPOCHS, average_objective=True, **options)
    steered = curves["auto"]
    assert steered.gap.tolist() == approx(run.objective_average - least, abs=1e-9)
    assert steered.proved_gap.iloc[-1] == approx(run.gap)
    assert (steered.gap <= steered.proved_gap)[1:].all()

    run = ss.sgd(A, Y, "logistic", curves["paper"].step.iloc[1], EPOCHS, **options)
    assert curves["paper"].gap.tolist() == approx(run.objective - least)
    bound = ss.loss_bound(A, Y, "logistic", epochs=EPOCHS, ridge=1 / N)
    run = ss.sgd(A, Y, "logistic", bound.step, EPOCHS, average=bound.average, **options)
    reached = Literal(A, Y, "logistic", 1 / N).f(run.x_average)
    assert curves["best-bound"].gap.iloc[-1] == approx(reached - least)


def test_there_is_no_table_without_labels_or_a_smooth_loss():
    assert run_on(None).empty and run_on(Y, loss="hinge").empty
    assert "smooth loss" in proved_gap(pd.DataFrame()).texts[0].get_text()


@pytest.mark.parametrize("width", [3.25, 5.5])
@pytest.mark.parametrize("copies", [1, 4])
def test_the_figure_fits_a_page(table, width, copies):
    tables = [table.assign(dataset=table.dataset + str(k)) for k in range(copies)]
    assert_printable(proved_gap(pd.concat(tables), width), width)


def test_the_dashed_curve_is_the_proved_gap(table):
    drawn = [line for line in proved_gap(table).axes[0].lines if len(line.get_xdata())]
    (dashed,) = (line for line in drawn if line.is_dashed())
    assert dashed.get_ydata() == approx(table.proved_gap.dropna().to_numpy())
    ends = sorted(line.get_ydata()[-1] for line in drawn if line is not dashed)
    assert ends == approx(sorted(table.gap[table.epoch == EPOCHS]))
