import pickle
import re
from itertools import combinations, combinations_with_replacement

import numpy as np
import pandas as pd
import pytest
from oracles import dense_l_hat
from pytest import approx
from scipy import sparse

import shuffled_sgd as ss
from shuffled_sgd.definitions.losses import LOSSES
from shuffled_sgd.orders import permutation

pytestmark = pytest.mark.filterwarnings("ignore:the run")

RNG = np.random.default_rng(0)
A = RNG.random((30, 4)) * [1, 2, 3, 4]
Y = np.where(A[:, 0] + RNG.random(30) > 1, 1.0, -1.0)


def test_the_numbers_are_those_of_the_definitions():
    found = ss.analyze(A, Y, "logistic", batch_size=4, permutations=7, seed=3)
    sampled = [dense_l_hat(A, permutation(30, 3, k), 4) / 4 for k in range(7)]
    upper = ss.upper_bounds(A, 4, 0.25)
    assert found.l_max == approx((A**2).sum(axis=1).max() / 4)
    assert found.l_hat_mean == approx(np.mean(sampled))
    assert found.l_hat_std == approx(np.std(sampled, ddof=1), rel=1e-4)
    assert found.step_prior == approx(4 / (np.sqrt(2) * 30 * found.l_max))
    assert found.step_guaranteed == approx(4 / (30 * np.sqrt(2 * upper.l_hat * upper.l_tilde)))
    assert found.gain_guaranteed == approx(found.step_guaranteed / found.step_prior)
    assert found.l_triangle_upper == approx(upper.l_triangle)
    assert found.step_triangle_guaranteed == approx(4 / (np.sqrt(2) * 30 * upper.l_triangle))
    assert found.step_nonexpansive == approx(2 / upper.l_tilde)


@pytest.mark.parametrize("ridge", [0.0, 2.0])
@pytest.mark.parametrize("scheme", ["rr", "ig", "iid"])
@pytest.mark.parametrize("b", [1, 2, 5])
def test_no_batch_expands_a_distance_at_the_nonexpansive_step(scheme, ridge, b):
    rows = A[:5] - A.mean(axis=0)
    found = ss.analyze(rows, batch_size=b, ridge=ridge, scheme=scheme, permutations=1)
    batches = (combinations_with_replacement if scheme == "iid" else combinations)(range(5), b)
    hessians = [rows[list(i)].T @ rows[list(i)] / b + ridge * np.eye(4) for i in batches]

    def largest_expansion(step):
        return max(np.linalg.norm(np.eye(4) - step * H, 2) for H in hessians)

    assert largest_expansion(found.step_nonexpansive) <= 1 + 1e-12
    if b != 2 or scheme == "iid":  # there the certificate is exact
        assert largest_expansion(1.001 * found.step_nonexpansive) > 1.001
    printed = float(re.search(r"nonexpansive step +proved +(\S+)", str(found))[1])
    assert 0.999 * found.step_nonexpansive <= printed <= found.step_nonexpansive
    formula = re.search(r"nonexpansive step is (2/.*?)[.,]", " ".join(str(found).split()))[1]
    assert ("L_max" in formula, "ridge" in formula) == (scheme == "iid", ridge > 0)


def test_a_nonsmooth_loss_has_no_nonexpansive_step():
    found = ss.analyze(A, Y, "hinge", permutations=1)
    assert found.step_nonexpansive is None
    assert "nonexpansive" not in str(found)


def test_ridge_makes_it_a_general_finite_sum():
    roots = np.sqrt((A**2).sum(axis=1) + 1 + 0.5)[:, None]
    found = ss.analyze(A, ridge=0.5, intercept=True, permutations=1)
    assert found.l_hat_mean == approx(dense_l_hat(roots, permutation(30, 0, 0)))
    assert "L̂ᵍ and L̃ᵍ" in " ".join(str(found).split())


@pytest.mark.parametrize("storage", [np.array, sparse.csc_matrix, sparse.csr_array, pd.DataFrame])
@pytest.mark.parametrize("scale", [None, "unit-rows", "standardise"])
def test_any_storage_and_the_input_is_untouched(storage, scale):
    given = storage(A.copy())
    expected = {
        None: A,
        "unit-rows": A / np.linalg.norm(A, axis=1, keepdims=True),
        "standardise": (A - A.mean(axis=0)) / A.std(axis=0),
    }[scale]
    found = ss.analyze(given, Y, scale=scale, tune=True, permutations=1)
    assert found.l_hat_mean == approx(dense_l_hat(expected, permutation(30, 0, 0)))
    assert (sparse.csr_array(given).toarray() == A).all()


def test_a_frame_with_its_labels():
    frame = pd.DataFrame(A).assign(label=np.where(Y > 0, "yes", "no"))
    assert ss.analyze(frame, "label", "hinge", tune=True) == ss.analyze(A, Y, "hinge", tune=True)
    assert ss.analyze(frame, "label") == ss.analyze(A)
    assert "needs numbers as labels" in ss.analyze(frame, "label").notes[0]
    with pytest.raises(ValueError, match="'label' holds"):
        ss.analyze(frame)


@pytest.mark.parametrize(("scheme", "average"), [("rr", None), ("ig", None), ("rr", "steps")])
def test_tuning_finds_the_best_of_the_runs_that_will_be_made(scheme, average):
    options = {"epochs": 5, "scheme": scheme, "batch_size": 2}
    found = ss.analyze(A, np.sort(Y), tune=True, average=average, **options)
    ends = {}
    for step in found.tuning.step:
        run = ss.sgd(
            A, np.sort(Y), "squared", step, average="steps", average_objective=True, **options
        )
        if run.status == "finished":
            ends[step] = (run.objective_average if average else run.objective)[-1]
    assert found.step_measured == min(ends, key=ends.get)


def test_a_step_at_the_edge_is_not_called_the_best():
    found = ss.analyze(np.diag([1, 0.1]), [1, -1], "logistic", tune=True)
    assert found.measured_at_edge
    assert "A step beyond may do better" in " ".join(str(found).split())
    assert "separable" in str(found) and "add ridge=0.5" in " ".join(str(found).split())
    assert "separable" not in str(ss.analyze(A, Y, "logistic", tune=True))


def test_one_step_is_advised_for_here_and_one_for_elsewhere():
    def advice(*data, **options):
        found = ss.analyze(*data, permutations=1, **options)
        here, elsewhere = (" ".join(each.split()) for each in str(found).split("\n\n")[1:3])
        return found, here, elsewhere

    found, here, elsewhere = advice(A, Y, "logistic", tune=True)
    assert 'fit `ShuffledSGDClassifier("logistic")`' in here
    assert "no constant term; intercept=True adds one" in elsewhere
    step, rule = re.search(r"constant step (\S+) \((\S+)\)", elsewhere).groups()
    assert (float(step), rule) == (approx(found.step_measured, 1e-3), "measured")
    assert "may be unstable" in elsewhere and "Proved" not in elsewhere
    _, here, elsewhere = advice(A, Y, "hinge", ridge=0.25)
    assert "measure a constant step with tune=True" in elsewhere
    _, here, elsewhere = advice(A)
    assert "needs labels" in here and "(guaranteed)" in elsewhere
    assert "do not cover this scheme" in advice(A, Y, scheme="iid")[2]


def test_the_answer_comes_first_and_is_that_of_the_library():
    found = ss.analyze(A, Y, "logistic", batch_size=[1, 5], epochs=7)
    for b, part in zip((1, 5), found.batches, strict=True):
        bound = ss.loss_bound(A, Y, "logistic", epochs=7, batch_size=b)
        assert [part["step_best_bound"], part["loss_bound"]] == approx([bound.step, bound.bound])
        assert part["drift"] == approx(ss.drift(A, Y, "logistic", batch_size=b))
    assert found.to_dict()["batches"] == found.batches
    assert found.to_dict()["notes"] == found.notes == ["The positive class is '1'."]

    text = " ".join(str(found).split())
    step, bound = re.search(r"step (\S+) \(best-bound\)\. Proved: .*? at most (\S+)", text).groups()
    assert ss.loss_bound(A, Y, "logistic", epochs=7, step=float(step)).bound <= float(bound)
    assert text.index(step) < text.index("batch size 1 batch size 5") < text.index("L_max")
    unlabelled = ss.analyze(A)
    assert unlabelled.step_best_bound is unlabelled.loss_bound is unlabelled.drift is None


def test_the_bound_is_for_the_average_that_is_asked_for():
    many, y = np.tile(A, (20, 1)), np.tile(Y, 20)
    for average, bounded in ((None, "steps"), ("epochs", "epochs")):
        assert ss.analyze(many, y, average=average, permutations=1).bound_average == bounded
    assert ss.analyze(A, Y, scheme="so", average="steps").loss_bound is None
    assert "proved" not in re.search("guaranteed step.*", str(ss.analyze(A, Y, scheme="iid")))[0]
    assert "float64's range" in ss.analyze(A, Y * 1e200).notes[0]


def test_an_analysis_can_be_pickled():
    found = ss.analyze(A, Y, "logistic", scale="median", batch_size=[1, 2], tune=True)
    copy = pickle.loads(pickle.dumps(found))
    assert (copy.to_dict(), str(copy)) == (found.to_dict(), str(found))
    assert (copy.transform(A) == found.transform(A)).all()


def test_notes():
    def notes(matrix, y, **options):
        return " ".join(ss.analyze(matrix, y, permutations=1, **options).notes)

    many, y = np.tile(A, (20, 1)), np.tile(Y, 20)
    assert notes(many, many[:, 0]) == ""
    assert "look like 2 classes" in notes(many, y)
    assert "drift" in notes(many, np.sort(y))
    unscaled = many * [1000, 500, 1, 1]
    assert "not scaled" in notes(unscaled, many[:, 0], intercept=True)
    assert notes(unscaled, many[:, 0], scale="standardise") == ""
    stamped = np.c_[A, 1.7e9 + np.arange(30)]
    assert "column 5 makes up 100% of L_max" in notes(stamped, None)
    assert notes(stamped, None, scale="standardise") == notes(np.eye(3), None) == ""


@pytest.mark.parametrize("loss", [name for name in LOSSES if LOSSES[name].scikit_learn])
@pytest.mark.parametrize(
    ("storage", "options"),
    [
        (np.array, {"scale": "standardise", "intercept": True, "tune": True, "ridge": 0.1}),
        (sparse.csr_array, {"scale": "standardise", "intercept": True}),
        (sparse.csr_array, {"scale": "median", "intercept": True}),
        (sparse.csr_array, {"scale": "unit-rows", "tune": True, "average": "steps"}),
    ],
)
def test_the_printed_code_for_scikit_learn_runs_our_algorithm(loss, storage, options):
    X, y = storage(1e5 * A), np.where(Y > 0, "it's", "a") if LOSSES[loss].classification else Y
    if sparse.issparse(X):
        X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    found, names = ss.analyze(X, y, loss, epochs=300, permutations=1, **options), {"X": X, "y": y}
    exec(re.search(r"# scikit-learn.*?\n\n", str(found), re.DOTALL)[0], names)
    model, tuned = names["model"], "tune" in options
    assert model.n_iter_ == 300
    assert model.eta0 == approx(found.step_measured if tuned else found.step_best_bound, 1e-3)
    assert f"Code with the {'measured' if tuned else 'best-bound'} step" in str(found)
    assert model.average == ("ridge" not in options)

    model.set_params(shuffle=False, max_iter=2, average=False).fit(names["A"], names["t"])
    shared = {key: options[key] for key in ("scale", "intercept", "ridge") if key in options}
    ours = ss.sgd(X, y, loss, model.eta0, 2, "ig", **shared).x
    assert model.coef_.ravel() == approx(np.roll(ours, options["scale"] == "standardise"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"tune": True}, "no labels"),
        ({"y": Y[:5]}, "each of 30 rows"),
        ({"y": np.arange(30), "loss": "logistic"}, "name the positive class"),
        ({"y": Y, "scheme": lambda epoch: [0, 1]}, "order for epoch 0"),
        ({"batch_size": [1, 2.5]}, "not 2.5"),
        ({"scale": "big"}, "scale must be"),
        ({"A": 0 * A}, "every feature is zero"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        ss.analyze(**{"A": A} | arguments)
