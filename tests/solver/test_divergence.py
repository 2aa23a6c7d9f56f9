"""The divergence step, against the spectral radius, closed forms and real runs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import sparse
from scipy.optimize import brentq

import shuffled_sgd as ss
from shuffled_sgd.orders import permutation
from shuffled_sgd.solver.divergence import divergence_step
from shuffled_sgd.solver.growth import ChangingOrderTrials
from shuffled_sgd.solver.iterates import Iterates
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem


def matrix(kind, seed=0, n=40, d=12):
    rng = np.random.default_rng(seed)
    A = rng.standard_normal((n, d))
    return {
        "plain": A,
        "uncentred": A + 2,
        "rank-deficient": A[:, :3] @ rng.standard_normal((3, d)),
        "wide": rng.standard_normal((n, 2 * n)) + 0.3,
        "mostly zero": A * (rng.random((n, d)) < 0.2),
        "uneven columns": A * np.geomspace(1e-5, 1e2, d),
        "uneven rows": A * np.exp(rng.standard_normal((n, 1))),
    }[kind]


KINDS = ["plain", "uncentred", "rank-deficient", "wide", "mostly zero"]
KINDS += ["uneven columns", "uneven rows"]


def spectral_radius(A, b, step):
    """Of the matrix by which an epoch in the given order multiplies x."""
    epoch = np.eye(A.shape[1])
    for first in range(0, len(A), b):
        batch = A[first : first + b]
        epoch -= step / b * batch.T @ (batch @ epoch)
    return np.abs(np.linalg.eigvals(epoch)).max()


def assert_radius_passes_one(A, b, step):
    assert spectral_radius(A, b, 0.98 * step) < 1 + 1e-6 < spectral_radius(A, b, 1.02 * step)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("b", [1, 3, 16])
def test_in_a_fixed_order_the_spectral_radius_passes_one(kind, b):
    A = matrix(kind)
    assert_radius_passes_one(A, b, divergence_step(A, b, "ig"))


def test_one_shuffle_is_the_order_that_sgd_draws_from_the_seed():
    A = matrix("uneven columns")
    assert_radius_passes_one(A[permutation(len(A), 5, 0)], 1, divergence_step(A, 1, "so", seed=5))


def test_trial_runs_find_the_spectral_radius_too():
    A = matrix("uncentred")
    assert_radius_passes_one(A, 2, divergence_step(A, 2, lambda _: np.arange(len(A))))


@given(st.sampled_from(KINDS), st.sampled_from(["rr", "ig"]), st.integers(0, 1000))
def test_a_full_batch_diverges_at_two_over_l(kind, scheme, seed):
    A = matrix(kind, seed)
    smoothness = np.linalg.norm(A, 2) ** 2 / len(A)
    assert divergence_step(A, len(A), scheme, seed=seed) == approx(2 / smoothness, rel=0.01)


@pytest.mark.parametrize(("scheme", "tolerance"), [("rr", 0.01), ("iid", 0.02)])
def test_one_column_diverges_where_the_mean_logarithm_of_the_factors_is_zero(scheme, tolerance):
    """With so many rows, one epoch at a nearby step overflows or underflows."""
    a = np.random.default_rng(0).uniform(1, 2, 20_000)
    exact = brentq(lambda step: np.log(np.abs(1 - step * a**2)).mean(), 0.7, 2)
    assert divergence_step(a[:, None], scheme=scheme) == approx(exact, rel=tolerance)


@np.errstate(all="ignore")
def test_a_point_whose_squared_length_underflows_has_not_grown():
    trials = ChangingOrderTrials(
        Problem.of(np.ones((200, 1)), np.ones(200), "squared"), Plan.of(200, 9)
    )
    assert not trials.grows(0.9, epochs=3)  # an epoch multiplies x by 1e-200


@pytest.mark.parametrize("scheme", ["rr", "ig"])
def test_a_stable_range_above_the_divergence_step_is_not_taken_for_it(scheme):
    a = np.array([10.0, 1, 1, 1, 1])
    assert spectral_radius(a[:, None], 1, 1.1) < 1
    exact = brentq(lambda step: spectral_radius(a[:, None], 1, step) - 1, 0.015, 0.1)
    assert divergence_step(a[:, None], scheme=scheme) == approx(exact, rel=0.01)


def test_a_row_that_grows_slowly_is_seen_beside_many_that_grow_fast_at_a_larger_step():
    rows = np.random.default_rng(0).standard_normal((3000, 5))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)  # these diverge at the step 2
    A = sparse.block_diag([rows, [[1.04]]], format="csr")
    assert divergence_step(A) == approx(2 / 1.04**2, rel=0.02)


@pytest.mark.parametrize("kind", ["plain", "rank-deficient", "wide", "uneven columns"])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_runs_with_labels_diverge_above_it_and_not_below(kind):
    A = matrix(kind, n=100)
    y = np.random.default_rng(1).standard_normal(len(A))
    step = divergence_step(A, 2)
    below, above = (ss.sgd(A, y, "squared", f * step, 2000, "rr", 2, 9) for f in (0.93, 1.07))
    assert below.status == "finished"
    assert above.status == "diverged"


def test_with_replacement_against_a_long_run_written_out():
    A, rng = matrix("rank-deficient", n=100), np.random.default_rng(0)
    full_rank = A @ np.linalg.svd(A).Vh[:3].T

    def growth(step):
        x, total = np.ones(3), 0.0
        for batch in full_rank[rng.integers(len(A), size=(20_000, 2))]:
            x -= step / 2 * (batch @ x) @ batch
            total += np.log(size := np.linalg.norm(x))
            x /= size
        return total

    step = divergence_step(A, 2, "iid")
    assert growth(0.96 * step) < 0 < growth(1.04 * step)


@pytest.mark.parametrize("scheme", ["rr", "ig"])
def test_weights_storage_and_units_only_rescale_the_rows(scheme):
    A = matrix("mostly zero")
    weights = np.random.default_rng(2).uniform(0, 3, len(A)) * (np.arange(len(A)) % 5 > 0)
    expected = divergence_step(np.sqrt(weights)[:, None] * A, 4, scheme)
    assert divergence_step(sparse.csr_array(A), 4, scheme, weights) == approx(expected, rel=0.01)
    for unit in (1e-30, 1e30):
        assert divergence_step(unit * A, 4, scheme, weights) * unit**2 == approx(expected, rel=0.01)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("scheme", ["rr", "so", "iid"])
def test_it_runs_at_most_550_epochs(kind, scheme, monkeypatch):
    epochs, advance = [], Iterates.advance
    monkeypatch.setattr(Iterates, "advance", lambda *given: epochs.append(advance(*given)))
    divergence_step(matrix(kind), 4, scheme)
    assert 0 < len(epochs) <= 550


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scheme": "balanced"}, "only within a run"),
        ({"batch_size": 41}, "only 40 rows"),
        ({"weights": -1}, "weights must not be negative"),
        ({"weights": 0}, "no step diverges"),
        ({"A": np.zeros((3, 2))}, "no step diverges"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ss.InputError, match=message):
        divergence_step(**{"A": matrix("plain")} | arguments)


@pytest.mark.parametrize(("file", "measured"), [("sonar_scale", 0.087), ("duke.bz2", 5.15e-5)])
def test_real_data_against_an_independent_measurement(real_data, file, measured):
    A = ss.load_data(real_data / "mirror" / file)[0]
    assert divergence_step(A) == approx(measured, rel=0.02)
