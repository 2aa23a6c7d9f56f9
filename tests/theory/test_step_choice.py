"""One request gets one step, from every interface."""

import numpy as np
import pytest
from hypothesis import example as case
from hypothesis import given
from hypothesis import strategies as st
from literal import example
from oracles import dense_l_triangle
from pytest import approx

import shuffled_sgd as ss
from shuffled_sgd.definitions.step_rules import STEP_RULES
from shuffled_sgd.paper.experiments.study import Study
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.theory.problem_constants import ProblemConstants
from shuffled_sgd.theory.step_choice import choose_step
from shuffled_sgd.theory.step_size import step_size
from shuffled_sgd.tools.fit import FitOptions, fit

A, NOISE = example(0, 600, "squared")
Y = np.sign(A[:, 0] + NOISE)
PROBLEM = Problem.of(A, Y, "logistic")


@pytest.mark.parametrize(
    ("average", "bounded"), [(None, "steps"), ("steps", "steps"), ("epochs", "epochs")]
)
def test_every_interface_takes_the_same_best_bound_step(average, bounded):
    X, y = np.tile(A, (5, 1)), np.tile(Y, 5)  # so many rows that bound 2 is the lowest
    problem = Problem.of(X, y, "logistic")
    plan = Plan.of(len(y), 10, average=average)
    chosen = choose_step(problem, plan, "best-bound")
    assert (chosen.basis, chosen.plan.average) == ("proved", bounded)
    options = {"epochs": 10, "average": average}
    model = ss.ShuffledSGDClassifier(step="best-bound", ridge=0, fit_intercept=False, **options)
    fit_options = FitOptions(step="best-bound", ridge=0, intercept=False, **options)
    steps = [
        model.fit(X, y).step_,
        ss.analyze(X, y, "logistic", permutations=1, **options).step_best_bound,
        fit(X, y, "logistic", fit_options).chosen.step,
        Study(problem, ["rr"], ["best-bound"], runs=1, seed=0, **options).gaps().step.iloc[0],
    ]
    assert steps == approx([chosen.step] * 4, rel=1e-4)  # the search for the step is inexact
    run = ss.sgd(X, y, "logistic", chosen.step, 10, average=bounded)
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


CONSTANT_RULES = [name for name in STEP_RULES if name != "auto"]


@pytest.mark.parametrize("rule", CONSTANT_RULES)
def test_step_size_gives_the_step_of_any_constant_rule(rule):
    options = {"ridge": 0.01, "intercept": True, "scale": "standardise"}
    step = step_size(A[:50], Y[:50], "logistic", rule, 3, "flipflop", 4, 7, **options)
    problem = Problem.of(A[:50], Y[:50], "logistic", **options)
    assert type(step) is float
    assert step == approx(choose_step(problem, Plan.of(50, 3, "flipflop", 4, 7), rule).step)


def test_step_size_needs_no_labels_or_epochs_for_a_formula():
    order = np.argsort(Y)
    step = step_size(A, None, "logistic", "triangle", scheme="ig", order=order, batch_size=8)
    assert step == approx(8 / (np.sqrt(2) * 600 * dense_l_triangle(A / 2, order, 8)), rel=2e-6)
    sampled = ss.sample_constants(A, 5, weights=0.25, constants=["l_triangle"]).l_triangle.mean()
    step = step_size(A, None, "logistic", "triangle", permutations=5)
    assert step == approx(1 / (np.sqrt(2) * 600 * sampled))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"rule": "auto"}, "rule must be one of best-bound, "),
        ({"rule": 0.1}, "rule must be one of"),
        ({"rule": "best-bound"}, "give epochs"),
        ({"rule": "measured"}, "give epochs"),
        ({"rule": "triangle", "scheme": "flipflop"}, "give epochs"),
        ({"rule": "measured", "epochs": 2, "y": None}, "no labels"),
        ({"rule": "triangle-guaranteed", "loss": "hinge"}, "needs a smooth loss"),
        ({"rule": "best-bound", "epochs": 2, "scheme": "iid"}, "with replacement"),
    ],
)
def test_step_size_says_why_there_is_no_step(arguments, message):
    with pytest.raises(ss.InputError, match=message):
        step_size(**{"A": A, "y": Y, "loss": "logistic"} | arguments)


@given(
    seed=st.integers(0, 999),
    d=st.sampled_from([1, 2, 9]),
    b=st.sampled_from([1, 2, 3, 7]),
    ridge=st.sampled_from([0.0, 0.05, 3.0]),
    scheme=st.sampled_from(["rr", "so", "ig", "flipflop", "balanced"]),
)
@case(seed=0, d=2, b=1, ridge=0.05, scheme="ig")
@case(seed=0, d=1, b=7, ridge=0.0, scheme="ig")
def test_loss_bound_covers_every_step_that_is_called_proved(seed, d, b, ridge, scheme):
    X, t = example(seed, 7, "squared", d)
    problem, plan = Problem.of(X, t, "squared", ridge), Plan.of(7, 3, scheme, b)
    constants = ProblemConstants(problem, permutations=1)
    options = {"epochs": 3, "scheme": scheme, "batch_size": b, "ridge": ridge}
    for rule in ("guaranteed", "cap", "prior", "triangle", "triangle-guaranteed"):
        chosen = choose_step(problem, plan, rule, constants)
        if chosen.basis == "proved":
            found = ss.loss_bound(X, t, "squared", step=chosen.step, comparator=X[0], **options)
            assert found.bound, rule
