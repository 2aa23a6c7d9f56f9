"""One request gets one step, from every interface."""

import numpy as np
import pytest
from literal import example
from pytest import approx

import shuffled_sgd as ss
from shuffled_sgd.definitions.step_rules import STEP_RULES
from shuffled_sgd.paper.experiments.study import Study
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.theory.step_choice import choose_step
from shuffled_sgd.tools.fit import fit

A, NOISE = example(0, 600, "squared")
Y = np.sign(A[:, 0] + NOISE)
PROBLEM = Problem.of(A, Y, "logistic")


@pytest.mark.parametrize(
    ("average", "bounded"), [(None, "steps"), ("steps", "steps"), ("epochs", "epochs")]
)
def test_every_interface_takes_the_same_best_bound_step(average, bounded):
    plan = Plan.of(600, 10, average=average)
    chosen = choose_step(PROBLEM, plan, "best-bound")
    assert (chosen.basis, chosen.plan.average) == ("proved", bounded)
    options = {"epochs": 10, "average": average}
    model = ss.ShuffledSGDClassifier(step="best-bound", ridge=0, fit_intercept=False, **options)
    steps = [
        model.fit(A, Y).step_,
        ss.analyze(A, Y, "logistic", permutations=1, **options).step_best_bound,
        fit(A, Y, "logistic", step="best-bound", ridge=0, intercept=False, **options).chosen.step,
        Study(PROBLEM, ["rr"], ["best-bound"], runs=1, seed=0, **options).gaps().step.iloc[0],
    ]
    assert steps == approx([chosen.step] * 4, rel=1e-4)  # the search for the step is inexact
    run = ss.sgd(A, Y, "logistic", chosen.step, 10, average=bounded)
    assert model.coef_[0] == approx(run.x_average, rel=1e-4)


def test_the_basis_says_what_a_step_rests_on():
    def basis(rule, scheme):
        return choose_step(PROBLEM, Plan.of(600, 2, scheme), rule).basis

    assert [basis(name, "rr") for name in STEP_RULES] == [r.basis for r in STEP_RULES.values()]
    bases = [basis(rule, "iid") for rule in ("guaranteed", "sampled", "measured", 0.1)]
    assert bases == ["heuristic", "heuristic", "measured", "given"]


def test_a_short_sweep_tries_fewer_steps_and_ends_as_low():
    plan = Plan.of(600, 5, average="steps")
    full, short = (choose_step(PROBLEM, plan, "measured", short_sweep=s).sweep for s in (0, 1))
    assert (len(full.steps), len(short.steps)) == (48, 16)
    assert short.objectives.min() == approx(full.objectives.min(), rel=1e-3)


def test_no_two_seeds_share_a_run_and_no_run_tunes():
    plans = [Plan.of(600, 2, seed=seed) for seed in range(3)]
    seeds = [each.seed for plan in plans for each in (*plan.repetitions(100), plan.for_tuning())]
    assert len(set(seeds)) == 3 * 101
